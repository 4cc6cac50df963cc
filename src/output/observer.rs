//! What a front end is told while a simulation runs.

use std::io;

use crate::system::Units;

/// Receives a [`Simulation`](crate::Simulation)'s output as it is made. By default each method does nothing.
///
/// ```
/// struct Printer;
///
/// impl moissan::Observer for Printer {
///     fn thermo(&mut self, row: &moissan::Thermo) {
///         println!("{} K at step {}", row.temperature, row.step);
///     }
/// }
/// # let gpu = pollster::block_on(moissan::gpu::Gpu::new(&Default::default()))?;
/// moissan::Simulation::new(&gpu).set_observer(Printer);
/// # moissan::Result::Ok(())
/// ```
pub trait Observer: Send {
    /// What the `moissan` command would print: a line or a few, without the last line break. An error ends the run.
    fn line(&mut self, _text: &str) -> io::Result<()> {
        Ok(())
    }

    /// Told that a run or a minimisation is being set up. That may take seconds, if kernels are to be compiled, and ends with its
    /// first [`progress`](Self::progress).
    fn setting_up(&mut self) {}

    /// Told often of the progress of a run or a minimisation, and of its end by `None`.
    fn progress(&mut self, _progress: Option<Progress>) {}

    /// Told of each row of thermo output.
    fn thermo(&mut self, _row: &Thermo) {}
}

/// The observer that ignores everything.
impl Observer for () {}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The number of the latest step that is done.
    pub step: i64,
    /// The steps done since the run began.
    pub steps_done: u64,
    /// All the run's steps.
    pub steps: u64,
    /// The number of atoms.
    pub atoms: usize,
    /// The simulated nanoseconds in one step, where the units have any.
    pub nanoseconds_per_step: Option<f64>,
}

/// A row of thermo output. Its named values are there whatever the columns, and are never divided by the atoms.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Thermo {
    /// The step.
    pub step: i64,
    /// The simulated time.
    pub time: f64,
    /// The number of atoms.
    pub atoms: usize,
    /// The thermo keyword `temp`.
    pub temperature: f64,
    /// The potential energy of all atoms.
    pub potential_energy: f64,
    /// The kinetic energy that goes with the temperature.
    pub kinetic_energy: f64,
    /// The thermo keyword `press`.
    pub pressure: f64,
    /// The cell's volume.
    pub volume: f64,
    /// The units of all these.
    pub units: Units,
    /// The columns of `thermo_style`, each with its heading in the log.
    pub columns: Vec<(String, f64)>,
}
