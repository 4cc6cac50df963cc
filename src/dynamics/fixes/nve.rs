//! `fix nve`: velocity Verlet.

use crate::dynamics::{Fix, Phase, StepBuilder, call};
use crate::error::Result;
use crate::gpu::wgsl;
use crate::system::Group;

pub(crate) struct Nve(pub Group);

impl Fix for Nve {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/nve"));
        step.on_atoms(Phase::InitialIntegrate, call!(nve_initial(self.0)));
        step.on_atoms(Phase::FinalIntegrate, call!(nve_final(self.0)));
        Ok(())
    }

    fn integrates(&self) -> bool {
        true
    }
}
