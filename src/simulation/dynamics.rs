//! Running dynamics.

use super::Simulation;
use crate::Thermo;
use crate::error::Result;
use crate::script::{Call, call};

impl Simulation {
    /// Even a setting that a script may give first needs the atoms here, since a structure would clear it.
    async fn call_on_atoms(&mut self, call: Call) -> Result<()> {
        self.session.driver()?;
        self.session.call(&[call]).await
    }

    /// Draws Gaussian velocities with exactly this temperature and no total momentum. A seed is from 1 up.
    #[doc = example!(
        "simulation.draw_velocities(600.0, 4711).await?;"
        "assert!((simulation.thermo().await?.temperature - 600.0).abs() < 1e-3);"
    )]
    pub async fn draw_velocities(&mut self, temperature: f64, seed: u32) -> Result<()> {
        self.call_on_atoms(call!["velocity", "all", "create", temperature, seed, "dist", "gaussian"]).await
    }

    /// Sets the timestep. The default is 1 fs, or 0.005 in reduced units.
    #[doc = example!(
        "simulation.set_timestep(0.002).await?;"
        "assert_eq!(simulation.evaluate(\"dt\").await?, 0.002);"
    )]
    pub async fn set_timestep(&mut self, timestep: f64) -> Result<()> {
        self.call_on_atoms(call!["timestep", timestep]).await
    }

    /// Has the [observer](crate::Observer) get a row every so many steps. The default, 0, gives only a run's ends.
    #[doc = example!("simulation.set_thermo_interval(100).await?;")]
    pub async fn set_thermo_interval(&mut self, steps: u64) -> Result<()> {
        self.call_on_atoms(call!["thermo", steps]).await
    }

    /// Takes steps. The atoms move only once there is an [ensemble](Self::set_ensemble) or another fix to move them.
    #[doc = example!(
        "simulation.set_ensemble(&Ensemble::nve()).await?;"
        "simulation.run(10).await?;"
        "assert_eq!(simulation.thermo().await?.step, 10);"
    )]
    pub async fn run(&mut self, steps: u64) -> Result<()> {
        self.call_on_atoms(call!["run", steps]).await
    }

    /// The energies, temperature and pressure of the present atoms.
    #[doc = example!(
        "let now = simulation.thermo().await?;"
        "assert!((now.potential_energy / now.atoms as f64 + 4.3366).abs() < 1e-4);"
    )]
    pub async fn thermo(&mut self) -> Result<Thermo> {
        self.session.thermo().await
    }
}
