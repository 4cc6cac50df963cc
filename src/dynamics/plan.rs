//! All that the fixes of a run have asked of the step.

use std::collections::BTreeSet;
use std::ops::Range;

use super::events::Event;
use super::handle::Code;
use super::hook::{Hook, Phase};
use super::shared::{Detail, Latest};
use super::stages::Stages;
use super::step_builder::{Occasion, StepBuilder};
use super::{FixEntry, Job, Statics};
use crate::error::{Error, Result, ensure};
use crate::gpu::{Assembly, Dispatch, Layout, Outline};
use crate::measure::{Clock, Needs, Sample, Scope};
use crate::state::{
    FixWords, MAX_FIX_VALUES, MAX_FIX_WORDS, MAX_TALLIES, MOST_MAXIMA, TALLY_WORDS, action, exact_tally,
    reason, tally_words,
};
use crate::system::{Group, PARAMETERS};

/// What the host knows of a tick as it works out the tick's values.
pub(crate) struct TickContext<'a> {
    /// The step whose forces the tick computes and which it finishes.
    pub step: i64,
    /// The step that it starts, or else the same.
    pub next_step: i64,
    pub steps_taken: u64,
    /// What thermostats are to aim for in place of their own targets.
    pub imposed_temperature: Option<f64>,
    pub clock: Clock,
    pub scope: Scope<'a>,
}

type Tabulator = Box<dyn Fn(&TickContext<'_>, &mut Vec<u32>) -> Result<()> + Send>;

/// Some words that the host works out for each tick.
pub(super) struct Input {
    pub words: usize,
    /// Whether a run must compute its first forces anew if they differ from those of the last run's end.
    pub affects_forces: bool,
    pub tabulate: Tabulator,
}

type MakeKernels = Box<dyn Fn(Assembly<'_>, usize) -> crate::gpu::Result<Vec<Dispatch>> + Send>;

/// Kernels of a fix's own, which run at the end of some steps.
pub(super) struct FixKernels {
    pub entries: &'static [&'static str],
    pub fix: usize,
    /// WGSL for the fix's memory, if it has any.
    pub memory: Option<String>,
    pub every: i64,
    pub kernels: MakeKernels,
}

/// Where a fix's state is among the words on the GPU, and its WGSL files.
#[derive(Default)]
pub(super) struct FixSlots {
    /// Whether the fix has not joined, and its state is to be left alone.
    pub is_absent: bool,
    pub sources: Vec<&'static str>,
    /// Each of its structs of memory in turn.
    pub memory: Vec<Range<usize>>,
    pub reports: Range<usize>,
    pub totals: Range<usize>,
}

/// How many sums over atoms there are of each kind, in the order in which they are stored.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tallies {
    /// Those that global hooks read. The first seven are the potential's energy and virial.
    pub consumed: usize,
    pub reports: usize,
    pub totals: usize,
}

impl Tallies {
    pub fn count(self) -> usize {
        self.consumed + self.reports + self.totals
    }
}

#[derive(Default)]
pub(super) struct Plan {
    /// The fixes' WGSL files, and the declarations of their structs.
    pub sources: Outline,
    pub declarations: Vec<String>,
    pub hooks: Vec<Hook>,
    /// The members of `struct Fixes` after the first, and the words of all, with the memory left zero.
    pub members: String,
    pub structs: Vec<u32>,
    /// How many of those members are rows of regions.
    pub region_rows: usize,
    pub tallies: Tallies,
    pub maxima: usize,
    pub inputs: Vec<Input>,
    /// How many of the first inputs are factors of the force field's terms.
    factors: usize,
    pub fix_kernels: Vec<FixKernels>,
    pub events: Vec<Event>,
    /// By the bits from [`reason::FIRST_OF_FIXES`] up.
    /// Each with whether it is the end of a sentence about an atom.
    pub failures: Vec<(Error, bool)>,
    pub tables: Vec<glam::Vec4>,
    /// The WGSL for the `Flow` of a box that is deformed, and the bit of the group whose velocities follow that.
    pub flow: Option<String>,
    pub flow_followers: u32,
    /// The WGSL for the `Tempo` of a fix that sets the timestep.
    pub tempo: Option<String>,
    pub is_flat: bool,
    pub slots: Vec<FixSlots>,
    /// How much of the virial the step sums.
    pub virial: Option<Detail>,
    /// Whether it sums the potential energy, and whether any fix adds to that.
    pub sums_energy: bool,
    pub has_energy_of_fixes: bool,
    pub has_virial_of_fixes: bool,
    /// Which of the cell's six parameters fixes change, and whether any.
    pub changed_parameters: [bool; 6],
    pub cell_changes: bool,
    pub follows_atoms: bool,
    pub has_thermostat: bool,
    pub flip_limit: Option<f32>,
    /// What the host must see at each step to work out the inputs.
    pub lockstep: Option<Needs>,
    /// The id of the first fix that has asked for that.
    pub lockstep_cause: Option<String>,
    /// A hash of what the forces depend on besides hooks, parameters and values.
    extra: u32,
    /// Whether a fix has no state yet.
    pub fresh: bool,
    pub stages: Stages,
}

impl Plan {
    /// Has the job's fixes join. [`Self::schedule`] must follow.
    pub fn new(job: &mut Job<'_>, occasion: Occasion) -> Result<Self> {
        let tallies = Tallies { consumed: 7, ..Tallies::default() };
        let mut plan = Self { structs: vec![0; Latest::WORDS], tallies, ..Self::default() };
        plan.add_factors(job)?;
        let joins = |entry: &FixEntry| {
            !occasion.minimizes || matches!(entry.fix.in_statics(), Statics::Applied(_) | Statics::Steers)
        };
        for (parameter, name) in PARAMETERS.iter().enumerate() {
            let changing =
                job.fixes.iter().filter(|entry| joins(entry) && entry.fix.changes_cell()[parameter]);
            let ids: Vec<_> = changing.map(|entry| entry.id.as_str()).collect();
            ensure!(ids.len() <= 1, "fixes {} both change the box's {name}", ids.join(" and "));
            plan.changed_parameters[parameter] = !ids.is_empty();
            plan.cell_changes |= !ids.is_empty();
        }
        plan.has_energy_of_fixes = job.fixes.iter().any(|entry| entry.counts_energy);
        plan.has_virial_of_fixes = job.fixes.iter().any(|entry| joins(entry) && entry.counts_virial);
        (plan.follows_atoms, plan.is_flat) = (job.system.cell.follows_atoms(), job.system.cell.is_flat);
        let mut groups = job.fixes.iter().fold(0, |groups, entry| groups | entry.groups());
        for exclusion in &job.system.exclusions {
            plan.hash_in(format!("{exclusion:?}").as_bytes());
            groups |= exclusion.groups();
        }
        ensure!(
            job.system.exclusions.iter().all(|exclusion| exclusion.groups() & job.system.dynamic_groups == 0),
            "`neigh_modify exclude` cannot take a dynamic group"
        );
        groups &= !Group::ALL.0 & !job.system.dynamic_groups;
        if groups != 0 {
            let masks: Vec<_> = job.system.atoms.iter().map(|atom| atom.groups & groups).collect();
            plan.hash_in(bytemuck::cast_slice(&masks));
        }
        let sample = Sample::empty(job.system, job.clock.span[0]);
        let scope = job.scope.at(job.system, &sample, job.clock);
        for entry in job.fixes.iter_mut() {
            if !joins(entry) {
                plan.slots.push(FixSlots { is_absent: true, ..FixSlots::default() });
                continue;
            }
            plan.add(entry, scope, occasion)
                .map_err(|error| error.prefixed(&format!("fix {}: ", entry.id)))?;
        }
        let fits = plan.structs.len() <= MAX_FIX_WORDS
            && plan.tallies.count() <= MAX_TALLIES
            && plan.maxima <= MOST_MAXIMA
            && plan.tables.len() <= crate::state::MAX_TABLE_ROWS
            && plan.inputs.iter().map(|input| input.words).sum::<usize>() <= MAX_FIX_VALUES
            && plan.failures.len() <= (u32::BITS - reason::FIRST_OF_FIXES.ilog2()) as usize;
        ensure!(fits, "the fixes need more room than the step has: use fewer at a time, or simpler formulas");
        Ok(plan)
    }

    /// Makes the variable factors of the force field's terms the first words of each tick, for `wgsl/potential/deposit.wgsl`.
    fn add_factors(&mut self, job: &Job<'_>) -> Result<()> {
        for formula in job.field.terms.iter().filter_map(|term| term.formula.clone()) {
            job.scope.names.check_factor(&formula)?;
            let tabulate = move |tick: &TickContext<'_>, words: &mut Vec<u32>| {
                let system = tick.scope.view()?.system;
                let factor =
                    tick.scope.at(system, &Sample::empty(system, tick.step), tick.clock).number(&formula)?;
                words.push((factor as f32).to_bits() ^ 1f32.to_bits());
                Ok(())
            };
            self.inputs.push(Input { words: 1, affects_forces: true, tabulate: Box::new(tabulate) });
        }
        self.factors = self.inputs.len();
        Ok(())
    }

    /// Has a fix join, and works out what its hooks do.
    fn add(&mut self, entry: &mut FixEntry, scope: Scope<'_>, occasion: Occasion) -> Result<()> {
        let (first_hook, first_input) = (self.hooks.len(), self.inputs.len());
        let mut step = StepBuilder::new(self, &mut entry.state, entry.column, scope, occasion)?;
        step.counts_virial = entry.counts_virial;
        entry.fix.join(&mut step)?;
        step.finish();
        self.lockstep_cause = self.lockstep_cause.take().or(self.lockstep.map(|_| entry.id.clone()));
        let hooks = &mut self.hooks[first_hook..];
        for hook in hooks.iter_mut() {
            hook.find_reach(&self.sources, &self.slots[hook.fix].sources);
            let is_declared = self.sources.declares(&self.slots[hook.fix].sources, &hook.function);
            ensure!(
                hook.function.is_empty() || is_declared,
                "a hook calls `{}`, which is in no file that was given to `source`",
                hook.function
            );
            hook.counts_virial = entry.counts_virial;
            hook.check_phase()?;
        }
        ensure!(
            entry.fix.changes_cell().contains(&true) || !hooks.iter().any(Hook::changes_cell),
            "a hook changes the cell, but `changes_cell` names none of its parameters"
        );
        let sets_up = hooks.iter().any(Hook::runs_at_set_up);
        self.inputs[first_input..].iter_mut().for_each(|input| input.affects_forces &= sets_up);
        Ok(())
    }

    /// Whether a fix changes the atoms' forces, which is found by having it join a step that is never taken.
    pub fn has_force(entry: &FixEntry, scope: Scope<'_>) -> bool {
        let (mut plan, mut state) = (Self::default(), entry.state.clone());
        let occasion = Occasion {
            minimizes: false,
            only_measures: false,
            starting: true,
            span: [glam::DVec3::ZERO, glam::DVec3::ONE],
        };
        // What would stop a run is no concern of a minimisation.
        let _ = StepBuilder::new(&mut plan, &mut state, entry.column, scope, occasion)
            .and_then(|mut step| entry.fix.join(&mut step));
        plan.hooks
            .iter()
            .any(|hook| hook.phase == Phase::PostForce && !hook.global && hook.actions != action::SET_UP)
    }

    /// The places of the fixes that act at the end of a step.
    pub fn fixes_that_end_steps(&self) -> BTreeSet<usize> {
        let hooks = self.hooks.iter().filter(|hook| hook.phase == Phase::EndOfStep);
        hooks.map(|hook| hook.fix).chain(self.fix_kernels.iter().map(|own| own.fix)).collect()
    }

    /// Puts the hooks into kernels, with a pause before each of some fixes ends a step.
    pub fn schedule(&mut self, mid_step_samples: &BTreeSet<usize>) -> Result<()> {
        let ending = || self.hooks.iter().filter(|hook| hook.phase == Phase::EndOfStep);
        let rescales = !self.fix_kernels.is_empty() || ending().any(Hook::changes_velocity);
        let last_to_end = ending().map(|hook| hook.fix).max();
        self.hooks.retain(|hook| rescales || !hook.only_after_rescaling);
        let mut pausing = mid_step_samples.clone();
        for &FixKernels { fix, .. } in &self.fix_kernels {
            pausing.insert(fix);
            if Some(fix) < last_to_end {
                // This marks the place of the pause.
                self.hooks.push(Hook::new(Phase::EndOfStep, fix, false, Code::default()));
            }
        }
        self.hooks.sort_by_key(|hook| (hook.phase, hook.fix));
        self.stages = Stages::new(&self.hooks, pausing, self.virial.is_some())?;
        Ok(())
    }

    fn tally_ranges(&self, slots: &FixSlots) -> [Range<usize>; 2] {
        let Tallies { consumed, reports, .. } = self.tallies;
        let words = |range: &Range<usize>, first: usize| {
            (first + range.start) * TALLY_WORDS..(first + range.end) * TALLY_WORDS
        };
        [words(&slots.reports, consumed), words(&slots.totals, consumed + reports)]
    }

    /// The words for the GPU, from the fixes' states.
    pub fn load(&self, job: &Job<'_>) -> FixWords {
        let mut words = FixWords {
            structs: self.structs.clone(),
            tallies: vec![0; self.tallies.count() * TALLY_WORDS],
            tables: self.tables.clone(),
        };
        words
            .structs
            .iter_mut()
            .zip(job.continuation.latest.iter().take(Latest::WORDS))
            .for_each(|(word, saved)| *word = *saved);
        for (slots, FixEntry { state, .. }) in
            self.slots.iter().zip(&*job.fixes).filter(|(slots, _)| !slots.is_absent)
        {
            slots
                .memory
                .iter()
                .cloned()
                .flatten()
                .zip(&state.memory)
                .for_each(|(word, &saved)| words.structs[word] = saved);
            for (range, sums) in self.tally_ranges(slots).into_iter().zip([&state.reports, &state.totals]) {
                words.tallies[range]
                    .copy_from_slice(&sums.iter().flat_map(|&sum| tally_words(sum)).collect::<Vec<_>>());
            }
        }
        words
    }

    /// The inverse of [`Self::load`].
    pub fn store(&self, words: &FixWords, job: &mut Job<'_>) {
        if !job.minimizes {
            job.continuation.latest = words.structs[..Latest::WORDS].to_vec();
        }
        for (slots, FixEntry { state, .. }) in
            self.slots.iter().zip(job.fixes.iter_mut()).filter(|(slots, _)| !slots.is_absent)
        {
            state.memory =
                slots.memory.iter().flat_map(|range| &words.structs[range.clone()]).copied().collect();
            [state.reports, state.totals] = self
                .tally_ranges(slots)
                .map(|range| words.tallies[range].chunks(TALLY_WORDS).map(exact_tally).collect());
        }
        if self.tempo.is_some() {
            job.clock = job.clock.following(&job.reports(job.clock.span[0]));
        }
    }

    /// A tick's values, and a hash of those that the forces depend on. A tick that only peeks has none for the fixes.
    pub fn tabulate(&self, tick: &TickContext<'_>, peeks: bool) -> Result<(Vec<u32>, u32)> {
        let (mut values, mut hasher) = (Vec::new(), crc32fast::Hasher::new());
        for input in &self.inputs[..if peeks { self.factors } else { self.inputs.len() }] {
            let first = values.len();
            (input.tabulate)(tick, &mut values)
                .map_err(|error| error.prefixed(&format!("at step {}, ", tick.step)))?;
            if input.affects_forces {
                hasher.update(bytemuck::cast_slice(&values[first..]));
            }
        }
        Ok((values, hasher.finalize()))
    }

    pub fn hash_in(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.extra);
        hasher.update(bytes);
        self.extra = hasher.finalize();
    }

    /// A hash of the hooks and the parameters.
    pub fn signature(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.extra);
        hasher.update(bytemuck::cast_slice(&self.structs));
        self.hooks.iter().for_each(|hook| hasher.update(hook.code.text.as_bytes()));
        hasher.finalize()
    }
}
