//! `fix heat`, which adds or takes kinetic energy at a set rate and leaves the momentum alone.

use glam::Vec3;

use crate::dynamics::{Fix, Phase, StepBuilder, call};
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::FixReport;
use crate::script::Args;
use crate::state::FixState;
use crate::system::{Cell, Group, System};

#[derive(Clone, Debug)]
pub(crate) struct Heat {
    group: Group,
    region: Option<String>,
    every: i64,
    /// Energy per time.
    power: Expr,
}

shared_struct! {
    struct Memory as HeatMemory {
        drift: Vec3,
        /// By how much thermal velocities grow.
        by: f32,
    }
}

impl Heat {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let (every, power) =
            (args.integer("the interval", 1..=i64::MAX)?, args.value("the rate of heating")?);
        let region = args.keyword(&["region"])?.map(|_| args.text("a region")).transpose()?;
        Ok(move |group| Self { group, region, every, power })
    }
}

impl Fix for Heat {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        ensure!(step.census(self.group).count > 0.0, "its group has no atoms");
        step.source(wgsl!("dynamics/fixes/heat"));
        let mut memory = step.memory(Memory::zero());
        let energy = step.input(&(self.power.clone() * (self.every as f64 * step.clock.timestep)))?;
        let (due, sums, chosen) =
            (step.due(self.every), step.sums(5), step.selected(self.group, self.region.as_ref())?);
        let overdrawn = step.failure(
            error!("`fix heat` cannot scale its atoms' velocities: they have no thermal energy, or less than it would take")
                .help("lower its rate, or give it more atoms"),
        );
        step.on_atoms(Phase::EndOfStep, call!(heat_weigh(sums))).when(&chosen).when(&due);
        step.globally(Phase::EndOfStep, call!(heat_scale(&mut memory, energy, sums, overdrawn))).when(&due);
        step.on_atoms(Phase::EndOfStep, call!(heat_apply(memory))).when(&chosen).when(&due);
        Ok(())
    }

    /// The latest factor of the velocities.
    fn report(&self, state: &FixState, _: &System, _: &Cell) -> FixReport {
        let factor = 1.0 + state.memory().map_or(0.0, |memory: Memory| f64::from(memory.by));
        FixReport { scalar: Some(factor), scalar_is_intensive: true, ..FixReport::default() }
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some(super::HUGE_VALUE)
    }
}
