//! The fixes of a run, composed into as few kernels as their sums allow.
//!
//! Hooks are ordered by phase, and within a phase as the script gives the fixes. Hooks on atoms run in
//! stages, with one single-threaded kernel between each two. A global hook moves back to the latest such
//! kernel, unless it needs a sum or would change a cell that a hook since then has used; then it ends the stage.
//!
//! A stage also ends where the step *pauses* before a fix ends it: for the fix's interlude, or for output that
//! the script has defined ahead of the fix.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::joining::{Hook, Joining, Phase};
use super::shared::Detail;
use super::{FixEntry, Job};
use crate::error::{Result, ensure};
use crate::gpu::{Assembly, Dispatch, wgsl};
use crate::measure::{Clock, FORMULA_SOURCES, Needs, Sample, Scope};
use crate::state::{
    EXTENT_WORD, FixWords, Frame, MAX_FIX_WORDS, MAX_TALLIES, MAX_TICK_VALUES, TALLY_WORDS, action,
    exact_tally, tally_words,
};
use crate::system::{Group, PARAMETERS};

/// The words of `struct Latest`, which the fixes' structs start with.
const LATEST_WORDS: usize = 16;

/// When a tick's values are worked out.
pub(crate) struct Moment<'a> {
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

type Tabulator = Box<dyn Fn(&Moment<'_>, &mut Vec<u32>) -> Result<()> + Send>;

/// Some words that the host works out for each tick.
pub(super) struct Input {
    pub words: usize,
    pub affects_forces: bool,
    pub tabulate: Tabulator,
}

type MakeKernels = Box<dyn Fn(Assembly<'_>, usize) -> crate::gpu::Result<Vec<Dispatch>> + Send>;

/// Kernels of a fix's own, which run at the end of some steps.
pub(super) struct Interlude {
    pub label: &'static str,
    pub fix: usize,
    pub every: i64,
    /// Given the assembly of a global kernel, and the number of atoms.
    pub kernels: MakeKernels,
}

/// Where a fix's state is among the words on the GPU.
#[derive(Default)]
pub(super) struct Home {
    pub memory: Range<usize>,
    pub reports: Range<usize>,
    pub totals: Range<usize>,
}

/// The hooks of one kernel.
#[derive(Default)]
pub(super) struct Stage {
    hooks: Vec<Hook>,
    /// The ticks that it has work in.
    pub actions: u32,
    pushes: bool,
    moves: bool,
    gathers: bool,
    uses_cell: bool,
}

#[derive(Default)]
pub(super) struct Plan {
    /// For both kinds of kernel, for those on atoms, and for the global ones.
    pub sources: [Vec<&'static str>; 3],
    pub hooks: Vec<Hook>,
    /// The members of `struct Fixes` after the first, and their words, with the memory left zero.
    pub members: String,
    pub structs: Vec<u32>,
    /// How many of those members are rows of regions.
    pub region_rows: usize,
    /// How many sums are consumed within a tick, are gathered for output, and run over all steps.
    pub tallies: [usize; 3],
    pub inputs: Vec<Input>,
    pub interludes: Vec<Interlude>,
    pub homes: Vec<Home>,
    /// How much of the virial the step sums.
    pub virial: Option<Detail>,
    pub cell_changes: bool,
    pub follows_atoms: bool,
    pub has_thermostat: bool,
    pub flip_limit: Option<f32>,
    /// What the host must see at each step to work out the inputs.
    pub lockstep: Option<Needs>,
    /// A hash of what the forces depend on besides hooks, parameters and values.
    extra: u32,
    /// Whether a fix has no state yet.
    pub fresh: bool,
    pub on_atoms: Vec<Stage>,
    pub between: Vec<Stage>,
    /// For each fix that the step pauses for, the stage that the pause follows.
    pub pauses: BTreeMap<usize, usize>,
}

impl Plan {
    /// `starting` says that the run is at its first step.
    pub fn new(job: &mut Job<'_>, frame: &Frame, starting: bool) -> Result<Self> {
        let mut plan = Self { structs: vec![0; LATEST_WORDS], tallies: [7, 0, 0], ..Self::default() };
        for (parameter, name) in PARAMETERS.iter().enumerate() {
            let ids: Vec<_> = job
                .fixes
                .iter()
                .filter(|entry| entry.fix.changes_cell()[parameter])
                .map(|entry| entry.id.as_str())
                .collect();
            ensure!(ids.len() <= 1, "fixes {} both change the box's {name}", ids.join(" and "));
            plan.cell_changes |= !ids.is_empty();
        }
        plan.follows_atoms = job.system.cell.follows_atoms();
        let groups = job.fixes.iter().fold(0, |groups, entry| groups | entry.fix.groups()) & !Group::ALL.0;
        if groups != 0 {
            let masks: Vec<_> = job.system.atoms.iter().map(|atom| atom.groups & groups).collect();
            plan.hash_in(bytemuck::cast_slice(&masks));
        }
        let rescaled = job.fixes.iter().any(|entry| entry.fix.rescales());
        let sample = Sample::empty(job.system, job.clock.span[0]);
        let scope = job.scope.at(job.system, &sample, job.clock);
        for FixEntry { id, fix, state, .. } in job.fixes.iter_mut() {
            let mut joining = Joining::new(&mut plan, state, scope, frame, [starting, rescaled])?;
            fix.join(&mut joining).map_err(|error| error.prefixed(&format!("fix {id}: ")))?;
            joining.finish();
        }
        let values: usize = plan.inputs.iter().map(|input| input.words).sum();
        let fits = plan.structs.len() <= MAX_FIX_WORDS
            && plan.tallies.iter().sum::<usize>() <= MAX_TALLIES
            && values <= MAX_TICK_VALUES;
        ensure!(fits, "the fixes need more room than the step has: use fewer at a time, or simpler formulas");
        plan.schedule(&job.looks);
        Ok(plan)
    }

    fn schedule(&mut self, looks: &BTreeSet<usize>) {
        let ending = self.hooks.iter().filter(|hook| hook.phase == Phase::EndOfStep);
        let last_to_end = ending.map(|hook| hook.fix).max();
        let mut pausing = looks.clone();
        for &Interlude { fix, .. } in &self.interludes {
            pausing.insert(fix);
            if Some(fix) < last_to_end {
                self.hooks.push(Hook::new(Phase::EndOfStep, fix, true, String::new()));
            }
        }
        self.hooks.sort_by_key(|hook| (hook.phase, hook.fix));
        let first =
            Stage { actions: action::COMPUTE_FORCES, gathers: self.virial.is_some(), ..Stage::default() };
        let (mut on_atoms, mut between) = (vec![first], Vec::<Stage>::new());
        for hook in &self.hooks {
            let latest = on_atoms.len() - 1;
            let depends =
                (hook.sums && on_atoms[latest].gathers) || (hook.cell && on_atoms[latest].uses_cell);
            // Until its first global hook, a fix that ends a step has only read the atoms.
            let pauses = hook.global && hook.phase == Phase::EndOfStep && pausing.remove(&hook.fix);
            self.pauses.extend(pauses.then_some((hook.fix, latest)));
            if hook.global && (between.is_empty() || depends || pauses) {
                on_atoms.push(Stage::default());
                between.push(Stage::default());
            }
            let stages = if hook.global { &mut between } else { &mut on_atoms };
            let Some(stage) = stages.last_mut() else { continue };
            match stage.hooks.last_mut().filter(|last| hook.global && last.code == hook.code) {
                Some(last) => last.actions |= hook.actions,
                None => stage.hooks.push(hook.clone()),
            }
            stage.actions |= hook.actions;
            stage.pushes |= hook.phase == Phase::PostForce;
            stage.moves |= hook.phase == Phase::InitialIntegrate;
            stage.gathers |= hook.sums;
            stage.uses_cell |= hook.cell;
        }
        self.pauses.extend(pausing.into_iter().map(|fix| (fix, on_atoms.len() - 1)));
        // What a stage gathers is taken, and zeroed, by the kernel after it.
        for (stage, after) in on_atoms.iter().zip(&mut between).filter(|(stage, _)| stage.gathers) {
            after.actions |= stage.actions;
        }
        between.first_mut().into_iter().for_each(|first| first.actions |= action::REBUILT);
        for last in between.last_mut().into_iter().chain(on_atoms.last_mut()) {
            last.actions |= action::START_STEP;
        }
        (self.on_atoms, self.between) = (on_atoms, between);
    }

    fn common<'a>(
        &self,
        assembly: Assembly<'a>,
        stages: &[Stage],
        index: usize,
        function: &str,
    ) -> Assembly<'a> {
        let [consumed, reports, _] = self.tallies;
        let (hooks, mut statements) = (&stages[index].hooks, String::new());
        let first_to_start =
            hooks.iter().position(|hook| !hook.global && hook.phase == Phase::InitialIntegrate);
        for (place, hook) in hooks.iter().enumerate() {
            statements += if Some(place) == first_to_start { "    between_steps();\n" } else { "" };
            statements += &statement(hook);
        }
        let glue = format!(
            "struct Fixes {{\n    latest: Latest,\n{}}}\nconst CONSUMED = {consumed}u;\nconst TOTALS = {}u;\nfn {function}() {{\n{statements}}}\n",
            self.members,
            consumed + reports,
        );
        assembly
            .sources(&[wgsl!("dynamics/common"), wgsl!("dynamics/pressure")])
            .sources(&self.sources[0])
            .source(glue)
            .set("FIRST_STAGE", index == 0)
            .set("LAST_STAGE", index + 1 == stages.len())
            .set("STEP_VIRIAL", self.virial.is_some())
            .set("STEP_EXTENT", self.virial.is_some() && self.follows_atoms)
            .set("EXTENT_WORD", EXTENT_WORD as u32)
            .set("CELL_CHANGES", self.cell_changes)
    }

    /// Adds a stage's kernel, `advance`, to an assembly that has `potential_force`.
    pub fn stage<'a>(&self, assembly: Assembly<'a>, index: usize) -> Assembly<'a> {
        let stage = &self.on_atoms[index];
        let shared = [
            wgsl!("dynamics/step"),
            wgsl!("lib/dither"),
            wgsl!("state/fixed_system"),
            wgsl!("state/tally"),
            wgsl!("state/extent"),
        ];
        self.common(
            assembly.sources(&shared).sources(&FORMULA_SOURCES).sources(&self.sources[1]),
            &self.on_atoms,
            index,
            "stage_hooks",
        )
        .set("PUSHES", stage.pushes)
        .set("MOVES", stage.moves)
        .set("GATHERS", stage.gathers)
        .set("VIRIAL_DETAIL", self.virial.unwrap_or(Detail::Trace) as u32)
        .set("TALLIES", self.tallies.iter().sum::<usize>() as u32)
        .set("REPORTED_SHARE", crate::neighbor::REPORTED_SHARE)
    }

    /// Adds the kernel `global` that follows a stage, or with no index only `clear_reports`.
    pub fn global<'a>(&self, assembly: Assembly<'a>, index: Option<usize>) -> Assembly<'a> {
        let assembly =
            assembly.sources(&[wgsl!("dynamics/global"), wgsl!("dynamics/cell")]).sources(&self.sources[2]);
        match index {
            Some(index) => self.common(assembly, &self.between, index, "global_hooks"),
            None => self.common(assembly, &[Stage::default()], 0, "global_hooks"),
        }
    }

    fn tally_ranges(&self, home: &Home) -> [Range<usize>; 2] {
        let [consumed, reports, _] = self.tallies;
        let words = |range: &Range<usize>, first: usize| {
            (first + range.start) * TALLY_WORDS..(first + range.end) * TALLY_WORDS
        };
        [words(&home.reports, consumed), words(&home.totals, consumed + reports)]
    }

    /// The words for the GPU, from the fixes' states.
    pub fn load(&self, job: &Job<'_>) -> FixWords {
        let mut words = FixWords {
            structs: self.structs.clone(),
            tallies: vec![0; self.tallies.iter().sum::<usize>() * TALLY_WORDS],
        };
        words
            .structs
            .iter_mut()
            .zip(job.continuation.latest.iter().take(LATEST_WORDS))
            .for_each(|(word, saved)| *word = *saved);
        for (home, FixEntry { state, .. }) in self.homes.iter().zip(&*job.fixes) {
            words.structs[home.memory.clone()].copy_from_slice(&state.memory);
            for (range, sums) in self.tally_ranges(home).into_iter().zip([&state.reports, &state.totals]) {
                words.tallies[range]
                    .copy_from_slice(&sums.iter().flat_map(|&sum| tally_words(sum)).collect::<Vec<_>>());
            }
        }
        words
    }

    /// The inverse of [`Self::load`].
    pub fn store(&self, words: &FixWords, job: &mut Job<'_>) {
        job.continuation.latest = words.structs[..LATEST_WORDS].to_vec();
        for (home, FixEntry { state, .. }) in self.homes.iter().zip(job.fixes.iter_mut()) {
            state.memory = words.structs[home.memory.clone()].to_vec();
            [state.reports, state.totals] = self
                .tally_ranges(home)
                .map(|range| words.tallies[range].chunks(TALLY_WORDS).map(exact_tally).collect());
        }
    }

    /// A tick's values, and a hash of those that the forces depend on.
    pub fn tabulate(&self, moment: &Moment<'_>) -> Result<(Vec<u32>, u32)> {
        let (mut values, mut hasher) = (Vec::new(), crc32fast::Hasher::new());
        for input in &self.inputs {
            let first = values.len();
            (input.tabulate)(moment, &mut values)
                .map_err(|error| error.prefixed(&format!("at step {}, ", moment.step)))?;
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
        self.hooks.iter().for_each(|hook| hasher.update(hook.code.as_bytes()));
        hasher.finalize()
    }
}

/// A global hook runs once for each of its actions that the tick has. A copy for each is faster than a loop.
fn statement(Hook { global, actions, memory, code, .. }: &Hook) -> String {
    if !global {
        return format!("    if tick_does({actions}u) {{ {code} }}\n");
    }
    let [load, store] = memory
        .as_ref()
        .map(|home| [format!("var memory = {home};"), format!("{home} = memory;")])
        .unwrap_or_default();
    let each_action = (0..u32::BITS).map(|bit| 1 << bit).filter(|action| actions & action != 0);
    let copies: String = each_action
        .map(|action| format!("if tick_does({action}u) {{ let action = {action}u; {code} }} "))
        .collect();
    format!("    if tick_does({actions}u) {{ {load} {copies}{store} }}\n")
}
