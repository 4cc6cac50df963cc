//! How a fix joins the step: it asks for room, and adds calls of its WGSL functions to the step's phases.
//!
//! What it is given back is WGSL text that names the room, for use in those calls. Hooks on atoms work on
//! `atom`. A global hook has its fix's memory in `memory`, which is saved after it, and the
//! tick's action that it runs for in `action`.

use std::fmt::Write;

use bytemuck::Pod;

use super::plan::{Home, Input, Interlude, Moment, Plan};
use super::shared::Detail;
use crate::error::Result;
use crate::gpu::{Assembly, Dispatch};
use crate::measure::{Clock, Scope};
use crate::state::{FixState, Frame, action};
use crate::system::System;

/// In the order of a tick, which finishes one step and starts the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    PostForce,
    /// When the total force is known, and velocities are still those of the half step.
    AfterForces,
    FinalIntegrate,
    EndOfStep,
    InitialIntegrate,
}

#[derive(Clone)]
pub(crate) struct Hook {
    pub(super) phase: Phase,
    /// Its fix's place among the fixes.
    pub(super) fix: usize,
    pub(super) global: bool,
    /// The ticks that it runs in.
    pub(super) actions: u32,
    /// Whether it adds to sums or, if it is global, reads them.
    pub(super) sums: bool,
    /// Whether it uses the cell or, if it is global, changes it.
    pub(super) cell: bool,
    /// For a global hook, where its fix's memory is.
    pub(super) memory: Option<String>,
    pub(super) code: String,
}

impl Hook {
    pub(super) fn new(phase: Phase, fix: usize, global: bool, code: String) -> Self {
        let actions = match phase {
            Phase::PostForce | Phase::AfterForces => action::COMPUTE_FORCES,
            Phase::FinalIntegrate | Phase::EndOfStep => action::FINISH_STEP,
            Phase::InitialIntegrate => action::START_STEP,
        };
        Self { phase, fix, global, actions, sums: false, cell: false, memory: None, code }
    }

    pub fn with_sums(&mut self) -> &mut Self {
        self.sums = true;
        self
    }

    pub fn with_cell(&mut self) -> &mut Self {
        self.cell = true;
        self
    }

    pub fn also_at_set_up(&mut self) -> &mut Self {
        self.actions |= action::SET_UP;
        self
    }
}

/// A fix's WGSL: its structs, its hooks on atoms, and its global hooks. Any may be empty.
pub(crate) type Sources = [&'static str; 3];

pub(crate) struct Joining<'p, 'a> {
    pub(super) plan: &'p mut Plan,
    pub state: &'p mut FixState,
    pub scope: Scope<'a>,
    /// Right in all but its atoms' positions, velocities and forces.
    pub system: &'a System,
    pub clock: Clock,
    pub frame: &'p Frame,
    /// Whether the run is at its first step.
    pub starting: bool,
    /// Whether any fix changes velocities at the end of a step.
    pub rescaled: bool,
    home: Home,
    memory: Option<String>,
}

impl<'p, 'a> Joining<'p, 'a> {
    pub(super) fn new(
        plan: &'p mut Plan,
        state: &'p mut FixState,
        scope: Scope<'a>,
        frame: &'p Frame,
        [starting, rescaled]: [bool; 2],
    ) -> Result<Self> {
        let (view, [_, reports, totals]) = (scope.view()?, plan.tallies);
        let home = Home { memory: 0..0, reports: reports..reports, totals: totals..totals };
        Ok(Self {
            plan,
            state,
            scope,
            system: view.system,
            clock: view.clock,
            frame,
            starting,
            rescaled,
            home,
            memory: None,
        })
    }

    pub(super) fn finish(self) {
        self.state.memory.truncate(self.home.memory.len());
        for (sums, range) in
            [(&mut self.state.reports, &self.home.reports), (&mut self.state.totals, &self.home.totals)]
        {
            self.plan.fresh |= sums.len() != range.len();
            sums.resize(range.len(), 0);
        }
        self.plan.homes.push(self.home);
    }

    pub fn sources(&mut self, sources: Sources) {
        self.plan.sources.iter_mut().zip(sources).for_each(|(all, source)| all.push(source));
    }

    fn member(&mut self, wgsl_type: &str, words: &[u32]) -> String {
        let name = format!("at{}", self.plan.structs.len());
        let _ = writeln!(self.plan.members, "    {name}: {wgsl_type},");
        self.plan.structs.extend(words);
        format!("system.fixes.{name}")
    }

    /// Room for a struct that is set anew for each run. Its size is a multiple of 16 bytes.
    pub fn parameters<T: Pod>(&mut self, wgsl_type: &str, value: T) -> String {
        self.member(wgsl_type, bytemuck::cast_slice(&[value]))
    }

    /// Room for the fix's one struct that outlasts runs and restarts.
    pub fn memory<T: Pod>(&mut self, wgsl_type: &str, fresh: T) -> String {
        if self.state.memory::<T>().is_none() {
            self.state.memory = bytemuck::cast_slice(&[fresh]).to_vec();
            self.plan.fresh = true;
        }
        let first = self.plan.structs.len();
        self.home.memory = first..first + self.state.memory.len();
        let member = self.member(wgsl_type, &vec![0; self.home.memory.len()]);
        self.memory.insert(member).clone()
    }

    /// The first of some sums that the next global hook reads.
    pub fn sums(&mut self, count: usize) -> String {
        self.plan.tallies[0] += count;
        format!("{}u", self.plan.tallies[0] - count)
    }

    /// The first of some [`FixState::reports`], to be added to only in ticks that start no step.
    pub fn reports(&mut self, count: usize) -> String {
        self.plan.tallies[1] += count;
        self.home.reports.end += count;
        format!("CONSUMED + {}u", self.plan.tallies[1] - count)
    }

    /// The first of some [`FixState::totals`].
    pub fn totals(&mut self, count: usize) -> String {
        self.plan.tallies[2] += count;
        self.home.totals.end += count;
        format!("TOTALS + {}u", self.plan.tallies[2] - count)
    }

    /// Has the host work out some words for each tick, and returns the index of the first.
    pub fn tabulate(
        &mut self,
        words: usize,
        affects_forces: bool,
        tabulate: impl Fn(&Moment<'_>, &mut Vec<u32>) -> Result<()> + Send + 'static,
    ) -> usize {
        let first = self.plan.inputs.iter().map(|input| input.words).sum();
        self.plan.inputs.push(Input { words, affects_forces, tabulate: Box::new(tabulate) });
        first
    }

    /// A number that the host works out for each tick.
    pub fn value(
        &mut self,
        affects_forces: bool,
        value: impl Fn(&Moment<'_>) -> Result<f64> + Send + 'static,
    ) -> String {
        let index = self.tabulate(1, affects_forces, move |moment, words| {
            value(moment).map(|value| words.push((value as f32).to_bits()))
        });
        format!("tick_value({index}u)")
    }

    /// Whether the step is a multiple of an interval.
    pub fn due(&mut self, every: i64, affects_forces: bool) -> String {
        if every == 1 {
            return "true".into();
        }
        format!("({} > 0.0)", self.value(affects_forces, move |moment| Ok((moment.step % every == 0).into())))
    }

    /// Has kernels of its own end each step whose number is a multiple of an interval.
    /// This is for rare work that is no sum over atoms. They are made from the assembly of a global kernel and the
    /// number of atoms.
    pub fn interlude(
        &mut self,
        label: &'static str,
        every: i64,
        kernels: impl Fn(Assembly<'_>, usize) -> crate::gpu::Result<Vec<Dispatch>> + Send + 'static,
    ) {
        let fix = self.plan.homes.len();
        self.plan.interludes.push(Interlude { label, fix, every, kernels: Box::new(kernels) });
    }

    /// Has the step sum the virial into `system.fixes.latest`.
    pub(super) fn need_virial(&mut self, detail: Detail) {
        self.plan.virial = self.plan.virial.max(Some(detail));
    }

    /// Has the cell flipped when a tilt passes this share of its axis.
    pub fn flip_beyond(&mut self, limit: f32) {
        self.plan.flip_limit = Some(self.plan.flip_limit.map_or(limit, |other| other.min(limit)));
    }

    fn hook(&mut self, phase: Phase, global: bool, code: String) -> &mut Hook {
        self.plan.hooks.push_mut(Hook::new(phase, self.plan.homes.len(), global, code))
    }

    /// Adds statements for each atom.
    pub fn on_atoms(&mut self, phase: Phase, code: String) -> &mut Hook {
        self.hook(phase, false, code)
    }

    /// Adds statements for one thread.
    pub fn globally(&mut self, phase: Phase, code: String) -> &mut Hook {
        let memory = self.memory.clone();
        let hook = self.hook(phase, true, code);
        hook.memory = memory;
        hook
    }
}
