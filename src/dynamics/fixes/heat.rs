//! `fix heat`, which adds or takes kinetic energy at a set rate and leaves the momentum alone.

use bytemuck::{Pod, Zeroable};

use crate::dynamics::Fix;
use crate::dynamics::joining::{Joining, Phase};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::gpu::wgsl;
use crate::measure::{FixReport, Lowering};
use crate::state::FixState;
use crate::system::{Cell, Group, System};

#[derive(Clone, Debug)]
pub(crate) struct Heat {
    pub group: Group,
    pub region: Option<String>,
    pub every: i64,
    /// Energy per time.
    pub power: Expr,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Memory {
    drift: [f32; 3],
    by: f32,
}

impl Fix for Heat {
    fn join(&self, step: &mut Joining<'_, '_>) -> Result<()> {
        ensure!(step.census(self.group).0 > 0.0, "its group has no atoms");
        step.sources([
            wgsl!("dynamics/fixes/heat"),
            wgsl!("dynamics/fixes/heat_atoms"),
            wgsl!("dynamics/fixes/heat_global"),
        ]);
        let kept = step.memory("HeatMemory", Memory::zeroed());
        let energy = step.input(&(self.power.clone() * (self.every as f64 * step.clock.timestep)), false)?;
        let (due, sums) = (step.due(self.every, false), step.sums(5));
        let (chosen, in_region) = (step.selection(self.group, self.region.as_ref())?, self.region.is_some());
        step.on_atoms(Phase::EndOfStep, format!("if {due} && {chosen} {{ heat_weigh({sums}); }}"))
            .with_sums()
            .cell = in_region;
        step.globally(Phase::EndOfStep, format!("if {due} {{ memory = heat_scale({energy}, {sums}); }}"))
            .with_sums();
        step.on_atoms(Phase::EndOfStep, format!("if {due} && {chosen} {{ heat_apply({kept}); }}")).cell =
            in_region;
        Ok(())
    }

    /// The latest factor of the velocities.
    fn report(&self, state: &FixState, _: &System, _: &Cell) -> FixReport {
        let factor = 1.0 + state.memory().map_or(0.0, |memory: Memory| f64::from(memory.by));
        FixReport { scalar: Some(factor), scalar_is_intensive: true, ..FixReport::default() }
    }

    fn groups(&self) -> u32 {
        self.group.0
    }

    fn rescales(&self) -> bool {
        true
    }
}
