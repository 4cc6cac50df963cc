//! The `moissan` command: flags, the terminal and the real file system.

mod devices;
mod disk;
mod flags;
mod screen;

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use web_time::Instant;

use self::disk::Disk;
use self::flags::{Command, Flags};
use crate::error::{Result, error};
use crate::gpu::{DeviceChoice, Gpu};
use crate::output::{Echo, Log};
use crate::script::{Script, Session};
use crate::text::{Output, Reader};

/// Runs the `moissan` command with these arguments, the first being the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let flags = match Flags::read(arguments) {
        Ok(flags) => flags,
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
        }
    };
    let outcome = match flags.command {
        Some(Command::Devices) => pollster::block_on(devices::list()),
        None => pollster::block_on(run(flags)),
    };
    outcome.map_or_else(
        |error| {
            let _ = writeln!(anstream::stderr(), "{}", error.render(true));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn run(flags: Flags) -> Result<()> {
    let started = Instant::now();
    let files = Arc::new(Disk);
    let script = Script::read(match &flags.input {
        Some(path) => Reader::open(&*files, path)?,
        None if std::io::stdin().is_terminal() => {
            return Err(
                error!("there is no script to run").help("try `moissan -in SCRIPT`, or `moissan --help`")
            );
        }
        None => Reader::new("standard input", std::io::stdin()),
    })?;
    let gpu = Gpu::new(&flags.device.as_deref().map_or(DeviceChoice::Best, DeviceChoice::from)).await?;
    if flags.profile {
        gpu.start_profiling()?;
    }
    let file = (flags.log != "none").then(|| Output::create(&*files, &flags.log, false)).transpose()?;
    let mut log = Log::new(screen::open(&*files, flags.screen.as_deref())?, file);
    log.echo = flags.echo;
    log.line(&format!("Moissan {} on {}", env!("CARGO_PKG_VERSION"), gpu.name()))?;

    let mut session = Session::new(gpu.clone(), files, log);
    for (name, values) in flags.variables() {
        session.set_variable(name, values.to_vec())?;
    }
    if let Err(error) = session.run(&script).await {
        // The error matters more than a failure to log it.
        let _ = session.log.write(&error.render(false), Echo { screen: flags.screen.is_some(), log: true });
        return Err(error);
    }
    if flags.profile {
        print_profile(&gpu, &mut session.log).await?;
    }
    let seconds = started.elapsed().as_secs();
    session.log.line(&format!(
        "Total wall time: {}:{:02}:{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    ))?;
    session.log.flush()
}

async fn print_profile(gpu: &Gpu, log: &mut Log) -> Result<()> {
    let times = gpu.finish_profiling().await?;
    let total: f64 = times.iter().map(|time| time.total.as_secs_f64()).sum();
    log.line(&format!(
        "\n{:<28} {:>10} {:>12} {:>12} {:>7}",
        "Kernel", "calls", "us/call", "total ms", "share"
    ))?;
    for time in times {
        let (name, calls, seconds) = (time.name, time.calls, time.total.as_secs_f64());
        let (each, share) = (seconds / calls as f64 * 1e6, seconds / total * 100.0);
        log.line(&format!("{name:<28} {calls:>10} {each:>12.1} {:>12.2} {share:>6.1}%", seconds * 1e3))?;
    }
    Ok(())
}
