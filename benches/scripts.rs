//! Times whole LAMMPS scripts on Moissan, and on any LAMMPS binary, in millions of atom-steps a second.
//!
//! The figure is atoms × steps ÷ the loop time of a script's second run, which includes its list rebuilds and
//! thermo output. That run is made to last at least a second, and the median of three is printed.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A script, and the atoms in a cell of its lattice.
type Script = (&'static str, u32);

const CRYSTAL: Script = (include_str!("scripts/si-crystal.in"), 8);
const ENSEMBLES: Script = (include_str!("scripts/si-ensembles.in"), 8);
const SAMPLING: Script = (include_str!("scripts/si-sampling.in"), 8);
const DRIVING: Script = (include_str!("scripts/cu-driving.in"), 4);
const ANALYSIS: Script = (include_str!("scripts/cu-analysis.in"), 4);

/// A name, whose last word the script gets as `case`; the script; and its `n`, the lattice cells along each edge.
const CASES: &[(&str, Script, u32)] = &[
    ("si-crystal", CRYSTAL, 4),
    ("si-crystal", CRYSTAL, 16),
    ("si-crystal", CRYSTAL, 50),
    ("si-crystal", CRYSTAL, 100),
    ("si-liquid", (include_str!("scripts/si-liquid.in"), 8), 50),
    ("water", (include_str!("scripts/water.in"), 8), 50),
    ("gan-crystal", (include_str!("scripts/gan-crystal.in"), 8), 50),
    ("si-tersoff", (include_str!("scripts/si-tersoff.in"), 8), 50),
    ("cu-eam", (include_str!("scripts/cu-eam.in"), 4), 63),
    ("lj-melt", (include_str!("scripts/lj-melt.in"), 4), 63),
    ("sic-vashishta", (include_str!("scripts/sic-vashishta.in"), 8), 32),
    ("graphite-hybrid", (include_str!("scripts/graphite-hybrid.in"), 8), 32),
    ("ni-meam", (include_str!("scripts/ni-meam.in"), 4), 40),
    ("graphite-airebo", (include_str!("scripts/graphite-airebo.in"), 8), 20),
    ("mgo-pppm", (include_str!("scripts/mgo-pppm.in"), 8), 32),
    ("mgo-pppm", (include_str!("scripts/mgo-pppm.in"), 8), 64),
    ("si-nep", (include_str!("scripts/si-nep.in"), 8), 8),
    ("si-nep", (include_str!("scripts/si-nep.in"), 8), 50),
    ("c-nep", (include_str!("scripts/c-nep.in"), 8), 32),
    ("alloy-nep", (include_str!("scripts/alloy-nep.in"), 2), 60),
    ("w-snap", (include_str!("scripts/w-snap.in"), 2), 25),
    ("cu-ace", (include_str!("scripts/cu-ace.in"), 4), 25),
    ("ensemble-nve", ENSEMBLES, 8),
    ("ensemble-nvt", ENSEMBLES, 8),
    ("ensemble-langevin", ENSEMBLES, 8),
    ("ensemble-npt", ENSEMBLES, 8),
    ("ensemble-nve", ENSEMBLES, 50),
    ("ensemble-nvt", ENSEMBLES, 50),
    ("ensemble-langevin", ENSEMBLES, 50),
    ("ensemble-npt", ENSEMBLES, 50),
    ("sampling-none", SAMPLING, 16),
    ("sampling-flux", SAMPLING, 16),
    ("sampling-profile", SAMPLING, 16),
    ("sampling-msd", SAMPLING, 16),
    ("sampling-dump", SAMPLING, 16),
    ("driving-none", DRIVING, 40),
    ("driving-indenter", DRIVING, 40),
    ("driving-rigid", DRIVING, 40),
    ("driving-cascade", DRIVING, 40),
    ("driving-deposit", DRIVING, 40),
    ("analysis-none", ANALYSIS, 63),
    ("analysis-cna", ANALYSIS, 63),
    ("analysis-centro", ANALYSIS, 63),
    ("analysis-ackland", ANALYSIS, 63),
    ("analysis-cluster", ANALYSIS, 63),
    ("analysis-structure", ANALYSIS, 63),
    ("analysis-interval", ANALYSIS, 63),
    ("swaps", (include_str!("scripts/swaps.in"), 4), 20),
];

const PARAMETERS: [(&str, &str); 5] = [
    ("mW.sw", include_str!("../examples/mW.sw")),
    ("GaN.sw", include_str!("../examples/GaN.sw")),
    ("Si.sw", include_str!("../examples/Si.sw")),
    ("Si.tersoff", include_str!("../examples/Si.tersoff")),
    ("Cu.eam.alloy", include_str!("../examples/Cu.eam.alloy")),
];

#[derive(Parser)]
struct Options {
    /// Run only the cases whose names contain this
    #[arg(default_value = "")]
    filter: String,
    /// A LAMMPS command to compare with, such as "lmp -k on g 1 -sf kk"
    #[arg(long)]
    lammps: Option<String>,
    /// Shrink larger cases to this many lattice cells along each edge
    #[arg(long, default_value_t = 100)]
    max_cells: u32,
    /// A table for cu-eam in place of the example's, such as Cu_mishin1.eam.alloy
    #[arg(long)]
    copper: Option<PathBuf>,
    /// The Moissan command to time
    #[arg(long, default_value = env!("CARGO_BIN_EXE_moissan"))]
    moissan: String,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let folder = tempfile::tempdir()?;
    PARAMETERS.iter().try_for_each(|(name, text)| std::fs::write(folder.path().join(name), text))?;
    if let Some(table) = &options.copper {
        std::fs::write(folder.path().join("Cu.eam.alloy"), std::fs::read(table)?)?;
    }
    let mut cases: Vec<_> =
        CASES.iter().map(|&(name, script, cells)| (name, script, cells.min(options.max_cells))).collect();
    cases.retain(|(name, ..)| name.contains(&options.filter));
    cases.dedup();

    println!("{:<20} {:>10} {:>10} {:>10} {:>7}", "M atom-steps/s", "atoms", "Moissan", "LAMMPS", "ratio");
    for (name, (script, per_cell), cells) in cases {
        let atoms = per_cell * cells.pow(3);
        let case = name.rsplit('-').next().unwrap_or(name);
        std::fs::write(folder.path().join("case.in"), format!("variable case index {case}\n{script}"))?;
        let ours = match rate(&[&options.moissan], folder.path(), cells) {
            Err(why) if why.to_string().contains("LAMMPS_POTENTIALS") => {
                println!(
                    "{name:<20} {atoms:>10} needs a parameter file: name its folder in LAMMPS_POTENTIALS"
                );
                continue;
            }
            outcome => outcome? * f64::from(atoms) / 1e6,
        };
        print!("{name:<20} {atoms:>10} {ours:>10.2}");
        if let Some(lammps) = &options.lammps {
            let theirs = rate(&lammps.split_whitespace().collect::<Vec<_>>(), folder.path(), cells)?
                * f64::from(atoms)
                / 1e6;
            print!(" {theirs:>10.2} {:>7.1}", ours / theirs);
        }
        println!();
    }
    Ok(())
}

/// Steps a second.
fn rate(engine: &[&str], folder: &Path, cells: u32) -> Result<f64> {
    let (mut steps, mut times) = (200.0, Vec::new());
    while times.len() < 3 {
        let seconds = loop_time(engine, folder, cells, steps)?;
        if seconds >= 1.0 {
            times.push(seconds);
        } else {
            steps = (steps * 1.3 / seconds).ceil();
            times.clear();
        }
    }
    times.sort_by(f64::total_cmp);
    Ok(steps / times[1])
}

fn loop_time(engine: &[&str], folder: &Path, cells: u32, steps: f64) -> Result<f64> {
    let (program, flags) = engine.split_first().ok_or("the command is empty")?;
    let mut command = Command::new(std::fs::canonicalize(program).unwrap_or(program.into()));
    command.args(flags).arg("-in").arg(folder.join("case.in")).current_dir(folder);
    command.args(["-log", "none", "-var", "n", &cells.to_string(), "-var", "steps", &steps.to_string()]);
    let output = command.output().map_err(|why| format!("cannot start {program}: {why}"))?;
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let line = out.lines().filter_map(|line| line.strip_prefix("Loop time of ")).nth(1);
    let seconds = line.and_then(|line| line.split(' ').next());
    Ok(seconds.ok_or_else(|| format!("{program} did not finish two runs:\n{out}{err}"))?.parse()?)
}
