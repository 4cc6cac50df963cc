//! `fix press/berendsen`.

use glam::Vec3;

use crate::dynamics::shared::{Detail, GpuTarget, GpuThermometer};
use crate::dynamics::{Fix, Phase, PressureTarget, StepBuilder, call, member};
use crate::error::{Result, ensure};
use crate::gpu::{shared_struct, wgsl};
use crate::system::Thermometer;

#[derive(Clone, Debug)]
pub(crate) struct BerendsenPressure {
    pub thermometer: Thermometer,
    pub pressure: PressureTarget,
    pub modulus: f64,
}

shared_struct! {
    struct Parameters as BerendsenPressure {
        thermometer: GpuThermometer,
        aim: GpuTarget,
        /// 1 / the damping time and the modulus.
        rate: Vec3,
    }
}

impl Fix for BerendsenPressure {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        let PressureTarget { controlled, damping, .. } = self.pressure;
        ensure!(!step.system.cell.triclinic, "`press/berendsen` needs an orthogonal box");
        self.pressure.check_cell(&step.system.cell)?;
        step.source(wgsl!("dynamics/fixes/berendsen_pressure"));
        step.need_virial(Detail::Diagonal);
        let rate = [0, 1, 2]
            .map(|axis| if controlled[axis] { (damping[axis] * self.modulus).recip() as f32 } else { 0.0 });
        let parameters = Parameters {
            thermometer: step.thermometer(&self.thermometer),
            aim: self.pressure.for_gpu(),
            rate: rate.into(),
        };
        let fix = step.parameters(parameters);
        let ramps = self.pressure.ramps();
        let ramp = step.value(move |tick| Ok(if ramps { tick.clock.ramp_share(tick.step) } else { 0.0 }));
        let mut heat = step.weighing(&self.thermometer, member!(fix.thermometer), Detail::Diagonal)?;
        heat.gather(step, Phase::EndOfStep, |hook| hook);
        step.globally(Phase::EndOfStep, call!(berendsen_dilate(fix, heat, ramp)));
        if let Some(name) = &self.pressure.dilated {
            step.keep_in_place(Phase::EndOfStep, Some(step.system.groups.find(name)?), |hook| hook);
        }
        Ok(())
    }

    fn changes_cell(&self) -> [bool; 6] {
        self.pressure.controlled
    }

    fn thermometer(&mut self) -> Option<&mut Thermometer> {
        Some(&mut self.thermometer)
    }

    fn pressure(&mut self) -> Option<&mut PressureTarget> {
        Some(&mut self.pressure)
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some(super::SHORT_DAMPING)
    }
}
