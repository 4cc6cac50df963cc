//! Putting the fixes' hooks into as few kernels as their sums allow.
//!
//! Hooks are ordered by phase, and within a phase as the script gives the fixes. Hooks on atoms run in *stages*, with room
//! for one single-threaded kernel between each two. A global hook moves back to the latest such kernel, unless it needs a
//! sum that the stage since then gathers, or changes a cell or a memory that that stage reads; then it ends the stage.
//!
//! A stage also ends when it can bind no more, and where the step *pauses* before a fix ends it: for the fix's own
//! kernels, or for output that the script has defined ahead of the fix.

use std::collections::{BTreeMap, BTreeSet};

use super::handle::PerAtom;
use super::hook::{Hook, Phase};
use crate::error::{Result, bail};
use crate::state::action;

/// Of WebGPU's eight storage buffers, the first stage needs all, and a later one six.
const COLUMNS_IN_A_LATER_STAGE: usize = 2;

/// The hooks of one kernel.
#[derive(Default)]
pub(super) struct Stage {
    pub hooks: Vec<Hook>,
    /// The ticks that it has work in.
    pub actions: u32,
}

impl Stage {
    pub fn any(&self, holds: impl Fn(&Hook) -> bool) -> bool {
        self.hooks.iter().any(holds)
    }

    pub fn columns(&self) -> BTreeSet<usize> {
        self.hooks.iter().flat_map(|hook| hook.code.columns.clone()).collect()
    }

    /// Whether a hook on atoms can join it, given the bindings that are free. The lists take two, and no atom may move while
    /// another looks at it.
    fn has_room_for(&self, hook: &Hook, bindings: usize) -> bool {
        let (mut columns, any) = (self.columns(), |holds: fn(&Hook) -> bool| holds(hook) || self.any(holds));
        columns.extend(&hook.code.columns);
        columns.len() + 2 * usize::from(any(Hook::reads_neighbors)) <= bindings
            && !(any(Hook::reads_neighbors) && any(Hook::moves))
    }

    fn adds_to(&self, sums: &usize) -> bool {
        self.any(|hook| hook.code.sums.contains(sums))
    }

    /// Whether a global hook must come after this stage.
    fn precedes(&self, global: &Hook) -> bool {
        let overwrites = global.code.changes_memory.is_some() && !global.may_run_early;
        global.code.sums.iter().any(|sums| self.adds_to(sums))
            || (global.changes_cell() && self.any(Hook::uses_cell))
            || (overwrites && self.any(|hook| hook.fix == global.fix && hook.code.reads_memory))
    }

    /// The statements that run its hooks.
    pub fn statements(&self) -> String {
        let first_to_start =
            self.hooks.iter().position(|hook| !hook.global && hook.phase >= Phase::InitialIntegrate);
        let (finishing, starting) = self.hooks.split_at(first_to_start.unwrap_or(self.hooks.len()));
        let same_memory = |one: &Hook, next: &Hook| {
            one.code.changes_memory.is_some() && one.code.changes_memory == next.code.changes_memory
        };
        let [finishing, starting] =
            [finishing, starting].map(|hooks| hooks.chunk_by(same_memory).map(statement).collect::<String>());
        finishing + if starting.is_empty() { "" } else { "    between_steps();\n" } + &starting
    }
}

/// One hook on atoms, or global hooks that work on one copy of their fix's memory.
fn statement(hooks: &[Hook]) -> String {
    let actions = hooks.iter().fold(0, |actions, hook| actions | hook.actions);
    if !hooks[0].global {
        let (mut loads, mut stores) = (String::new(), String::new());
        for &place in &hooks[0].code.changes_columns {
            loads += &format!("var in_column{place} = {}; ", PerAtom::read(place));
            stores +=
                &format!(" column{place}[atom.index] = vec4(bitcast<vec3<u32>>(in_column{place}), 0u);");
        }
        return format!("    if tick_does({actions}u) {{ {loads}{}{stores} }}\n", hooks[0].code.text);
    }
    let [load, store] = (hooks[0].code.changes_memory.as_ref())
        .map(|place| [format!("var memory = {place};"), format!("{place} = memory;")])
        .unwrap_or_default();
    // A global hook runs once for each of its actions that the tick has. A copy for each is faster than a loop.
    let mut copies = String::new();
    for hook in hooks {
        for action in (0..u32::BITS).map(|bit| 1 << bit).filter(|action| hook.actions & action != 0) {
            copies += &format!("if tick_does({action}u) {{ let action = {action}u; {} }} ", hook.code.text);
        }
    }
    format!("    if tick_does({actions}u) {{ {load} {copies}{store} }}\n")
}

#[derive(Default)]
pub(super) struct Stages {
    pub on_atoms: Vec<Stage>,
    /// The global kernel after each stage but the last. One with no actions is never run.
    pub between: Vec<Stage>,
    /// For each fix that the step pauses for, the stage that the pause follows.
    pub pauses: BTreeMap<usize, usize>,
}

impl Stages {
    /// The hooks must be in order. `pausing` has the places of the fixes that the step pauses for.
    pub fn new(hooks: &[Hook], mut pausing: BTreeSet<usize>, sums_virial: bool) -> Result<Self> {
        let mut on_atoms = vec![Stage { actions: action::COMPUTE_FORCES, ..Stage::default() }];
        let (mut between, mut pauses) = (Vec::<Stage>::new(), BTreeMap::new());
        for hook in hooks {
            let latest = on_atoms.len() - 1;
            // While it gathers its sums, a fix that ends a step only reads the atoms.
            let acts = hook.phase == Phase::EndOfStep && (hook.global || hook.code.sums.is_empty());
            let pauses_here = acts && pausing.remove(&hook.fix);
            pauses.extend(pauses_here.then_some((hook.fix, latest)));
            let ends_stage = if hook.global {
                between.is_empty() || on_atoms[latest].precedes(hook)
            } else {
                !on_atoms[latest].has_room_for(hook, if latest == 0 { 0 } else { COLUMNS_IN_A_LATER_STAGE })
            };
            if ends_stage || pauses_here {
                on_atoms.push(Stage::default());
                between.push(Stage::default());
            }
            let stages = if hook.global { &mut between } else { &mut on_atoms };
            let Some(stage) = stages.last_mut() else { continue };
            stage.hooks.push(hook.clone());
            stage.actions |= hook.actions;
        }
        if sums_virial && on_atoms.last().is_some_and(|last| last.any(Hook::adds_virial)) {
            on_atoms.push(Stage::default());
            between.push(Stage::default());
        }
        pauses.extend(pausing.into_iter().map(|fix| (fix, on_atoms.len() - 1)));
        let mut stages = Self { on_atoms, between, pauses };
        stages.check_sums()?;
        stages.add_duties(sums_virial, hooks.iter().any(Hook::changes_cell));
        Ok(stages)
    }

    /// Every global kernel takes and zeroes all sums, so each must be read by the one after the stage that gathers it.
    fn check_sums(&self) -> Result<()> {
        for (index, stage) in self.on_atoms.iter().enumerate() {
            let is_read = |sums| self.between.get(index).is_some_and(|after| after.adds_to(sums));
            if let Some(Hook { function, .. }) =
                stage.hooks.iter().find(|hook| !hook.code.sums.iter().all(is_read))
            {
                bail!(
                    "the sums that the hook `{function}` takes must be read by its fix's next global hook, in the same phase"
                );
            }
        }
        Ok(())
    }

    /// Has the kernels run in the ticks where they have work besides their hooks.
    fn add_duties(&mut self, sums_virial: bool, cell_changes: bool) {
        for (index, (stage, after)) in self.on_atoms.iter().zip(&mut self.between).enumerate() {
            if (sums_virial && (index == 0 || stage.any(Hook::adds_virial)))
                || stage.any(|hook| !hook.code.sums.is_empty())
            {
                after.actions |= stage.actions;
            }
        }
        if cell_changes {
            self.between.first_mut().into_iter().for_each(|first| first.actions |= action::REBUILT);
            self.between.last_mut().into_iter().for_each(|last| last.actions |= action::START_STEP);
        }
        self.on_atoms.last_mut().into_iter().for_each(|last| last.actions |= action::START_STEP);
    }
}
