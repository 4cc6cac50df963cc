//! `fix heat` and `fix ehex`, which add or take kinetic energy at a set rate and leave the momentum alone.

use glam::Vec3;

use crate::dynamics::{Fix, Phase, Reporting, StepBuilder, call};
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::FixReport;
use crate::script::Args;
use crate::system::Group;

#[derive(Clone, Debug)]
pub(crate) struct Heat {
    group: Group,
    region: Option<String>,
    every: i64,
    /// Energy per time.
    power: Expr,
    /// Whether positions are corrected too, so that the total energy does not drift.
    is_enhanced: bool,
}

shared_struct! {
    struct Memory as HeatMemory {
        drift: Vec3,
        /// By how much thermal velocities grow.
        by: f32,
    }

    /// An atom's correction is `of_velocity` times its thermal velocity, and `of_acceleration` times its own beyond the mean.
    struct Correction as HeatCorrection {
        mean_acceleration: Vec3,
        of_velocity: f32,
        of_acceleration: f32,
    }
}

impl Heat {
    pub fn parse(args: &mut Args<'_>, mut is_enhanced: bool) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let (every, power) =
            (args.integer("the interval", 1..=i64::MAX)?, args.value("the rate of heating")?);
        let (mut region, keywords) = (None, &["region", "hex"][..1 + usize::from(is_enhanced)]);
        while let Some(keyword) = args.keyword(keywords)? {
            match keyword {
                "region" => region = Some(args.text("a region")?),
                _ => is_enhanced = false,
            }
        }
        Ok(move |group| Self { group, region, every, power, is_enhanced })
    }
}

impl Fix for Heat {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        ensure!(step.is_dynamic(self.group) || step.census(self.group).count > 0.0, "its group has no atoms");
        step.source(wgsl!("dynamics/fixes/heat"));
        let mut memory = step.memory(Memory::zero());
        let power = step.input(&(self.power.clone() * self.every as f64))?;
        let (due, sums, chosen) =
            (step.due(self.every), step.sums(5), step.selected(self.group, self.region.as_ref())?);
        let overdrawn = step.failure(
            error!("`fix {}` cannot scale its atoms' velocities: they have no thermal energy, or less than it would take", if self.is_enhanced { "ehex" } else { "heat" })
                .help("lower its rate, or give it more atoms"),
        );
        step.on_atoms(Phase::EndOfStep, call!(heat_weigh(sums))).when(&chosen).when(&due);
        let mut apply = call!(heat_apply(memory));
        if self.is_enhanced {
            let (mut correction, of_forces) = (step.memory(Correction::zero()), step.sums(4));
            step.on_atoms(Phase::EndOfStep, call!(heat_weigh_forces(of_forces))).when(&chosen).when(&due);
            step.globally(Phase::EndOfStep, call!(heat_correction(&mut correction, power, sums, of_forces)))
                .when(&due);
            apply = call!(heat_correct_and_apply(memory, correction));
        }
        step.globally(Phase::EndOfStep, call!(heat_scale(&mut memory, power, sums, overdrawn))).when(&due);
        step.on_atoms(Phase::EndOfStep, apply).when(&chosen).when(&due);
        Ok(())
    }

    /// The latest factor of the velocities.
    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        let factor = 1.0 + state.memory().map_or(0.0, |memory: Memory| f64::from(memory.by));
        FixReport { scalar: Some(factor), scalar_is_intensive: true, ..FixReport::default() }
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some(super::HUGE_VALUE)
    }
}
