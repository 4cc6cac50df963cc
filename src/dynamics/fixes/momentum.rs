//! `fix momentum`.

use glam::{BVec3, Vec3};

use crate::dynamics::{Fix, Phase, StepBuilder, call, member};
use crate::error::{Result, ensure};
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::script::Args;
use crate::system::Group;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Momentum {
    group: Group,
    every: i64,
    linear: BVec3,
    angular: bool,
    /// Whether to scale velocities so that the kinetic energy stays.
    rescale: bool,
}

shared_struct! {
    struct Parameters as Momentum {
        /// 1 for each component of the drift that is removed.
        linear: Vec3,
        group: u32,
    }

    struct Memory as MomentumMemory {
        /// The centre of mass when it was last found. Moments are summed about it, since far from the atoms they would cancel.
        centre: Vec3,
        drift: Vec3,
        spin: Vec3,
        /// By how much velocities grow to make up for the energy.
        by: f32,
    }
}

impl Momentum {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let every = args.integer("the interval", 1..=i64::MAX)?;
        let (mut linear, mut angular, mut rescale) = (None, false, false);
        while let Some(keyword) = args.keyword(&["linear", "angular", "rescale"])? {
            match keyword {
                "linear" => linear = Some(args.axes("whether a component is zeroed")?),
                "angular" => angular = true,
                _ => rescale = true,
            }
        }
        ensure!(linear.is_some() || angular, "`momentum` needs `linear` or `angular`");
        Ok(move |group| Self { group, every, linear: linear.unwrap_or(BVec3::FALSE), angular, rescale })
    }
}

impl Fix for Momentum {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        let Self { angular, rescale, group, .. } = *self;
        ensure!(step.is_dynamic(group) || step.census(group).count > 0.0, "its group has no atoms");
        step.source(wgsl!("dynamics/fixes/momentum"));
        let fix = step.parameters(Parameters { linear: self.linear.into(), group: self.group.0 });
        let centre = step.system.cell.point(glam::DVec3::splat(0.5)).as_vec3();
        let mut memory = step.memory(Memory { centre, ..Memory::zero() });
        let (due, sums) = (step.due(self.every), step.sums(if angular { 17 } else { 5 }));
        step.on_atoms(Phase::EndOfStep, call!(momentum_weigh(fix, sums))).when(&due);
        if angular {
            step.on_atoms(Phase::EndOfStep, call!(momentum_weigh_spin(fix, memory, sums))).when(&due);
        }
        step.globally(Phase::EndOfStep, call!(momentum_find(fix, &mut memory, angular, rescale, sums)))
            .when(&due);
        let remove = match angular {
            true => call!(momentum_remove(fix, memory, call!(rigid_velocity(memory)))),
            false => call!(momentum_remove(fix, memory, member!(memory.drift))),
        };
        step.on_atoms(Phase::EndOfStep, remove).when(&due);
        Ok(())
    }
}
