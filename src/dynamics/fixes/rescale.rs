//! `fix temp/berendsen`, `temp/rescale` and `temp/csvr`, which scale velocities at the end of a step.

use glam::{UVec2, Vec3};

use crate::dynamics::shared::{Detail, GpuThermometer};
use crate::dynamics::{Argument, Fix, Handle, Phase, Reporting, StepBuilder, call, member};
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::FixReport;
use crate::script::Args;
use crate::state::wide_value;
use crate::system::{Group, SplitMix, Thermometer};

#[derive(Clone, Copy, Debug)]
enum Rule {
    Berendsen {
        damping: f64,
    },
    /// At an interval, if the temperature is outside a window, a fraction of the way.
    Window {
        every: i64,
        window: f64,
        fraction: f64,
    },
    Stochastic {
        damping: f64,
        seed: u32,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Rescale {
    group: Group,
    thermometer: Thermometer,
    temperature: Expr,
    rule: Rule,
}

shared_struct! {
    struct Parameters as Rescale {
        thermometer: GpuThermometer,
        group: u32,
        /// The share of the way to the target that one scaling goes, or that over the timestep.
        share: f32,
        /// How far from the target the temperature may be without any.
        window: f32,
    }

    struct Memory as RescaleMemory {
        drift: Vec3,
        /// By how much velocities grow in this step.
        by: f32,
        /// The energy taken from the atoms, as a fixed-point number.
        taken: UVec2,
    }
}

impl Rescale {
    fn following(temperature: Expr, rule: Rule) -> Result<impl FnOnce(Group) -> Self> {
        Ok(move |group| Self { group, thermometer: Thermometer::of(group), temperature, rule })
    }

    pub fn parse_berendsen(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        Self::following(args.temperatures()?, Rule::Berendsen { damping: args.positive("the damping time")? })
    }

    pub fn parse_csvr(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let (temperature, damping) = (args.temperatures()?, args.positive("the damping time")?);
        Self::following(temperature, Rule::Stochastic { damping, seed: args.seed()? })
    }

    pub fn parse_rescale(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let (every, temperature) = (args.integer("the interval", 1..=i64::MAX)?, args.temperatures()?);
        let (window, fraction) = (args.non_negative("the window")?, args.fraction("the fraction")?);
        Self::following(temperature, Rule::Window { every, window, fraction })
    }
}

impl Fix for Rescale {
    fn has_target_temperature(&self) -> bool {
        true
    }

    fn set_target_temperature(&mut self, temperature: f64) {
        self.temperature = Expr::Number(temperature);
    }

    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/rescale"));
        let thermometer = step.thermometer(&self.thermometer);
        let (every, share, window) = match self.rule {
            Rule::Berendsen { damping } | Rule::Stochastic { damping, .. } => (1, damping.recip(), -1.0),
            Rule::Window { every, window, fraction } => (every, fraction, window),
        };
        let [excess, first] = match self.rule {
            Rule::Stochastic { seed, .. } => {
                ensure!(
                    !self.thermometer.counts_at_each_step(step.system),
                    "its noise needs a temperature with a known number of atoms, so not one of a region or a dynamic group"
                );
                let freedom = f64::from(thermometer.freedom).max(1.0);
                step.values(move |tick| {
                    let mut random = SplitMix::new(seed.into(), tick.steps_taken);
                    let first = random.gaussian();
                    Ok([(first * first + random.chi_squared(freedom - 1.0)) / freedom - 1.0, first])
                })
            }
            Rule::Berendsen { .. } | Rule::Window { .. } => [Handle::zero(), Handle::zero()],
        };
        let (group, share, window) = (self.group.0, share as f32, window as f32);
        let (fix, mut memory) =
            (step.parameters(Parameters { thermometer, group, share, window }), step.memory(Memory::zero()));
        let (wanted, due) = (step.temperature(&self.temperature)?, step.due(every));
        let too_cold = step.failure(
            error!("a thermostat cannot scale velocities that are all zero")
                .help("give the atoms some with `velocity`"),
        );
        let share = match self.rule {
            Rule::Berendsen { .. } => call!(share_of_time(fix, false)),
            Rule::Stochastic { .. } => call!(share_of_time(fix, true)),
            Rule::Window { .. } => member!(fix.share).code(),
        };
        let mut heat = step.weighing(&self.thermometer, member!(fix.thermometer), Detail::Trace)?;
        heat.gather(step, Phase::EndOfStep, |hook| hook.when(&due));
        step.globally(
            Phase::EndOfStep,
            call!(choose_scale(fix, &mut memory, heat, due, share, wanted, excess, first, too_cold)),
        );
        step.on_atoms(
            Phase::EndOfStep,
            call!(rescale_velocity(fix, member!(memory.by), heat.bias(&member!(memory.drift)))),
        );
        Ok(())
    }

    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
        let taken = state.memory().map_or(0.0, |Memory { taken, .. }| wide_value(taken));
        FixReport { scalar: Some(taken), coupling: taken, ..FixReport::default() }
    }

    fn thermometer(&mut self) -> Option<&mut Thermometer> {
        Some(&mut self.thermometer)
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        (!matches!(self.rule, Rule::Window { .. })).then_some(super::SHORT_DAMPING)
    }
}
