//! Times whole jobs on Moissan, and on any LAMMPS binary: the seconds from launch to exit.
//!
//! Each is launched twice, since the first launch may fill the driver's cache of shaders. Their parameter files come with
//! LAMMPS, and are looked for in the folder that `LAMMPS_POTENTIALS` names.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Each with its script and its flags.
const JOBS: [(&str, &str, &str); 10] = [
    ("relax", include_str!("jobs/relax.in"), ""),
    ("scan", include_str!("jobs/scan.in"), ""),
    ("scratch", include_str!("jobs/scratch.in"), ""),
    ("quench", include_str!("jobs/quench.in"), ""),
    ("small-npt", include_str!("jobs/small-npt.in"), ""),
    ("wire", include_str!("jobs/wire.in"), ""),
    ("cascade", include_str!("jobs/cascade.in"), ""),
    ("graphene", include_str!("jobs/graphene.in"), ""),
    ("seeds", include_str!("jobs/seeds.in"), "-partition 512x1 -var seeds 512"),
    ("neb", include_str!("jobs/neb.in"), "-partition 8x1"),
];

#[derive(Parser)]
struct Options {
    /// Run only the jobs whose names contain this
    #[arg(default_value = "")]
    filter: String,
    /// A LAMMPS command to compare with, such as "lmp -k on g 1 -sf kk"
    #[arg(long)]
    lammps: Option<String>,
    /// Give the scripts a variable, such as `n 8` or `steps 200` for a slow device
    #[arg(long, num_args = 2, value_names = ["NAME", "VALUE"])]
    var: Vec<String>,
    /// The Moissan command to time
    #[arg(long, default_value = env!("CARGO_BIN_EXE_moissan"))]
    moissan: String,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let (options, folder) = (Options::parse(), tempfile::tempdir()?);
    if std::env::var_os("LAMMPS_POTENTIALS").is_none() {
        println!("The jobs are not timed: set LAMMPS_POTENTIALS to the `potentials` folder of LAMMPS.");
        return Ok(());
    }
    println!("{:<12} {:>12} {:>12} {:>10} {:>7}", "Seconds", "first launch", "Moissan", "LAMMPS", "ratio");
    for (name, script, flags) in JOBS.into_iter().filter(|(name, ..)| name.contains(&options.filter)) {
        std::fs::write(folder.path().join("job.in"), script)?;
        let time = |engine: &[&str]| {
            seconds(
                &[engine, &Vec::from_iter(flags.split_whitespace())].concat(),
                folder.path(),
                &options.var,
            )
        };
        let [first, second] = [time(&[&options.moissan])?, time(&[&options.moissan])?];
        print!("{name:<12} {first:>12.2} {second:>12.2}");
        // LAMMPS needs a launcher with a rank for each replica.
        if let Some(lammps) = options.lammps.as_ref().filter(|_| flags.is_empty()) {
            let theirs = time(&lammps.split_whitespace().collect::<Vec<_>>())?;
            print!(" {theirs:>10.2} {:>7.1}", theirs / second);
        }
        println!();
    }
    Ok(())
}

fn seconds(engine: &[&str], folder: &Path, variables: &[String]) -> Result<f64> {
    let (program, flags) = engine.split_first().ok_or("the command is empty")?;
    let mut command = Command::new(std::fs::canonicalize(program).unwrap_or(program.into()));
    command.args(flags).args(["-in", "job.in", "-log", "none"]).current_dir(folder);
    for variable in variables.chunks(2) {
        command.arg("-var").args(variable);
    }
    let start = Instant::now();
    let output = command.output().map_err(|why| format!("cannot start {program}: {why}"))?;
    if !output.status.success() {
        let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        return Err(format!("{program} failed:\n{out}{err}").into());
    }
    Ok(start.elapsed().as_secs_f64())
}
