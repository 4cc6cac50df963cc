//! `fix momentum`.

use bytemuck::{Pod, Zeroable};
use glam::{BVec3, Vec3};

use crate::dynamics::Fix;
use crate::dynamics::joining::{Joining, Phase};
use crate::error::{Result, ensure};
use crate::gpu::wgsl;
use crate::system::Group;

#[derive(Clone, Debug)]
pub(crate) struct Momentum {
    pub group: Group,
    pub every: i64,
    pub linear: BVec3,
    pub angular: bool,
    /// Whether to scale velocities so that the kinetic energy stays.
    pub rescale: bool,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    linear: [f32; 3],
    group: u32,
    mass: [f32; 4],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Memory {
    centre: [f32; 4],
    drift: [f32; 4],
    spin: [f32; 3],
    by: f32,
}

impl Fix for Momentum {
    fn join(&self, step: &mut Joining<'_, '_>) -> Result<()> {
        let (Self { angular, rescale, .. }, (count, mass)) = (self, step.census(self.group));
        ensure!(count > 0.0, "its group has no atoms");
        step.sources([
            wgsl!("dynamics/fixes/momentum"),
            wgsl!("dynamics/fixes/momentum_atoms"),
            wgsl!("dynamics/fixes/momentum_global"),
        ]);
        let fix = step.parameters(
            "Momentum",
            Parameters {
                linear: Vec3::from(self.linear).into(),
                group: self.group.0,
                mass: [mass as f32; 4],
            },
        );
        let centre = step.system.cell.point(glam::DVec3::splat(0.5)).as_vec3().extend(0.0).into();
        let kept = step.memory("MomentumMemory", Memory { centre, ..Memory::zeroed() });
        let (due, sums) = (step.due(self.every, false), step.sums(if *angular { 16 } else { 4 }));
        step.on_atoms(
            Phase::EndOfStep,
            format!("if {due} {{ momentum_weigh({fix}, {kept}, {angular}, {sums}); }}"),
        )
        .with_sums()
        .cell = *angular;
        step.globally(
            Phase::EndOfStep,
            format!("if {due} {{ momentum_find({fix}, &memory, {angular}, {rescale}, {sums}); }}"),
        )
        .with_sums();
        step.on_atoms(
            Phase::EndOfStep,
            format!("if {due} {{ momentum_remove({fix}, {kept}, {angular}); }}"),
        )
        .cell = *angular;
        Ok(())
    }

    fn groups(&self) -> u32 {
        self.group.0
    }

    fn rescales(&self) -> bool {
        true
    }
}

#[cfg(test)]
#[test]
fn structs_match_the_shader() {
    let shader = crate::dynamics::shared::structs_with(wgsl!("dynamics/fixes/momentum"));
    crate::gpu::assert_layout!(shader, "Momentum", Parameters { linear, group, mass });
    crate::gpu::assert_layout!(shader, "MomentumMemory", Memory { centre, drift, spin, by });
}
