//! `fix langevin`.

use glam::Vec3;

use crate::dynamics::shared::{Detail, GpuHeat, GpuThermometer};
use crate::dynamics::{
    Argument, Definition, Fix, Handle, Phase, Reporting, Statics, StepBuilder, call, member,
};
use crate::error::Result;
use crate::expr::Expr;
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::FixReport;
use crate::script::Args;
use crate::state::FixState;
use crate::system::{Bias, Group, Thermometer};

#[derive(Clone, Debug)]
pub(crate) struct Langevin {
    group: Group,
    /// Only says which part of the velocity is thermal.
    thermometer: Thermometer,
    temperature: Expr,
    damping: f64,
    /// Atom types, counted from 0, with what their damping time is multiplied by.
    scales: Vec<(u32, f64)>,
    seed: u32,
    /// Whether to keep count of the energy exchanged.
    tally: bool,
    /// Whether the noise is made to sum to zero.
    zero: bool,
}

shared_struct! {
    struct Parameters as Langevin {
        thermometer: GpuThermometer,
        seed: u32,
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
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let (temperature, damping, seed) =
            (args.temperatures()?, args.positive("the damping time")?, args.seed()?);
        let (mut tally, mut zero, mut scales) = (false, false, Vec::new());
        while let Some(keyword) = args.keyword(&["tally", "zero", "scale"])? {
            match keyword {
                "tally" => tally = args.flag(keyword)?,
                "zero" => zero = args.flag(keyword)?,
                _ => scales.push((args.kind()?, args.positive("the ratio")?)),
            }
        }
        Ok(move |at @ Definition { group, .. }: Definition<'_>| {
            let scales =
                scales.into_iter().map(|(kind, ratio)| Ok((at.kind(kind)?, ratio))).collect::<Result<_>>()?;
            Ok(Self {
                group,
                thermometer: Thermometer::of(group),
                temperature,
                damping,
                scales,
                seed,
                tally,
                zero,
            })
        })
    }
}

impl Fix for Langevin {
    fn has_target_temperature(&self) -> bool {
        true
    }

    fn set_target_temperature(&mut self, temperature: f64) {
        self.temperature = Expr::Number(temperature);
    }

    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        step.source(wgsl!("dynamics/fixes/langevin"));
        step.source(wgsl!("lib/random"));
        // The degrees of freedom are not used. Left in, they would make a run after a loss of atoms start with new noise.
        let thermometer = GpuThermometer { freedom: 0.0, ..step.thermometer(&self.thermometer) };
        let (fix, members) =
            (step.parameters(Parameters { thermometer, seed: self.seed }), step.selected(self.group, None)?);
        let wanted = match step.scope.names.survey(&self.temperature)?.per_atom {
            true => step.per_atom(&self.temperature)?,
            false => step.temperature(&self.temperature)?,
        };
        let frictions: Vec<_> =
            self.scales.iter().map(|&(kind, ratio)| (kind, (self.damping * ratio).recip())).collect();
        let friction = step.by_type(self.damping.recip(), &frictions);
        let mut memory =
            (self.zero || self.thermometer.bias == Bias::Drift).then(|| step.memory(Memory::zero()));
        let mut heat = step.weighing(&self.thermometer, member!(fix.thermometer), Detail::Trace)?;
        let is_warmed =
            if let Bias::Region(_) = self.thermometer.bias { heat.sees.code() } else { true.code() };
        let noise = call!(langevin_noise(fix, friction, wanted, is_warmed));
        let noise_sums = self.zero.then(|| step.sums(4));
        if let Some(sums) = noise_sums {
            step.on_atoms(Phase::PostForce, call!(langevin_weigh_noise(noise, sums))).when(&members);
        }
        if heat.bias_needs_sums() {
            heat.gather(step, Phase::PostForce, |hook| hook);
        }
        if let Some(memory) = &mut memory {
            let of_noise =
                noise_sums.map_or(Handle::<Vec3>::zero().code(), |sums| call!(langevin_mean_noise(sums)));
            let of_heat = if heat.bias_needs_sums() { heat.code() } else { Handle::<GpuHeat>::zero().code() };
            step.globally(Phase::PostForce, call!(langevin_keep(&mut *memory, of_heat, of_noise)));
        }
        let [drift, mean_noise] = memory.map_or([Handle::zero(), Handle::zero()], |memory| {
            [member!(memory.drift), member!(memory.mean_noise)]
        });
        let force = call!(langevin_force(fix, friction, noise, mean_noise, heat.bias(&drift)));
        step.on_atoms(Phase::PostForce, call!(langevin_push(force))).when(&members);
        if self.tally {
            let (total, report) = (step.totals(1), step.reports(1));
            step.on_atoms(Phase::AfterForces, call!(langevin_work(force, total, report))).when(&members);
        } else {
            step.state.notes.clear();
        }
        Ok(())
    }

    /// Its note is the energy that it had taken before the run.
    fn report(&self, Reporting { state, .. }: Reporting<'_>) -> FixReport {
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
