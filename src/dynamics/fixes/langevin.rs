//! `fix langevin`.

use bytemuck::{Pod, Zeroable};

use crate::dynamics::Fix;
use crate::dynamics::joining::{Joining, Phase};
use crate::dynamics::shared::{Detail, GpuThermometer};
use crate::error::Result;
use crate::expr::Expr;
use crate::gpu::wgsl;
use crate::measure::{FixReport, Lowering};
use crate::state::FixState;
use crate::system::{Cell, Group, System, Thermometer};

#[derive(Clone, Debug)]
pub(crate) struct Langevin {
    pub group: Group,
    /// Only says which part of the velocity is thermal.
    pub thermometer: Thermometer,
    pub temperature: Expr,
    pub damping: f64,
    pub seed: u32,
    /// Whether to keep count of the energy exchanged.
    pub tally: bool,
    /// Whether the noise is made to sum to zero.
    pub zero: bool,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    thermometer: GpuThermometer,
    group: u32,
    seed: u32,
    friction: f32,
    inverse_count: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Memory {
    drift: [f32; 4],
    mean_noise: [f32; 4],
}

/// The total runs half a step ahead, by the work in the report.
fn ever_taken(state: &FixState) -> f64 {
    state.report(0) - state.total(0)
}

impl Fix for Langevin {
    fn join(&self, step: &mut Joining<'_, '_>) -> Result<()> {
        step.sources([wgsl!("dynamics/fixes/langevin"), wgsl!("dynamics/fixes/langevin_atoms"), ""]);
        step.sources(["", wgsl!("lib/random"), ""]);
        let parameters = Parameters {
            thermometer: step.thermometer(self.thermometer),
            group: self.group.0,
            seed: self.seed,
            friction: self.damping.recip() as f32,
            inverse_count: step.census(self.group).0.max(1.0).recip() as f32,
        };
        let fix = step.parameters("Langevin", parameters);
        // Without a use for its memory, what a checkpoint's fix left there must not count.
        let remembers = self.zero || self.thermometer.without_drift;
        let kept = if remembers {
            step.memory("LangevinMemory", Memory::zeroed())
        } else {
            "LangevinMemory()".into()
        };
        let per_atom = step.scope.names.survey(&self.temperature)?.per_atom;
        let wanted = if per_atom {
            step.lower(&self.temperature)?
        } else {
            step.temperature(&self.temperature, true)?
        };

        let (mut drift, mut mean_noise) = ("vec3(0.0)".to_owned(), "vec3(0.0)".to_owned());
        if self.thermometer.without_drift {
            drift =
                step.weigh(Phase::PostForce, (&fix, self.thermometer), Detail::Trace, "true").0 + ".drift";
        }
        if self.zero {
            let sums = step.sums(3);
            step.on_atoms(Phase::PostForce, format!("langevin_weigh_noise({fix}, {wanted}, {sums});"))
                .with_sums();
            mean_noise = format!("sum3({sums}) * {fix}.inverse_count");
        }
        if remembers {
            step.globally(Phase::PostForce, format!("memory = LangevinMemory({drift}, {mean_noise});"))
                .with_sums();
        }
        step.on_atoms(Phase::PostForce, format!("langevin_push({fix}, {kept}, {wanted});")).cell = per_atom;
        if !self.tally {
            step.state.notes.clear();
        } else {
            let (total, report) = (step.totals(1), step.reports(1));
            step.on_atoms(
                Phase::AfterForces,
                format!("langevin_work({fix}, {kept}, {wanted}, {total}, {report});"),
            )
            .with_sums()
            .cell = per_atom;
        }
        Ok(())
    }

    /// Its note is the energy that it had taken before the run.
    fn report(&self, state: &FixState, _: &System, _: &Cell) -> FixReport {
        let taken = ever_taken(state) - state.notes.first().unwrap_or(&0.0);
        FixReport { scalar: Some(taken), coupling: taken, ..FixReport::default() }
    }

    fn tally_start(&self, state: &FixState) -> Option<Vec<f64>> {
        Some(vec![ever_taken(state)])
    }

    fn forget_forces(&self, state: &mut FixState) {
        if let ([total], [ahead]) = (&mut state.totals[..], &mut state.reports[..]) {
            *total -= std::mem::take(ahead);
        }
    }

    fn groups(&self) -> u32 {
        self.group.0 | self.thermometer.group.0
    }

    fn thermometer(&mut self) -> Option<&mut Thermometer> {
        Some(&mut self.thermometer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{Buffer, Gpu, Overrides, Shader, assert_layout};

    #[test]
    fn structs_match_the_shader() {
        let shader = crate::dynamics::shared::structs_with(wgsl!("dynamics/fixes/langevin"));
        assert_layout!(shader, "Langevin", Parameters { thermometer, group, seed, friction, inverse_count });
        assert_layout!(shader, "LangevinMemory", Memory { drift, mean_noise });
    }

    /// Random123's known answers for threefry4x32 with 20 rounds.
    #[test]
    fn the_generator_gives_the_published_bits() {
        let entry = "var<storage, read_write> words: array<vec4<u32>>;
            @compute @workgroup_size(2) fn draw(@builtin(local_invocation_index) i: u32) { words[i] = threefry(words[i], words[i]); }";
        let gpu = Gpu::for_tests();
        let words = Buffer::from_slice(&gpu, "words", &[[0; 4], [u32::MAX; 4]]).unwrap();
        let kernel = gpu
            .kernel(&Shader::new("draw", wgsl!("lib/random")).with(entry), "draw", &Overrides::new())
            .unwrap();
        let mut recorder = gpu.recorder();
        recorder.dispatch(&kernel.bind(&gpu, &[("words", words.binding())], 1).unwrap());
        recorder.submit().unwrap();
        let expected = [
            [0x9c6c_a96a, 0xe17e_ae66, 0xfc10_ecd4, 0x5256_a7d8],
            [0x2a88_1696, 0x5701_2287, 0xf6c7_446e, 0xa16a_6732],
        ];
        assert_eq!(pollster::block_on(words.read(&gpu)).unwrap(), expected);
    }
}
