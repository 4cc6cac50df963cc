//! Everything that a system needs on the GPU to be advanced and sampled.

use super::fix::{self, Fix};
use crate::error::Result;
use crate::gpu::{Dispatch, Gpu};
use crate::measure::Sampler;
use crate::neighbor::{Capacity, Lists, REPORTED_SHARE, Schedule};
use crate::ops::Lanes;
use crate::potential::{ForceKernels, Physics};
use crate::state::{Frame, MAX_TICKS, State};
use crate::system::System;

/// Choices that are normally automatic.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tuning {
    /// The script's wish for the skin.
    pub skin: Option<f64>,
    pub lanes: Option<Lanes>,
    pub capacity: Option<Capacity>,
    /// The steps from one rebuild to the next, and the rebuilds from one sort to the next.
    pub rebuilds: Option<(u32, u64)>,
}

impl Tuning {
    /// Scripts set the skin for LAMMPS's costs. Here a rebuild is cheap, so a thick skin is cut down.
    fn skin(&self, cutoff: f64) -> f64 {
        self.skin.unwrap_or(0.27 * cutoff).clamp(0.02 * cutoff, 0.3 * cutoff)
    }
}

/// What a run depends on besides the system.
#[derive(Clone, Copy)]
pub(crate) struct Setup<'a> {
    pub physics: &'a Physics,
    /// The potential's element for each atom type.
    pub elements: &'a [u32],
    pub fixes: &'a [&'a dyn Fix],
    pub timestep: f64,
    pub tuning: Tuning,
}

pub(crate) struct Engine {
    pub(super) state: State,
    pub(super) lists: Lists,
    pub(super) schedule: Schedule,
    pub(super) forces: ForceKernels,
    pub(super) sampler: Sampler,
    /// What must run before `advance` can compute forces.
    pub(super) prepare: Vec<Dispatch>,
    pub(super) advance: Vec<Dispatch>,
}

impl Engine {
    /// Uploads a system.
    pub fn new(gpu: &Gpu, system: &System, frame: Frame, setup: Setup<'_>) -> Result<Self> {
        let state = State::new(gpu, system, frame, setup.elements, setup.timestep)?;
        let tuning = setup.tuning;
        let lanes = tuning.lanes.unwrap_or(Lanes::for_atoms(gpu, state.atoms()));
        let mut engine = Self {
            lists: Lists::new(&state, tuning.skin(state.frame.cutoff), lanes, tuning.capacity)?,
            schedule: Schedule::new(tuning.rebuilds),
            forces: ForceKernels::new(&state, setup.physics.clone())?,
            sampler: Sampler::new(&state)?,
            state,
            prepare: Vec::new(),
            advance: Vec::new(),
        };
        engine.bind(setup.fixes)?;
        Ok(engine)
    }

    /// Makes the step's dispatches, for the present fixes and lists.
    pub(super) fn bind(&mut self, fixes: &[&dyn Fix]) -> Result<()> {
        self.prepare = self.forces.prepare(&self.state, &self.lists)?;
        let assembly = fix::compose(self.forces.include(self.state.assembly("step")), fixes);
        self.advance = self.lists.dispatches(assembly.set("REPORTED_SHARE", REPORTED_SHARE), "advance")?;
        Ok(())
    }

    /// Takes in new fixes or a new timestep.
    pub fn configure(&mut self, system: &System, setup: Setup<'_>) -> Result<()> {
        self.state.upload_globals(system, setup.timestep)?;
        self.bind(setup.fixes)
    }

    pub fn frame(&self) -> &Frame {
        &self.state.frame
    }

    pub fn skin(&self) -> f64 {
        self.lists.skin
    }

    #[cfg(test)]
    pub fn lists(&self) -> &Lists {
        &self.lists
    }

    /// Copies the atoms into the system that was uploaded.
    pub async fn download(&self, system: &mut System) -> Result<()> {
        self.state.download_now(system).await.map(drop)
    }

    /// The ticks in a submission: a few milliseconds of work, so that little is wasted after a halt.
    pub(super) fn batch_size(&self) -> usize {
        let atom_steps = if self.state.gpu.is_software() { 50_000 } else { 12_000_000 };
        (atom_steps / self.state.atoms()).clamp(1, MAX_TICKS)
    }
}
