//! How a fix joins the step: it asks for room on the GPU, gets handles for that, and adds calls of its WGSL functions to
//! the step's phases. Which kernels those go into is worked out from the handles and from the WGSL, in `stages.rs`.

use std::fmt::Write;
use std::ops::Range;

use glam::{DVec3, Vec3, Vec4};

use super::events::{Event, HostEvent, Steps};
use super::formula::SummedFormula;
use super::handle::{Argument, Code, Handle, Maxima, Memory, PerAtom, Reports, Sums, Totals, call};
use super::hook::{Hook, Phase};
use super::plan::{FixKernels, FixSlots, Input, Plan, TickContext};
use super::shared::{CellChange, Detail};
use crate::error::{Error, Result, error};
use crate::gpu::{Assembly, Dispatch, Layout, wgsl};
use crate::measure::{Clock, Scope};
use crate::state::{FixState, Wide, reason};
use crate::system::{ColumnId, Content, Group, System};

/// What a fix is told of the run that it joins, beyond its scope.
#[derive(Clone, Copy)]
pub(crate) struct Occasion {
    /// Whether it is a minimisation.
    pub minimizes: bool,
    /// Whether the atoms are only measured, between two runs.
    pub only_measures: bool,
    /// Whether the run is at its first step. A fix joins again whenever the engine is rebuilt.
    pub starting: bool,
    /// See [`crate::state::Encoding::span`].
    pub span: [DVec3; 2],
}

pub(crate) struct StepBuilder<'p, 'a> {
    pub(super) plan: &'p mut Plan,
    pub state: &'p mut FixState,
    pub scope: Scope<'a>,
    /// Right in all but its atoms' positions, velocities and forces.
    pub system: &'a System,
    pub clock: Clock,
    pub occasion: Occasion,
    /// `fix_modify virial`.
    pub counts_virial: bool,
    /// Whether formulas are for the step that a tick starts.
    pub(super) looks_ahead: bool,
    column: Option<ColumnId>,
    first_hook: usize,
    slots: FixSlots,
    /// The formulas over sums that no hook has used yet.
    pub(super) summed: Vec<SummedFormula>,
}

impl<'p, 'a> StepBuilder<'p, 'a> {
    pub(super) fn new(
        plan: &'p mut Plan,
        state: &'p mut FixState,
        column: Option<ColumnId>,
        scope: Scope<'a>,
        occasion: Occasion,
    ) -> Result<Self> {
        let (view, reports, totals) = (scope.view()?, plan.tallies.reports, plan.tallies.totals);
        let slots = FixSlots { reports: reports..reports, totals: totals..totals, ..FixSlots::default() };
        Ok(Self {
            first_hook: plan.hooks.len(),
            counts_virial: false,
            looks_ahead: false,
            plan,
            state,
            scope,
            system: view.system,
            clock: view.clock,
            occasion,
            column,
            slots,
            summed: Vec::new(),
        })
    }

    fn memory_words(&self) -> usize {
        self.slots.memory.iter().map(Range::len).sum()
    }

    pub(super) fn finish(mut self) {
        for hook in self.plan.hooks.split_off(self.first_hook) {
            for used in self.take_summed(&hook.code.text).chunk_by(|one, next| one.depth == next.depth) {
                let gathering = used.iter().flat_map(|formula| &formula.gathering).map(|code| (false, code));
                for (global, code) in gathering.chain(used.iter().map(|formula| (true, &formula.evaluation)))
                {
                    self.plan.hooks.push(Hook::new(hook.phase, hook.fix, global, code.clone()));
                }
            }
            self.plan.hooks.push(hook);
        }
        self.state.memory.truncate(self.memory_words());
        for (sums, range) in
            [(&mut self.state.reports, &self.slots.reports), (&mut self.state.totals, &self.slots.totals)]
        {
            self.plan.fresh |= sums.len() != range.len();
            sums.resize(range.len(), 0);
        }
        self.plan.slots.push(self.slots);
    }

    /// This fix's place among the fixes.
    fn place(&self) -> usize {
        self.plan.slots.len()
    }

    /// Adds a WGSL file. Each kernel takes from it what its hooks call.
    pub fn source(&mut self, source: &'static str) {
        self.plan.sources.add(source);
        self.slots.sources.push(source);
    }

    /// Declares a struct to WGSL. Those of [`Self::parameters`] and [`Self::memory`] are declared already.
    pub fn declare<T: Layout>(&mut self) {
        T::declare(&mut self.plan.declarations);
    }

    /// Room for a struct or a `Vec4` that is set anew for each run.
    pub fn parameters<T: Layout>(&mut self, value: T) -> Handle<T> {
        const { assert!(T::WORDS % 4 == 0, "parameters are a struct or a `Vec4`") };
        self.declare::<T>();
        let name = format!("at{}", self.plan.structs.len());
        let _ = writeln!(self.plan.members, "    {name}: {},", T::wgsl_name());
        self.plan.structs.extend(value.to_words());
        Handle::from_text(format!("system.fixes.{name}"))
    }

    /// Room for a struct that outlasts runs and restarts, and its value for a fix that is new. A fix may have several.
    /// Checkpoints store its words, so its layout is part of their format.
    pub fn memory<T: Layout>(&mut self, fresh: T) -> Memory<T> {
        if self.recalled::<T>().is_none() {
            self.remember(fresh);
            self.plan.fresh = true;
        }
        let first = self.plan.structs.len();
        self.slots.memory.push(first..first + T::WORDS);
        Memory(Handle::new(Code { reads_memory: true, ..self.parameters(T::zero()).code() }))
    }

    /// What the next [`Self::memory`] holds from earlier steps.
    pub fn recalled<T: Layout>(&self) -> Option<T> {
        self.state.memory_at(self.memory_words())
    }

    /// Puts a value into the next [`Self::memory`], whatever that holds.
    pub fn remember<T: Layout>(&mut self, value: T) {
        let (first, memory) = (self.memory_words(), &mut self.state.memory);
        memory.resize(memory.len().max(first + T::WORDS), 0);
        memory[first..][..T::WORDS].copy_from_slice(&value.to_words());
    }

    /// Room for rows that hooks read with `table_row`. Returns the index of the first.
    pub fn table(&mut self, rows: &[Vec4]) -> u32 {
        self.plan.hash_in(
            &rows.iter().flat_map(|row| row.to_array().map(f32::to_le_bytes)).flatten().collect::<Vec<_>>(),
        );
        self.plan.tables.extend(rows);
        (self.plan.tables.len() - rows.len()) as u32
    }

    /// A number for a hook on atoms, which is another for some atom types. Those are counted from 0, and the last value counts.
    pub fn by_type(&mut self, others: f64, of_types: &[(u32, f64)]) -> Handle<f32> {
        let mut number = |value: f64| self.parameters(Vec4::splat(value as f32)).member(".x", |row| row.x);
        let others = number(others);
        of_types
            .iter()
            .fold(others, |others, &(kind, value)| Handle::new(call!(for_type(kind, number(value), others))))
    }

    pub fn sums(&mut self, count: usize) -> Sums {
        self.plan.tallies.consumed += count;
        Sums { first: self.plan.tallies.consumed - count, count }
    }

    pub fn maxima(&mut self, count: usize) -> Maxima {
        self.plan.maxima += count;
        Maxima(self.plan.maxima - count)
    }

    /// The fix's own column of vectors.
    pub fn own_column(&mut self) -> Result<PerAtom> {
        self.column(self.column.ok_or_else(|| error!("it has no `column`"))?)
    }

    /// A column of vectors, for hooks on atoms.
    pub fn column(&mut self, id: ColumnId) -> Result<PerAtom> {
        self.system.columns.find(id).map(|(place, _)| PerAtom(place))
    }

    /// Room for what [`FixState::report`] gives.
    pub fn reports(&mut self, count: usize) -> Reports {
        self.plan.tallies.reports += count;
        self.slots.reports.end += count;
        Reports(Sums { first: self.plan.tallies.reports - count, count })
    }

    /// Room for six reports that `add_virial` adds to, or for none if the fix's virial does not count. They must be its last.
    pub fn virial(&mut self) -> Reports {
        self.reports(if self.counts_virial { 6 } else { 0 })
    }

    /// Room for what [`FixState::total`] gives.
    pub fn totals(&mut self, count: usize) -> Totals {
        self.plan.tallies.totals += count;
        self.slots.totals.end += count;
        Totals(Sums { first: self.plan.tallies.totals - count, count })
    }

    /// For a hook on atoms, the way from the atom's place in the fix's column to its unwrapped position.
    pub fn displacement(&mut self) -> Result<Handle<Vec3>> {
        Ok(Handle::new(call!(displacement_from(self.origin()?))))
    }

    /// That place itself.
    pub fn origin(&mut self) -> Result<Handle<Wide>> {
        let found = self.column.map(|id| self.system.columns.find(id)).transpose()?;
        let (place, _) = found
            .filter(|(_, column)| column.content == Some(Content::Place))
            .ok_or_else(|| error!("its `column` is not one of places"))?;
        self.source(wgsl!("state/column"));
        let entries = format!("column{place}[2u * atom.index], column{place}[2u * atom.index + 1u]");
        Ok(Handle::new(Code { columns: vec![place], ..Code::new(format!("place_of_entries({entries})")) }))
    }

    /// Has the host work out some words for each tick, and returns the index of the first, for `tick_word`.
    pub fn tabulate(
        &mut self,
        words: usize,
        tabulate: impl Fn(&TickContext<'_>, &mut Vec<u32>) -> Result<()> + Send + 'static,
    ) -> u32 {
        let first: usize = self.plan.inputs.iter().map(|input| input.words).sum();
        self.plan.inputs.push(Input { words, affects_forces: true, tabulate: Box::new(tabulate) });
        first as u32
    }

    /// Says that the latest words to be tabulated matter only to steps, and not to a run's set-up. A run then goes on from
    /// the last one's forces even if they have changed.
    pub fn only_for_steps(&mut self) {
        self.plan.inputs.last_mut().into_iter().for_each(|input| input.affects_forces = false);
    }

    /// A number that the host works out for each tick.
    pub fn value(&mut self, value: impl Fn(&TickContext<'_>) -> Result<f64> + Send + 'static) -> Handle<f32> {
        let [value] = self.values(move |tick| Ok([value(tick)?]));
        value
    }

    /// Several that it works out together.
    pub fn values<const N: usize>(
        &mut self,
        values: impl Fn(&TickContext<'_>) -> Result<[f64; N]> + Send + 'static,
    ) -> [Handle<f32>; N] {
        let first = self.tabulate(N, move |tick, words| {
            values(tick).map(|values| words.extend(values.map(|value| (value as f32).to_bits())))
        });
        std::array::from_fn(|index| Handle::from_text(format!("tick_value({}u)", first as usize + index)))
    }

    /// A whole number that the host works out for each tick.
    pub fn count(&mut self, count: impl Fn(&TickContext<'_>) -> u32 + Send + 'static) -> Handle<u32> {
        let word = self.tabulate(1, move |tick, words| {
            words.push(count(tick));
            Ok(())
        });
        Handle::from_text(format!("tick_word({word}u)"))
    }

    /// A condition that the host works out for each tick.
    pub fn flag(&mut self, holds: impl Fn(&TickContext<'_>) -> bool + Send + 'static) -> Handle<bool> {
        let value = self.value(move |tick| Ok(holds(tick).into()));
        Handle::from_text(format!("({} > 0.0)", value.code().text))
    }

    /// Whether the step is a multiple of an interval. A minimisation has one landscape, so there it always is.
    pub fn due(&mut self, every: i64) -> Handle<bool> {
        if every == 1 || self.occasion.minimizes {
            Handle::from_text("true")
        } else {
            self.flag(move |tick| tick.step % every == 0)
        }
    }

    /// In a global hook, which one of its tick's actions it runs for.
    pub fn action(&self) -> Handle<u32> {
        Handle::from_text("action")
    }

    /// An error that a hook can end the run with, by passing this handle to `halt_next`.
    pub fn failure(&mut self, error: Error) -> Handle<u32> {
        self.register(error, false)
    }

    /// One for `fail_next`, whose message goes on from `atom 7 `.
    pub fn failure_of_atom(&mut self, error: Error) -> Handle<u32> {
        self.register(error, true)
    }

    fn register(&mut self, error: Error, names_atom: bool) -> Handle<u32> {
        let failures = &mut self.plan.failures;
        let known = failures.iter().position(|(known, _)| known.to_string() == error.to_string());
        let index = known.unwrap_or_else(|| {
            failures.push((error, names_atom));
            failures.len() - 1
        });
        Handle::new(reason::FIRST_OF_FIXES.checked_shl(index as u32).unwrap_or(0).code())
    }

    /// Has kernels of the fix's own end each step whose number is a multiple of an interval. This is for rare work that
    /// is no sum over atoms. `kernels` is given an assembly that has the named entry points of the fix's file, and the
    /// length of a per-atom array. In a split system they see one rank's atoms, and [`add_up`](crate::domain::add_up) joins the ranks' results.
    pub fn own_kernels(
        &mut self,
        entries: &'static [&'static str],
        every: i64,
        kernels: impl Fn(Assembly<'_>, usize) -> crate::gpu::Result<Vec<Dispatch>> + Send + 'static,
    ) {
        let (fix, memory) =
            (self.place(), self.slots.memory.first().map(|words| format!("system.fixes.at{}", words.start)));
        self.plan.fix_kernels.push(FixKernels { entries, fix, memory, every, kernels: Box::new(kernels) });
    }

    /// Has the run wait at some steps, while the host edits the atoms. `edit` says whether it has changed any.
    pub fn on_host(
        &mut self,
        steps: Steps,
        edit: impl Fn(HostEvent<'_>) -> Result<bool> + Send + 'static,
    ) -> &mut Event {
        let fix = self.place();
        self.plan.events.push_mut(Event { fix, steps, edit: Box::new(edit), only_appends: false })
    }

    /// Has the step sum the virial, for `coupled_stress`.
    pub fn need_virial(&mut self, detail: Detail) {
        self.plan.virial = self.plan.virial.max(Some(detail));
    }

    /// Follows a global hook that changes the cell, and keeps all atoms but a group's where they were. `adjust` is given each hook.
    pub fn keep_in_place(
        &mut self,
        phase: Phase,
        followers: Option<Group>,
        adjust: impl Fn(&mut Hook) -> &mut Hook,
    ) {
        self.source(wgsl!("dynamics/keeping_in_place"));
        let mut change = self.memory(CellChange::zero());
        if followers != Some(Group::ALL) {
            adjust(self.globally(phase, call!(note_cell_change(&mut change))).may_run_early());
            adjust(self.on_atoms(phase, call!(stay_behind(change, followers.unwrap_or(Group(0))))));
        }
    }

    pub fn changes_cell_along(&self, axis: usize) -> bool {
        self.plan.changed_parameters[axis]
    }

    /// Has the cell flipped when a tilt passes this share of its axis.
    pub fn flip_beyond(&mut self, limit: f32) {
        self.plan.flip_limit = Some(self.plan.flip_limit.map_or(limit, |other| other.min(limit)));
    }

    /// Has each atom make a call, with itself in `atom`.
    pub fn on_atoms(&mut self, phase: Phase, call: Code) -> &mut Hook {
        self.hook(phase, false, call)
    }

    /// Has one thread make a call, after the sums that it takes have been gathered.
    pub fn globally(&mut self, phase: Phase, call: Code) -> &mut Hook {
        self.hook(phase, true, call)
    }

    fn hook(&mut self, phase: Phase, global: bool, call: Code) -> &mut Hook {
        let (fix, statement) = (self.place(), Code { text: call.text.clone() + ";", ..call.clone() });
        let function = call.text.split('(').next().unwrap_or_default().to_owned();
        self.plan.hooks.push_mut(Hook { function, ..Hook::new(phase, fix, global, statement) })
    }
}
