//! Silicon's lattice constant at 0 K and at 1,000 K, with typed calls and an observer.

use std::sync::mpsc::{Sender, channel};

use moissan::blocking::Simulation;
use moissan::{
    Barostat, Coupling, Ensemble, Lattice, Minimizer, Observer, Potential, Structure, Thermo, Thermostat,
};

const CELLS: usize = 4;

/// Sends on the lattice constant of each row.
struct Gauge(Sender<f64>);

impl Observer for Gauge {
    fn thermo(&mut self, row: &Thermo) {
        let _ = self.0.send(row.volume.cbrt() / CELLS as f64);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut simulation = Simulation::open(&Default::default())?;
    simulation.set_structure(&Structure::crystal(Lattice::Diamond, 5.4, [CELLS; 3]).masses([28.0855]))?;
    let parameters = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/Si.sw");
    simulation.set_potential(&Potential::stillinger_weber(parameters, &["Si"]))?;

    simulation.minimize(&Minimizer::conjugate_gradient(1e-8).relax_cell(Coupling::Isotropic, 0.0))?;
    println!("   0 K: {:.4} Å", simulation.cell()?.lengths[0] / CELLS as f64);

    // Half of the kinetic energy soon becomes potential energy.
    simulation.draw_velocities(2000.0, 1)?;
    let (thermostat, barostat) =
        (Thermostat::csvr(1000.0, 0.1, 1), Barostat::new(Coupling::Isotropic, 0.0, 1.0));
    simulation.set_ensemble(&Ensemble::npt(thermostat, barostat))?;
    simulation.set_timestep(0.002)?;
    simulation.run(1000)?;

    let (sender, constants) = channel();
    simulation.set_observer(Gauge(sender));
    simulation.set_thermo_interval(10)?;
    simulation.run(3000)?;
    let constants: Vec<_> = constants.try_iter().collect();
    println!("1000 K: {:.4} Å", constants.iter().sum::<f64>() / constants.len() as f64);
    Ok(())
}
