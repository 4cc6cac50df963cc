//! `fix temp/berendsen`, `temp/rescale` and `temp/csvr`, which scale velocities at the end of a step.

use bytemuck::{Pod, Zeroable};

use crate::dynamics::Fix;
use crate::dynamics::joining::{Joining, Phase};
use crate::dynamics::shared::{Detail, GpuThermometer};
use crate::error::Result;
use crate::expr::Expr;
use crate::gpu::wgsl;
use crate::measure::FixReport;
use crate::state::{FixState, wide_value};
use crate::system::{Cell, Group, SplitMix, System, Thermometer};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Rule {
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
    pub group: Group,
    pub thermometer: Thermometer,
    pub temperature: Expr,
    pub rule: Rule,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    thermometer: GpuThermometer,
    group: u32,
    share: f32,
    window: [f32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Memory {
    drift: [f32; 3],
    by: f32,
    taken: [u32; 4],
}

impl Fix for Rescale {
    fn join(&self, step: &mut Joining<'_, '_>) -> Result<()> {
        step.sources([
            wgsl!("dynamics/fixes/rescale"),
            wgsl!("dynamics/fixes/rescale_atoms"),
            wgsl!("dynamics/fixes/rescale_global"),
        ]);
        let (timestep, thermometer) = (step.clock.timestep, step.thermometer(self.thermometer));
        let (every, share, window) = match self.rule {
            Rule::Berendsen { damping } => (1, timestep / damping, -1.0),
            Rule::Window { every, window, fraction } => (every, fraction, window),
            Rule::Stochastic { damping, .. } => (1, -(-timestep / damping).exp_m1(), -1.0),
        };
        let mut noise = "0.0, 0.0".to_owned();
        if let Rule::Stochastic { seed, .. } = self.rule {
            let freedom = f64::from(thermometer.freedom).max(1.0);
            let index = step.tabulate(2, false, move |moment, words| {
                let mut random = SplitMix::new(seed.into(), moment.steps_taken);
                let first = random.gaussian();
                let excess = (first * first + random.chi_squared(freedom - 1.0)) / freedom - 1.0;
                words.extend([excess, first].map(|value| (value as f32).to_bits()));
                Ok(())
            });
            noise = format!("tick_value({index}u), tick_value({}u)", index + 1);
        }
        let fix = step.parameters(
            "Rescale",
            Parameters {
                thermometer,
                group: self.group.0,
                share: share as f32,
                window: [window as f32, 0.0],
            },
        );
        let kept = step.memory("RescaleMemory", Memory::zeroed());
        let (wanted, due) = (step.temperature(&self.temperature, false)?, step.due(every, false));
        let (heat, _) = step.weigh(Phase::EndOfStep, (&fix, self.thermometer), Detail::Trace, &due);
        step.globally(
            Phase::EndOfStep,
            format!("choose_scale({fix}, &memory, {heat}, {due}, {wanted}, {noise});"),
        )
        .with_sums();
        step.on_atoms(Phase::EndOfStep, format!("rescale_velocity({fix}, {kept});"));
        Ok(())
    }

    fn report(&self, state: &FixState, _: &System, _: &Cell) -> FixReport {
        let taken =
            state.memory().map_or(0.0, |Memory { taken: [low, high, ..], .. }| wide_value([low, high]));
        FixReport { scalar: Some(taken), coupling: taken, ..FixReport::default() }
    }

    fn groups(&self) -> u32 {
        self.group.0 | self.thermometer.group.0
    }

    fn rescales(&self) -> bool {
        true
    }

    fn thermometer(&mut self) -> Option<&mut Thermometer> {
        Some(&mut self.thermometer)
    }
}

#[cfg(test)]
#[test]
fn structs_match_the_shader() {
    let shader = crate::dynamics::shared::structs_with(wgsl!("dynamics/fixes/rescale"));
    crate::gpu::assert_layout!(shader, "Rescale", Parameters { thermometer, group, share, window });
    crate::gpu::assert_layout!(shader, "RescaleMemory", Memory { drift, by, taken });
}
