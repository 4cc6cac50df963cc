//! `fix dt/reset`, which chooses each timestep so that no atom moves too far. The GPU then keeps the timestep and the time.

use glam::UVec2;

use crate::dynamics::shared::Tempo;
use crate::dynamics::{Argument, Definition, Fix, Phase, Reporting, StepBuilder, call};
use crate::error::{Result, ensure, error};
use crate::gpu::{Layout, shared_struct, wgsl};
use crate::measure::FixReport;
use crate::script::Args;
use crate::system::Group;

pub(crate) struct ResetTimestep {
    group: Group,
    every: i64,
    limits: Limits,
}

shared_struct! {
    struct Limits as TimestepLimits {
        shortest: f32,
        /// 0 for none.
        longest: f32,
        /// 1 / the furthest that an atom may move in a step, and 1 / the most energy that it may gain, or 0.
        per_distance: f32,
        per_energy: f32,
    }

    struct Memory as TimestepMemory {
        tempo: Tempo,
        /// The latest step on which the timestep has changed.
        changed: UVec2,
    }
}

fn words(bits: u64) -> UVec2 {
    UVec2::new(bits as u32, (bits >> 32) as u32)
}

fn bits(words: UVec2) -> u64 {
    u64::from(words.y) << 32 | u64::from(words.x)
}

impl Tempo {
    /// The timestep, and a step with the time at it.
    fn on_host(&self) -> (f64, (i64, f64)) {
        (self.timestep.into(), (bits(self.step) as i64, f64::from_bits(bits(self.time))))
    }
}

impl ResetTimestep {
    pub fn parse(args: &mut Args<'_>) -> Result<impl FnOnce(Definition<'_>) -> Result<Self> + use<>> {
        let every = args.integer("the interval", 1..=i32::MAX.into())?;
        let shortest = if args.take("NULL") { 0.0 } else { args.non_negative("the shortest timestep")? };
        let longest = if args.take("NULL") { 0.0 } else { args.positive("the longest timestep")? };
        ensure!(longest == 0.0 || shortest < longest, "the shortest timestep must be under the longest");
        let (distance, mut per_energy, mut in_lattice_units) =
            (args.positive("the furthest move")?, 0.0, true);
        while let Some(keyword) = args.keyword(&["emax", "units"])? {
            match keyword {
                "emax" => per_energy = args.positive("the largest change of energy")?.recip(),
                _ => in_lattice_units = args.in_lattice_units()?,
            }
        }
        Ok(move |at: Definition<'_>| {
            let per_distance = (distance * at.scale(in_lattice_units).x).recip();
            let [shortest, longest, per_distance, per_energy] =
                [shortest, longest, per_distance, per_energy].map(|value| value as f32);
            Ok(Self {
                group: at.group,
                every,
                limits: Limits { shortest, longest, per_distance, per_energy },
            })
        })
    }
}

impl Fix for ResetTimestep {
    fn sets_timestep(&self) -> bool {
        true
    }

    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        ensure!(step.plan.tempo.is_none(), "another fix sets the timestep too");
        [wgsl!("dynamics/fixes/timestep"), wgsl!("dynamics/state_values")]
            .into_iter()
            .for_each(|source| step.source(source));
        let (clock, earlier) = (step.clock, step.recalled::<Memory>());
        if earlier.is_none_or(|memory| memory.tempo.on_host() != (clock.timestep, clock.epoch)) {
            let now = words(clock.span[0] as u64);
            let tempo = Tempo {
                step: now,
                time: words(clock.time(clock.span[0]).to_bits()),
                timestep: clock.timestep as f32,
            };
            step.remember(Memory { tempo, changed: earlier.map_or(now, |memory| memory.changed) });
        }
        let (mut memory, limits, rates) =
            (step.memory(Memory::zero()), step.parameters(self.limits), step.maxima(1));
        step.plan.tempo = Some(memory.code().text + ".tempo");
        let [low, high] = [0, 32].map(|shift| step.count(move |tick| (tick.step >> shift) as u32));
        // A new run is set up anew, whatever the last step did.
        step.count(|tick| (tick.step == tick.clock.ramp[0]).into());
        let (every, acts) = (self.every, !step.occasion.only_measures);
        let due = step.flag(move |tick| acts && (tick.step % every == 0 || tick.step == tick.clock.ramp[0]));
        let (members, at_rest) = (
            step.selected(self.group, None)?,
            step.failure(error!("`fix dt/reset` has no longest timestep, and none of its atoms moves")),
        );
        step.on_atoms(Phase::EndOfStep, call!(weigh_timestep(limits, rates)))
            .when(&members)
            .when(&due)
            .also_at_set_up();
        step.globally(
            Phase::EndOfStep,
            call!(reset_timestep(limits, &mut memory, rates, low, high, at_rest)),
        )
        .when(&due)
        .also_at_set_up();
        Ok(())
    }

    fn report(&self, Reporting { state, step, .. }: Reporting<'_>) -> FixReport {
        let memory = state.memory::<Memory>();
        let (scalar, tempo) = (
            memory.map_or(step as f64, |memory| bits(memory.changed) as f64),
            memory.map(|memory| memory.tempo.on_host()),
        );
        FixReport { scalar: Some(scalar), scalar_is_intensive: true, tempo, ..FixReport::default() }
    }
}
