//! `fix nve`: velocity Verlet.

use crate::dynamics::Fix;
use crate::dynamics::joining::{Joining, Phase};
use crate::error::Result;
use crate::gpu::wgsl;
use crate::system::Group;

pub(crate) struct Nve(pub Group);

impl Fix for Nve {
    fn join(&self, step: &mut Joining<'_, '_>) -> Result<()> {
        let Self(Group(group)) = self;
        step.sources(["", wgsl!("dynamics/fixes/nve_atoms"), ""]);
        step.on_atoms(Phase::InitialIntegrate, format!("nve_initial({group}u);"));
        step.on_atoms(Phase::FinalIntegrate, format!("nve_final({group}u);"));
        Ok(())
    }

    fn groups(&self) -> u32 {
        self.0.0
    }

    fn integrates(&self) -> Option<Group> {
        Some(self.0)
    }
}
