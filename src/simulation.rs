//! The typed front door: a system, its potential and its fixes, and the runs that advance it.
//!
//! The host's `f64` atoms are the truth until a step is taken, and the GPU's words are after that, until
//! [`Simulation::sync`] fetches them. An edit drops the GPU's copy; the next run uploads in the same frame,
//! so atoms that were not touched get the same words back.

use std::sync::Arc;

use crate::dynamics::{Engine, Fix, Observer, Setup, Statistics, Tuning};
use crate::error::{Result, ensure, error};
use crate::gpu::Gpu;
use crate::measure::{Needs, Sample};
use crate::potential::{Physics, Potential};
use crate::state::Frame;
use crate::system::{Cell, System};

pub(crate) struct Simulation {
    system: System,
    potential: Option<(Arc<dyn Potential>, Physics)>,
    /// By id, in the order in which they act.
    pub fixes: Vec<(String, Box<dyn Fix>)>,
    pub step: i64,
    timestep: f64,
    /// The step and the time at which the timestep last changed.
    epoch: (i64, f64),
    tuning: Tuning,
    engine: Option<Engine>,
    /// The last run's frame, and the cell that it left.
    frame: Option<(Frame, Cell)>,
    /// Whether the GPU has newer atoms than `system`.
    stale: bool,
}

impl Simulation {
    pub fn new(system: System) -> Self {
        Self {
            timestep: system.units.default_timestep(),
            system,
            potential: None,
            fixes: Vec::new(),
            step: 0,
            epoch: (0, 0.0),
            tuning: Tuning::default(),
            engine: None,
            frame: None,
            stale: false,
        }
    }

    /// The system. Its atoms' positions, velocities and forces are current after [`Self::sync`].
    pub fn system(&self) -> &System {
        &self.system
    }

    /// Fetches the atoms from the GPU, if it has newer ones.
    pub async fn sync(&mut self) -> Result<()> {
        if let (true, Some(engine)) = (self.stale, &self.engine) {
            engine.download(&mut self.system).await?;
        }
        self.stale = false;
        Ok(())
    }

    /// The system, to be changed. It must be in sync.
    pub fn edit(&mut self) -> &mut System {
        self.drop_engine();
        &mut self.system
    }

    fn drop_engine(&mut self) {
        assert!(!self.stale, "the atoms were not fetched before an edit");
        self.engine = None;
    }

    /// Sets or removes the potential. The system must be in sync.
    pub fn set_potential(&mut self, potential: Option<Arc<dyn Potential>>) {
        self.drop_engine();
        self.potential = potential.map(|potential| (potential.clone(), potential.physics()));
    }

    /// Changes the choices that affect speed. The system must be in sync.
    pub fn set_tuning(&mut self, tuning: Tuning) {
        self.drop_engine();
        self.tuning = tuning;
    }

    pub fn timestep(&self) -> f64 {
        self.timestep
    }

    pub fn set_timestep(&mut self, timestep: f64) {
        self.epoch = (self.step, self.time());
        self.timestep = timestep;
    }

    /// The simulated time.
    pub fn time(&self) -> f64 {
        self.epoch.1 + (self.step - self.epoch.0) as f64 * self.timestep
    }

    /// Renumbers the current step, and sets the time too if one is given.
    pub fn reset_step(&mut self, step: i64, time: Option<f64>) {
        self.step = step;
        if let Some(time) = time {
            self.epoch = (step, time);
        } else if step < self.epoch.0 {
            self.epoch = (step, 0.0);
        }
    }

    /// The skin that the lists have.
    pub fn skin(&self) -> Option<f64> {
        self.engine.as_ref().map(Engine::skin)
    }

    #[cfg(test)]
    pub fn engine(&self) -> &Engine {
        self.engine.as_ref().unwrap()
    }

    /// Takes the general path where the potential has a faster one.
    #[cfg(test)]
    pub fn forgo_fast_path(&mut self) {
        self.drop_engine();
        self.potential.as_mut().unwrap().1.fast_path = None;
    }

    /// Computes the forces at the current step and lets the observer sample it.
    pub async fn set_up(&mut self, gpu: &Gpu, observer: &mut dyn Observer) -> Result<Statistics> {
        self.advance(gpu, None, observer).await
    }

    /// Takes steps, after [`Self::set_up`]. The last is always sampled.
    pub async fn run(&mut self, gpu: &Gpu, steps: i64, observer: &mut dyn Observer) -> Result<Statistics> {
        self.advance(gpu, Some(steps), observer).await
    }

    /// Samples the current step.
    pub async fn sample(&mut self, gpu: &Gpu, needs: Needs) -> Result<Sample> {
        let mut observer = Keep(needs, None);
        self.set_up(gpu, &mut observer).await?;
        observer.1.ok_or_else(|| error!("no sample was taken"))
    }

    /// Sets up, or takes some steps.
    async fn advance(
        &mut self,
        gpu: &Gpu,
        steps: Option<i64>,
        observer: &mut dyn Observer,
    ) -> Result<Statistics> {
        self.system.check_masses()?;
        let no_potential = || error!("there is no potential: set one with `pair_style` and `pair_coeff`");
        let (potential, physics) = self.potential.as_ref().ok_or_else(no_potential)?;
        ensure!(
            !self.system.atoms.is_empty(),
            "there are no atoms: make some with `create_atoms` or `read_data`"
        );
        let fixes: Vec<_> = self.fixes.iter().map(|(_, fix)| fix.as_ref()).collect();
        let setup = Setup {
            physics,
            elements: potential.elements(),
            fixes: &fixes,
            timestep: self.timestep,
            tuning: self.tuning,
        };

        let engine = match &mut self.engine {
            Some(engine) if steps.is_some() => engine,
            Some(engine) => {
                engine.configure(&self.system, setup)?;
                engine
            }
            none => {
                let kept = self.frame.take().filter(|(frame, cell)| {
                    *cell == self.system.cell && frame.holds(&self.system, physics.cutoff)
                });
                let frame = match kept {
                    Some((frame, _)) => frame,
                    None => {
                        self.system.settle();
                        Frame::new(&self.system, physics.cutoff)?
                    }
                };
                none.insert(Engine::new(gpu, &self.system, frame, setup)?)
            }
        };
        self.stale = true;
        let statistics = match steps {
            None => engine.set_up(&mut self.system, setup, self.step, observer).await?,
            Some(steps) => {
                engine.run(&mut self.system, setup, [self.step, self.step + steps], observer).await?
            }
        };
        self.step += steps.unwrap_or(0);
        self.frame = Some((engine.frame().clone(), self.system.cell.clone()));
        Ok(statistics)
    }
}

/// Keeps the latest sample.
struct Keep(Needs, Option<Sample>);

impl Observer for Keep {
    fn needs(&self, _: i64) -> Needs {
        self.0
    }

    fn observe(&mut self, sample: Sample, _: &System) -> Result<()> {
        self.1 = Some(sample);
        Ok(())
    }
}
