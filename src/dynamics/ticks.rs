//! Recording ticks, and batches of them.

use std::sync::Arc;

use super::Engine;
use super::engine::Work;
use super::run::Run;
use crate::error::{Result, ensure};
use crate::measure::{Needs, PendingSample, SamplePlan};
use crate::neighbor::Age;
use crate::state::action::{COMPUTE_FORCES, FINISH_STEP, REBUILD_FOLLOWS, REBUILT, SET_UP, START_STEP};
use crate::state::{Batch, Orders, Submitted};
use crate::system::Group;

/// What the next tick does at its step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Task {
    /// Samples a run's first step, after computing its forces unless the last run's still hold.
    SetUp {
        afresh: bool,
    },
    /// Moves on from the finished step.
    Start,
    /// Lets fixes edit the atoms on the host, which is no tick. See `events.rs`.
    Edit,
    /// Samples the atoms before the step's forces, for fixes' formulas that only the host can evaluate. At a run's first
    /// step no `Advance` follows.
    Peek {
        then_advance: bool,
    },
    /// Finishes the step, and starts the next unless this one is sampled.
    Advance,
    Done,
}

pub(super) type Cursor = (i64, Task);

/// What the host remembers of a tick until its batch reports.
pub(super) struct Recorded {
    pub task: Task,
    /// Where the run stands once the tick is done.
    pub then: Cursor,
    /// Whether it rebuilt the lists, and if so whether it sorted the atoms.
    pub rebuild: Option<bool>,
    /// The lists' age once it is done.
    pub age: Age,
    /// The hash of the values that its forces depend on.
    pub values_hash: u32,
    /// Its samples, in order. One taken in the middle of the step has the place of the fix that it is taken ahead of.
    pub samples: Vec<(Option<usize>, PendingSample)>,
}

impl Recorded {
    pub fn copies_atoms(&self) -> bool {
        self.samples.iter().any(|(_, sample)| sample.has_atoms())
    }
}

/// A tick as far as it takes a script's formulas to work it out.
struct Draft {
    actions: u32,
    then: Cursor,
    values: Vec<u32>,
    values_hash: u32,
    /// The samples to take ahead of some fixes' ends of the step, and that of the finished step.
    mid_step: Vec<(usize, Arc<SamplePlan>)>,
    sample_plan: Option<Arc<SamplePlan>>,
    /// The words that each of those reads of the tick, in the same order.
    sample_values: Vec<Vec<u32>>,
}

impl Draft {
    fn sample_plans(&self) -> impl Iterator<Item = &Arc<SamplePlan>> {
        self.mid_step.iter().map(|(_, sample_plan)| sample_plan).chain(&self.sample_plan)
    }
}

impl Engine {
    /// Whether the next tick cannot be recorded before all earlier ones have reported.
    pub(super) fn must_wait(&self, run: &Run<'_, '_>, (step, task): Cursor) -> bool {
        self.evaluator.state.control.needs_reset()
            || self.awaits_update
            || (task == Task::Start && run.receiver.may_end_at(step))
            || (self.plan.lockstep.is_some() && task == Task::Advance)
    }

    pub(super) fn task_after_moving(&self) -> Task {
        if self.plan.lockstep.is_some() { Task::Peek { then_advance: true } } else { Task::Advance }
    }

    fn draft(&mut self, run: &mut Run<'_, '_>, (step, task): Cursor) -> Result<Draft> {
        let (lockstep, advances) = (self.plan.lockstep.is_some(), task == Task::Advance);
        let mut needs = match task {
            Task::SetUp { .. } if run.job.measure_only => Some(run.receiver.needs(step, run.job.system)?),
            // The skin is chosen by how fast the atoms are.
            Task::SetUp { .. } => Some(run.receiver.needs(step, run.job.system)? | Needs::motion(Group::ALL)),
            Task::Advance => {
                let ends = step == run.last || run.hold == Some(step);
                Some(run.receiver.needs(step, run.job.system)?)
                    .filter(|&needs| needs != Needs::NOTHING || ends)
            }
            Task::Peek { .. } => self.plan.lockstep.map(Needs::without_updates),
            Task::Start | Task::Edit | Task::Done => None,
        };
        let mid_step =
            run.job.mid_step_samples.iter().map(|&fix| (fix, run.receiver.needs_before(fix, step)));
        let mut mid_step: Vec<_> =
            mid_step.filter(|&(_, needs)| advances && needs != Needs::NOTHING).collect();
        // An update is made once in a step, for the first sample that asks for it.
        let mut made = 0;
        for needs in mid_step.iter_mut().map(|(_, needs)| needs).chain(&mut needs) {
            (needs.updates, made) = (needs.updates & !made, made | needs.updates);
        }
        let has_fix_kernels = self.plan.fix_kernels.iter().any(|own| step % own.every == 0);
        let pauses = needs.is_some() || !mid_step.is_empty() || has_fix_kernels;
        let next = step.saturating_add(1);
        let arrival = (next, if self.has_event_at(next) { Task::Edit } else { self.task_after_moving() });
        let (actions, then) = match task {
            Task::SetUp { afresh: true } => (COMPUTE_FORCES | SET_UP, (step, Task::Done)),
            Task::SetUp { afresh: false } | Task::Peek { then_advance: false } | Task::Edit | Task::Done => {
                (0, (step, Task::Done))
            }
            Task::Peek { then_advance: true } => (0, (step, Task::Advance)),
            Task::Start => (START_STEP, arrival),
            Task::Advance if step == run.last => (COMPUTE_FORCES | FINISH_STEP, (step, Task::Done)),
            Task::Advance if pauses || lockstep => (COMPUTE_FORCES | FINISH_STEP, (step, Task::Start)),
            Task::Advance => (COMPUTE_FORCES | FINISH_STEP | START_STEP, arrival),
        };
        let (values, values_hash) =
            self.plan.tabulate(&run.tick_context(step, then.0), matches!(task, Task::Peek { .. }))?;
        let (subject, scope) = (&self.evaluator, run.tick_context(step, step).scope);
        let mut sample_plan = |needs| self.sampler.sample_plan(needs, subject, scope);
        let mid_step =
            mid_step.into_iter().map(|(fix, needs)| Ok((fix, sample_plan(needs)?))).collect::<Result<_>>()?;
        let sample_plan = needs.map(sample_plan).transpose()?;
        let mut draft =
            Draft { actions, then, values, values_hash, mid_step, sample_plan, sample_values: Vec::new() };
        draft.sample_values =
            draft.sample_plans().map(|sample_plan| sample_plan.values(&scope)).collect::<Result<_>>()?;
        Ok(draft)
    }

    /// Submits ticks from the cursor on. One that cannot be drafted ends the batch, or fails it if it is the first.
    pub(super) fn record_batch(
        &mut self,
        run: &mut Run<'_, '_>,
        cursor: &mut Cursor,
    ) -> Result<Result<(Submitted, Vec<Recorded>)>> {
        let mut batch = self.evaluator.state.begin_batch()?;
        let mut ticks = Vec::new();
        while !run.rests_at(*cursor) {
            let draft = match self.draft(run, *cursor) {
                Ok(draft) => draft,
                Err(error) if ticks.is_empty() => return Ok(Err(error)),
                Err(_) => break,
            };
            if !batch.has_room_for(
                1 + draft.mid_step.len(),
                draft.sample_plans().map(|sample_plan| sample_plan.words).sum(),
            ) {
                ensure!(!ticks.is_empty(), "too many fixes sample a step at different points of it");
                break;
            }
            let moved_to = (draft.then.0 > cursor.0).then(|| draft.then.0.abs_diff(run.job.clock.span[0]));
            let tick = self.record_tick(&mut batch, *cursor, run.steps_taken(cursor.0), moved_to, draft)?;
            *cursor = tick.then;
            // One tick's copies of the atoms a batch bound the memory that waits for a slow disk.
            if ticks.push_mut(tick).copies_atoms()
                || self.must_wait(run, *cursor)
                || self.pace.ends_batch(batch.ticks(), moved_to)
            {
                break;
            }
        }
        Ok(Ok((self.evaluator.state.control.submit(&self.evaluator.state.gpu, batch)?, ticks)))
    }

    /// Records what brings the lists and any ghosts up to date. While the ghosts' positions travel, the forces may start on the interior.
    pub(super) fn record_neighbors(&self, batch: &mut Batch, rebuild: Option<bool>, starts_on_forces: bool) {
        let duties = &self.evaluator.state.duties;
        if let Some(sort) = rebuild {
            self.evaluator.lists.rebuild(batch, sort);
            return batch.run(&self.kernels.after_migration);
        }
        batch.perform(&duties.send_halo);
        batch.run(if starts_on_forces { &self.kernels.interior } else { &[] });
        batch.perform(&duties.receive_halo);
    }

    fn record_tick(
        &mut self,
        batch: &mut Batch,
        (step, task): Cursor,
        steps_taken: u64,
        moved_to: Option<u64>,
        Draft { mut actions, then, values, values_hash, mid_step, sample_plan, sample_values }: Draft,
    ) -> Result<Recorded> {
        let rebuild = self.schedule.take_rebuild();
        actions |= if rebuild.is_some() { REBUILT } else { 0 };
        actions |=
            if moved_to.is_some_and(|steps| self.schedule.count_move(steps)) { REBUILD_FOLLOWS } else { 0 };
        let orders = Orders { actions, steps_taken, lead: self.schedule.lead() as f32, values: &values };
        let words = sample_plan.as_ref().map_or(0, |sample_plan| sample_plan.words);
        let slot = batch.tick(&orders, words, sample_values.get(mid_step.len()).map_or(&[], Vec::as_slice));
        let mid_step: Vec<_> = (mid_step.into_iter().zip(&sample_values))
            .map(|((fix, sample_plan), values)| {
                (fix, batch.slot(&orders, sample_plan.words, values), sample_plan)
            })
            .collect();

        let (computes, is_sampled) =
            (actions & COMPUTE_FORCES != 0, sample_plan.is_some() || !mid_step.is_empty());
        let has_neighbors = computes || is_sampled || rebuild.is_some();
        if has_neighbors {
            self.record_neighbors(batch, rebuild, computes);
        }
        mid_step.iter().for_each(|(_, slot, sample_plan)| batch.run_in(*slot, &sample_plan.before));
        sample_plan.iter().for_each(|sample_plan| batch.run_in(slot, &sample_plan.before));
        if computes {
            batch.run(&self.kernels.prepare);
        }
        // No rank may overwrite an atom's state in a tick that another has given up and will run again.
        if !has_neighbors || rebuild.is_some() || self.lists().may_overflow {
            batch.perform(&self.evaluator.state.duties.agree);
        }
        if computes && actions & START_STEP == 0 {
            batch.run(&self.kernels.clear_reports);
        }
        let (mut mid_step, mut samples) = (mid_step.into_iter().peekable(), Vec::new());
        for work in &self.kernels.sequence {
            match work {
                Work::Stage(works_in, dispatches) if works_in & actions != 0 => batch.run(dispatches),
                Work::FixKernels(every, dispatches) if task == Task::Advance && step % every == 0 => {
                    batch.run(dispatches)
                }
                Work::MidStepSample(before) => {
                    if let Some((fix, slot, sample_plan)) = mid_step.next_if(|(fix, ..)| fix == before) {
                        samples
                            .push((Some(fix), sample_plan.finish(batch, &self.evaluator.state, step, slot)?));
                    }
                }
                Work::Stage(..) | Work::FixKernels(..) => {}
            }
        }
        if let Some(sample_plan) = sample_plan {
            samples.push((None, sample_plan.finish(batch, &self.evaluator.state, step, slot)?));
        }
        self.awaits_update |= samples.iter().any(|(_, sample)| sample.updates_on_host());
        Ok(Recorded { task, then, rebuild, age: self.schedule.age(), values_hash, samples })
    }
}
