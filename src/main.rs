//! The `moissan` command.

fn main() -> std::process::ExitCode {
    moissan::cli::main(std::env::args_os()).into()
}
