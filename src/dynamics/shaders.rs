//! The step's shaders, put together from a [`Plan`].

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::engine::Work;
use super::hook::{Hook, Phase};
use super::plan::{FixKernels, Plan, Tallies};
use super::shared::{self, Detail};
use super::stages::Stage;
use crate::domain::{add_up, add_up_for_a_while};
use crate::error::Result;
use crate::gpu::{Assembly, Declaration, Outline, wgsl};
use crate::state::action;
use crate::state::{ARRIVALS_WORD, EXTENT_WORD, FIXED_SYSTEM, MAXIMA_WORD, MOST_MAXIMA, State};

/// What hooks on atoms can call, and what global hooks can.
const ON_ATOMS: [&str; 6] = [
    wgsl!("dynamics/step"),
    wgsl!("lib/dither"),
    wgsl!("state/tally"),
    wgsl!("state/extent"),
    wgsl!("state/maxima"),
    wgsl!("state/atom"),
];
const GLOBAL: [&str; 4] =
    [wgsl!("dynamics/global"), wgsl!("state/stored_sum"), wgsl!("dynamics/cell"), wgsl!("lib/dither")];

pub(super) static LIBRARY: LazyLock<Outline> = LazyLock::new(|| {
    Outline::of(
        &[
            &ON_ATOMS[..],
            &GLOBAL,
            &[wgsl!("dynamics/common"), wgsl!("dynamics/neighbors"), wgsl!("state/system")],
        ]
        .concat(),
    )
});

/// The most atoms whose stages repeat the one-thread work before them, on a GPU and on a software device. With more, the
/// workgroups would not all run at once, and each wave would wait for that work anew.
const MOST_ATOMS_FUSED: [usize; 2] = [32_768, 128];

/// The most words of the fixes that each thread may have to copy for that.
const MOST_WORDS_FUSED: usize = 512;

impl Plan {
    /// Adds what all of the step's kernels have, and of the fixes' files what some stages' hooks reach.
    fn common<'a>(&self, assembly: Assembly<'a>, stages: &[&Stage]) -> Assembly<'a> {
        // A buffer that a fix's file declares is for its own kernels.
        let is_reached = |declared: &Declaration| {
            let reaches = |hook: &Hook| {
                hook.reach.contains(declared.name) && self.slots[hook.fix].sources.contains(&declared.source)
            };
            !declared.is_buffer() && stages.iter().any(|stage| stage.any(reaches))
        };
        let Tallies { consumed, reports, .. } = self.tallies;
        let sums_extent = self.virial.is_some() && self.follows_atoms;
        let constants = [
            ("CONSUMED", consumed),
            ("TOTALS", consumed + reports),
            ("EXTENT_WORD", EXTENT_WORD),
            ("MAXIMA_WORD", MAXIMA_WORD),
            ("MOST_MAXIMA", MOST_MAXIMA),
            ("MAXIMA_END", MAXIMA_WORD + MOST_MAXIMA),
            ("ARRIVALS_WORD", ARRIVALS_WORD),
        ];
        let glue = format!(
            "struct Fixes {{\n    latest: Latest,\n{}}}\nfn box_flow() -> Flow {{ return {}; }}\n\
             fn tempo() -> Tempo {{ return {}; }}\nconst TAKES_MAXIMA = {};\n{}",
            self.members,
            self.flow.as_deref().unwrap_or("Flow()"),
            self.tempo.as_deref().unwrap_or("Tempo()"),
            sums_extent || self.maxima > 0,
            constants.map(|(name, value)| format!("const {name} = {value}u;\n")).concat(),
        );
        let parts =
            [shared::declarations(), self.declarations.clone(), self.sources.keeping(is_reached), vec![glue]];
        (parts.into_iter().flatten())
            .fold(assembly.source(wgsl!("dynamics/common")), Assembly::source)
            .set("STEP_VIRIAL", self.virial.is_some())
            .set("STEP_EXTENT", sums_extent)
            .set("CELL_CHANGES", self.cell_changes)
            .set("FIXES_ADD_VIRIAL", self.has_virial_of_fixes)
            .set("TIMESTEP_VARIES", self.tempo.is_some())
            .set("FLAT", self.is_flat)
            .set("FLOW_FOLLOWERS", self.flow_followers)
    }

    /// Whether a stage starts with the one-thread work that comes before it. Its sums would be cleared with those that it takes,
    /// and it has a binding less for columns.
    pub fn is_fused(&self, index: usize, state: &State) -> bool {
        let (stage, most) =
            (&self.stages.on_atoms[index], MOST_ATOMS_FUSED[usize::from(state.gpu.is_software())]);
        index.checked_sub(1).is_some_and(|before| self.stages.between[before].actions != 0)
            && state.atoms() > 0
            && state.atoms_in_a_dispatch() <= most
            && self.structs.len() <= MOST_WORDS_FUSED
            && !stage.any(|hook| !hook.code.sums.is_empty() || hook.adds_virial() || hook.reads_neighbors())
            && stage.columns().len() <= 1
    }

    /// Some work that has the one-thread work after a stage, with what gives that the sums over all ranks' atoms.
    pub fn with_sums(&self, state: &State, index: usize, work: Work) -> Result<Vec<Work>> {
        let (Tallies { consumed, reports, .. }, between) = (self.tallies, &self.stages.between[index]);
        let (gpu, control) = (&state.gpu, &state.control);
        let stage = &self.stages.on_atoms[index];
        let has_forces = index == 0 && (self.virial.is_some() || self.sums_energy);
        let has_sums = has_forces || stage.any(|hook| hook.gathers() || hook.reach.contains("group_maxima"));
        if state.domains().is_none() || !has_sums {
            return Ok(vec![work]);
        }
        let mut works = vec![
            Work::Stage(
                between.actions,
                vec![add_up(gpu, &[control.tallies(0..consumed)], &[control.maxima()])?],
            ),
            work,
        ];
        if between.any(|hook| hook.reach.contains("reported3")) {
            let [lend, take_back] = add_up_for_a_while(gpu, control.tallies(consumed..consumed + reports))?;
            works.insert(0, Work::Stage(action::SET_UP, vec![lend]));
            works.push(Work::Stage(action::SET_UP, vec![take_back]));
        }
        Ok(works)
    }

    /// Adds a stage's kernel, `advance`, to an assembly that has `potential_force`.
    pub fn stage<'a>(&self, assembly: Assembly<'a>, index: usize, is_fused: bool) -> Assembly<'a> {
        let stage = &self.stages.on_atoms[index];
        let assembly = if is_fused {
            let before = &self.stages.between[index - 1];
            self.global_work(self.common(assembly, &[before, stage]), before, index - 1)
                .source(wgsl!("dynamics/global_fused"))
        } else {
            self.common(assembly, &[stage]).sources(&FIXED_SYSTEM).source(wgsl!("dynamics/unfused"))
        };
        let neighbors = stage.any(Hook::reads_neighbors).then_some(wgsl!("dynamics/neighbors"));
        (assembly.sources(&ON_ATOMS).sources(neighbors.as_slice()))
            .source(format!("fn stage_hooks() {{\n{}}}\n", stage.statements()))
            .set("FIRST_STAGE", index == 0)
            .set("LAST_STAGE", index + 1 == self.stages.on_atoms.len())
            .set("PUSHES", stage.any(|hook| hook.phase == Phase::PostForce))
            .set("MOVES", stage.any(|hook| hook.phase >= Phase::InitialIntegrate))
            .set("GATHERS", (index == 0 && self.virial.is_some()) || stage.any(Hook::gathers))
            .set("RAISES", stage.any(|hook| hook.reach.contains("group_maxima")))
            .set("VIRIAL_DETAIL", self.virial.unwrap_or(Detail::Trace) as u32)
            .set("TALLIES", self.tallies.count() as u32)
            .set("REPORTED_SHARE", crate::neighbor::REPORTED_SHARE)
    }

    /// Adds `update_system`, for the one-thread work that follows the stage with an index.
    fn global_work<'a>(&self, assembly: Assembly<'a>, work: &Stage, index: usize) -> Assembly<'a> {
        let places: BTreeSet<_> = work
            .hooks
            .iter()
            .flat_map(|hook| hook.code.changes_memory.iter().chain(&hook.code.stores))
            .collect();
        let stores: String =
            places.into_iter().map(|place| format!("    stored_{place} = {place};\n")).collect();
        (assembly.sources(&GLOBAL))
            .source(format!(
                "fn global_hooks() {{\n{}}}\nfn store_fixes() {{\n{stores}}}\n",
                work.statements()
            ))
            .set("FIRST_GLOBAL", index == 0)
            .set("LAST_GLOBAL", index + 1 == self.stages.between.len())
    }

    /// Adds the kernel `global` that follows a stage or, given none, the kernel `clear_reports`.
    pub fn global<'a>(&self, assembly: Assembly<'a>, index: Option<usize>) -> Assembly<'a> {
        let nothing = Stage::default();
        let work = index.map_or(&nothing, |index| &self.stages.between[index]);
        self.global_work(self.common(assembly, &[work]), work, index.unwrap_or(0))
            .source(wgsl!("dynamics/global_alone"))
    }

    /// Adds a fix's own kernels. They have the system, and reach the fix's memory through `own_memory` and
    /// `set_own_memory`, whose type they name `OwnMemory`.
    pub fn own_kernels<'a>(&self, assembly: Assembly<'a>, own: &FixKernels) -> Assembly<'a> {
        let sources = &self.slots[own.fix].sources;
        let reach = self.sources.reach(sources, &LIBRARY, own.entries.iter().copied());
        let accessors = own.memory.iter().map(|place| {
            format!(
                "fn own_memory() -> OwnMemory {{ return {place}; }}\n\
                 fn set_own_memory(memory: OwnMemory) {{ {place} = memory; }}"
            )
        });
        self.sources
            .keeping(|declared| reach.contains(declared.name) && sources.contains(&declared.source))
            .into_iter()
            .chain(accessors)
            .fold(
                self.common(assembly, &[])
                    .sources(&[wgsl!("dynamics/own_kernel"), wgsl!("state/atom_types")]),
                Assembly::source,
            )
    }

    /// All that its kernels depend on. It has none if a fix makes kernels of its own, which may depend on anything.
    pub fn shape(&self) -> Option<String> {
        let Self { members, declarations, tallies, virial, cell_changes, follows_atoms, stages, .. } = self;
        let sources: Vec<Vec<_>> = self
            .slots
            .iter()
            .map(|slots| slots.sources.iter().map(|source| source.as_ptr()).collect())
            .collect();
        let hooks: Vec<_> =
            self.hooks.iter().map(|hook| (hook.fix, hook.phase, hook.actions, &hook.code)).collect();
        let kernels: Vec<_> =
            stages.on_atoms.iter().chain(&stages.between).map(|stage| stage.hooks.len()).collect();
        let rest = (
            members,
            declarations,
            tallies,
            virial,
            cell_changes,
            follows_atoms,
            self.sums_energy,
            &stages.pauses,
            (self.has_virial_of_fixes, self.is_flat, self.flow_followers, &self.flow, &self.tempo),
        );
        self.fix_kernels.is_empty().then(|| format!("{sources:?} {hooks:?} {kernels:?} {rest:?}"))
    }
}
