//! `fix nve`: velocity Verlet.

use super::fix::{Fix, Phase};
use crate::gpu::wgsl;
use crate::system::Group;

pub(crate) struct Nve(pub Group);

impl Fix for Nve {
    fn source(&self) -> &'static str {
        wgsl!("dynamics/nve")
    }

    fn call(&self, phase: Phase) -> Option<String> {
        let Self(Group(group)) = self;
        Some(match phase {
            Phase::InitialIntegrate => format!("nve_initial({group}u)"),
            Phase::FinalIntegrate => format!("nve_final({group}u)"),
        })
    }
}
