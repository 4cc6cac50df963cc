//! How silicon's costs grow with the number of atoms, and with the length of a run. Each figure is from one run.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use clap::Parser;
use moissan::Simulation;
use moissan::gpu::Gpu;
use pollster::block_on;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CRYSTAL: &str = include_str!("scripts/si-crystal.in");
const LIQUID: &str = include_str!("scripts/si-liquid.in");

#[derive(Parser)]
struct Options {
    /// Run only the parts whose names contain this: launch, files, size or liquid
    #[arg(default_value = "")]
    filter: String,
    /// Multiply each crystal's edge by this
    #[arg(long, default_value_t = 1.0)]
    edges: f64,
    /// The Moissan command to launch
    #[arg(long, default_value = env!("CARGO_BIN_EXE_moissan"))]
    moissan: std::path::PathBuf,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let (moissan, folder) = (options.moissan.canonicalize()?, tempfile::tempdir()?);
    std::env::set_current_dir(&folder)?;
    std::fs::write("Si.sw", include_str!("../examples/Si.sw"))?;
    let wants = |part: &str| part.contains(&options.filter);
    let cells = |cells: u32| (f64::from(cells) * options.edges).ceil() as u32;
    if wants("launch") {
        launch(&moissan, cells(50))?;
    }
    if wants("files") {
        [50, 108].into_iter().try_for_each(|edge| files(cells(edge)))?;
    }
    if wants("size") {
        [100, 200].into_iter().try_for_each(|edge| size(cells(edge)))?;
    }
    if wants("liquid") { liquid(cells(50)) } else { Ok(()) }
}

/// A script up to its first run, for so many cells along each edge.
fn set_up(script: &str, cells: u32) -> String {
    format!("variable n index {cells}\n{}\n", script.split("\nrun").next().unwrap_or_default())
}

fn atoms(cells: u32) -> f64 {
    8.0 * f64::from(cells).powi(3)
}

fn open() -> Result<(Gpu, Simulation)> {
    let gpu = block_on(Gpu::new(&Default::default()))?;
    Ok((gpu.clone(), Simulation::new(&gpu)))
}

fn seconds(simulation: &mut Simulation, commands: &str) -> Result<f64> {
    let start = Instant::now();
    block_on(simulation.command(commands))?;
    Ok(start.elapsed().as_secs_f64())
}

/// Millions of atom-steps a second.
fn rate(simulation: &mut Simulation, cells: u32, steps: u32) -> Result<f64> {
    Ok(atoms(cells) * f64::from(steps) / 1e6 / seconds(simulation, &format!("run {steps}"))?)
}

fn launch(moissan: &Path, cells: u32) -> Result<()> {
    std::fs::write("first.in", set_up(CRYSTAL, cells) + "run 1\n")?;
    for cache in ["as found", "warm"] {
        let start = Instant::now();
        let output = std::process::Command::new(moissan).args(["-in", "first.in"]).output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        let taken = start.elapsed().as_secs_f64();
        println!(
            "{} atoms: {taken:.2} s from launch to exit after a step, with the shader cache {cache}",
            atoms(cells)
        );
    }
    Ok(())
}

fn files(cells: u32) -> Result<()> {
    let ((_, mut simulation), set_up) = (open()?, set_up(CRYSTAL, cells));
    for (name, commands) in [
        ("set-up", set_up.as_str()),
        ("first step", "run 1"),
        ("dump", "dump 1 all custom 1 atoms.dump id type x y z vx vy vz \n run 0 \n undump 1"),
        ("write_data", "write_data atoms.data"),
        ("read_data", "clear \n units metal \n read_data atoms.data"),
    ] {
        let taken = seconds(&mut simulation, commands)?;
        println!(
            "{} atoms: {name:<10} {taken:>6.2} s, {:.2} µs an atom",
            atoms(cells),
            1e6 * taken / atoms(cells)
        );
    }
    Ok(())
}

fn size(cells: u32) -> Result<()> {
    let (gpu, mut simulation) = open()?;
    let taken = seconds(&mut simulation, &(set_up(CRYSTAL, cells) + "run 200"))?;
    let rate = rate(&mut simulation, cells, 500)?;
    print!("{} atoms: {rate:.0} M atom-steps/s, after {taken:.1} s of set-up and 200 steps", atoms(cells));
    match gpu.device().generate_allocator_report() {
        Some(report) => println!("; {:.0} bytes an atom", report.total_reserved_bytes as f64 / atoms(cells)),
        None => println!(),
    }
    let energy = block_on(simulation.evaluate("etotal/atoms"))?;
    println!("{} atoms: {energy:.6} eV an atom", atoms(cells));
    Ok(())
}

fn liquid(cells: u32) -> Result<()> {
    let (_, mut simulation) = open()?;
    seconds(&mut simulation, &(set_up(LIQUID, cells) + "run 1500"))?;
    let [early, _, late] = [5_000, 95_000, 5_000].map(|steps| rate(&mut simulation, cells, steps));
    println!(
        "{} atoms of liquid: {:.0} M atom-steps/s, and {:.0} after 100,000 steps",
        atoms(cells),
        early?,
        late?
    );
    Ok(())
}
