//! Tests that drive the public `Simulation` as a program does.

mod devices;
mod failures;
mod remote;
mod scripts;
mod typed;
mod view;

use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, Sender, channel};

use moissan::gpu::Gpu;
use moissan::{MemoryFiles, Observer, Simulation, Thermo};
use pollster::block_on;

/// 216 warm silicon atoms.
const CRYSTAL: &str = "units metal
lattice diamond 5.431 origin 0.125 0.125 0.125
region cell block 0 3 0 3 0 3
create_box 1 cell
create_atoms 1 box
mass 1 28.0855
pair_style sw
pair_coeff * * Si.sw Si
velocity all create 600 4711
";

fn gpu() -> &'static Gpu {
    static GPU: OnceLock<Gpu> = OnceLock::new();
    GPU.get_or_init(|| block_on(Gpu::new(&Default::default())).unwrap())
}

/// The crystal, with files in memory, after some more commands.
fn crystal(commands: &str) -> (Simulation, MemoryFiles) {
    crystal_on(gpu(), commands)
}

fn crystal_on(gpu: &Gpu, commands: &str) -> (Simulation, MemoryFiles) {
    let (mut simulation, files) = (Simulation::new(gpu), MemoryFiles::new());
    files.insert("Si.sw", include_str!("../../examples/Si.sw"));
    simulation.set_files(files.clone());
    command(&mut simulation, &format!("{CRYSTAL}{commands}"));
    (simulation, files)
}

#[track_caller]
fn command(simulation: &mut Simulation, text: &str) {
    if let Err(error) = block_on(simulation.command(text)) {
        panic!("{error}");
    }
}

fn value(simulation: &mut Simulation, formula: &str) -> f64 {
    block_on(simulation.evaluate(formula)).unwrap()
}

struct Rows(Sender<Thermo>);

impl Observer for Rows {
    fn thermo(&mut self, row: &Thermo) {
        self.0.send(row.clone()).unwrap();
    }
}

fn rows_of(simulation: &mut Simulation) -> Receiver<Thermo> {
    let (sender, rows) = channel();
    simulation.set_observer(Rows(sender));
    rows
}
