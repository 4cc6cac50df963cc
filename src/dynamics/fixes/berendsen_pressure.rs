//! `fix press/berendsen`.

use bytemuck::{Pod, Zeroable};

use crate::dynamics::joining::{Joining, Phase};
use crate::dynamics::shared::{Detail, GpuTarget, GpuThermometer};
use crate::dynamics::{Fix, PressureTarget};
use crate::error::{Result, ensure};
use crate::gpu::wgsl;
use crate::system::Thermometer;

#[derive(Clone, Debug)]
pub(crate) struct BerendsenPressure {
    pub thermometer: Thermometer,
    pub pressure: PressureTarget,
    pub modulus: f64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    thermometer: GpuThermometer,
    aim: GpuTarget,
    rate: [f32; 4],
}

impl Fix for BerendsenPressure {
    fn join(&self, step: &mut Joining<'_, '_>) -> Result<()> {
        let PressureTarget { controlled, damping, .. } = self.pressure;
        ensure!(!step.system.cell.triclinic, "`press/berendsen` needs an orthogonal box");
        self.pressure.check_cell(&step.system.cell)?;
        step.sources([
            wgsl!("dynamics/fixes/berendsen_pressure"),
            "",
            wgsl!("dynamics/fixes/berendsen_pressure_global"),
        ]);
        step.need_virial(Detail::Diagonal);
        let rate = [0, 1, 2, 3].map(|axis| {
            if controlled[axis] { (step.clock.timestep / (damping[axis] * self.modulus)) as f32 } else { 0.0 }
        });
        let parameters = Parameters {
            thermometer: step.thermometer(self.thermometer),
            aim: self.pressure.for_gpu(),
            rate,
        };
        let fix = step.parameters("BerendsenPressure", parameters);
        let ramps = self.pressure.ramps();
        let ramp = step
            .value(false, move |moment| Ok(if ramps { moment.clock.ramp_share(moment.step) } else { 0.0 }));
        let (heat, _) = step.weigh(Phase::EndOfStep, (&fix, self.thermometer), Detail::Diagonal, "true");
        step.globally(Phase::EndOfStep, format!("berendsen_dilate({fix}, {heat}, {ramp});"))
            .with_sums()
            .with_cell();
        Ok(())
    }

    fn groups(&self) -> u32 {
        self.thermometer.group.0
    }

    fn ends_steps(&self) -> bool {
        true
    }

    fn changes_cell(&self) -> [bool; 6] {
        self.pressure.controlled
    }

    fn thermometer(&mut self) -> Option<&mut Thermometer> {
        Some(&mut self.thermometer)
    }
}

#[cfg(test)]
#[test]
fn struct_matches_the_shader() {
    let shader = crate::dynamics::shared::structs_with(wgsl!("dynamics/fixes/berendsen_pressure"));
    crate::gpu::assert_layout!(shader, "BerendsenPressure", Parameters { thermometer, aim, rate });
}
