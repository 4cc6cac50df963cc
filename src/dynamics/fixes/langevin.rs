//! `fix langevin`.

use glam::Vec3;

use crate::dynamics::shared::{Detail, GpuThermometer};
use crate::dynamics::{Fix, Handle, Phase, Statics, StepBuilder, call, member};
use crate::error::Result;
use crate::expr::Expr;
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::FixReport;
use crate::script::Args;
use crate::state::FixState;
use crate::system::{Cell, Group, System, Thermometer};

#[derive(Clone, Debug)]
pub(crate) struct Langevin {
    group: Group,
    /// Only says which part of the velocity is thermal.
    thermometer: Thermometer,
    temperature: Expr,
    damping: f64,
    seed: u32,
    /// Whether to keep count of the energy exchanged.
    tally: bool,
    /// Whether the noise is made to sum to zero.
    zero: bool,
}

shared_struct! {
    struct Parameters as Langevin {
        thermometer: GpuThermometer,
        group: u32,
        seed: u32,
        /// 1 / the damping time.
        friction: f32,
        /// 1 / the atoms in the group.
        inverse_count: f32,
    }

    struct Memory as LangevinMemory {
        drift: Vec3,
        mean_noise: Vec3,
    }
}

/// The total runs half a step ahead, by the work in the report.
fn ever_taken(state: &FixState) -> f64 {
    state.report(0) - state.total(0)
}

impl Langevin {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Group) -> Self + use<>> {
        let (temperature, damping, seed) =
            (args.temperatures()?, args.positive("the damping time")?, args.seed()?);
        let (mut tally, mut zero) = (false, false);
        while let Some(keyword) = args.keyword(&["tally", "zero"])? {
            *(if keyword == "tally" { &mut tally } else { &mut zero }) = args.flag(keyword)?;
        }
        Ok(move |group| Self {
            group,
            thermometer: Thermometer::of(group),
            temperature,
            damping,
            seed,
            tally,
            zero,
        })
    }

    /// Adds the hooks that find the drift and the mean of the noise, as far as they are to be left out.
    fn find_means(
        &self,
        step: &mut StepBuilder<'_, '_>,
        fix: &Handle<Parameters>,
        wanted: &Handle<f32>,
    ) -> Handle<Memory> {
        let mut memory = step.memory(Memory::zero());
        let mut calls = vec![call!(langevin_forget(&mut memory))];
        if self.thermometer.without_drift {
            let heat = step.weighing(self.thermometer, member!(fix.thermometer), Detail::Trace);
            heat.gather(step, Phase::PostForce);
            calls.push(call!(langevin_keep_drift(&mut memory, heat)));
        }
        if self.zero {
            let sums = step.sums(3);
            step.on_atoms(Phase::PostForce, call!(langevin_weigh_noise(*fix, *wanted, sums)));
            calls.push(call!(langevin_keep_noise(*fix, &mut memory, sums)));
        }
        for call in calls {
            step.globally(Phase::PostForce, call);
        }
        memory.clone()
    }
}

impl Fix for Langevin {
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/langevin"));
        step.source(wgsl!("lib/random"));
        // The degrees of freedom are not used. Left in, they would make a run after a loss of atoms start with new noise.
        let mut thermometer = step.thermometer(self.thermometer);
        thermometer.freedom = 0.0;
        let parameters = Parameters {
            thermometer,
            group: self.group.0,
            seed: self.seed,
            friction: self.damping.recip() as f32,
            inverse_count: step.census(self.group).count.max(1.0).recip() as f32,
        };
        let fix = step.parameters(parameters);
        let wanted = match step.scope.names.survey(&self.temperature)?.per_atom {
            true => step.per_atom(&self.temperature)?,
            false => step.temperature(&self.temperature)?,
        };
        step.declare::<Memory>();
        let kept = match self.zero || self.thermometer.without_drift {
            true => self.find_means(step, &fix, &wanted),
            false => Handle::zero(),
        };
        step.on_atoms(Phase::PostForce, call!(langevin_push(fix, kept, wanted)));
        if self.tally {
            let (total, report) = (step.totals(1), step.reports(1));
            step.on_atoms(Phase::AfterForces, call!(langevin_work(fix, kept, wanted, total, report)));
        } else {
            step.state.notes.clear();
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

    fn in_statics(&self) -> Statics<'_> {
        Statics::Bath
    }

    fn thermometer(&mut self) -> Option<&mut Thermometer> {
        Some(&mut self.thermometer)
    }

    fn usual_mistake(&self) -> Option<&'static str> {
        Some(super::SHORT_DAMPING)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{Buffer, Gpu, Overrides, Shader};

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
