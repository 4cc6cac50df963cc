//! The step loop. The host records ticks well ahead of the GPU and reads their results late. It waits only
//! for work that is already done or under way, and drains the queue only after a halt.

use std::collections::VecDeque;
use std::sync::Arc;

use super::plan::Moment;
use super::{Engine, Job};
use crate::error::Result;
use crate::measure::{Needs, PendingSample, Recipe, Sample};
use crate::state::action::{COMPUTE_FORCES, FINISH_STEP, REBUILD_FOLLOWS, REBUILT, SET_UP, START_STEP};
use crate::state::{Batch, Continuation, Report, SavedFix, Submitted, reason};
use crate::system::System;

/// While the host reads one batch's results and records another, the GPU has the rest to work on.
const BATCHES_IN_FLIGHT: usize = 2;

/// Receives a run's samples, in order and a little after their steps.
pub(crate) trait Receiver {
    /// What to sample at a step. It may be asked about a step early, and more than once.
    fn needs(&mut self, step: i64, system: &System) -> Result<Needs>;

    fn receive(&mut self, sample: &Sample, system: &System) -> Result<()>;

    /// Told that the run has been set up, and its first step is about to be taken.
    fn started(&mut self) {}

    /// Told now and then of a step that is done.
    fn reached(&mut self, _step: i64) {}

    /// Told of the step that a pause will hold the run at.
    fn holds_at(&mut self, _step: i64) {}

    /// Told that the run's last step is another than planned, and whether it has reached a result there.
    fn ends_at(&mut self, _step: i64, _is_result: bool) {}

    /// Told of something that the user should know.
    fn notice(&mut self, _text: &str) -> Result<()> {
        Ok(())
    }
}

/// What it took to keep the lists right.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Statistics {
    pub rebuilds: u64,
    /// The times that an atom outran the skin before a planned rebuild.
    pub stalls: u64,
    /// The times that lists had to grow.
    pub overflows: u64,
}

/// What the next tick does at its step.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Task {
    /// Samples a run's first step, after computing its forces unless the last run's still hold.
    SetUp {
        afresh: bool,
    },
    /// Moves on from the finished step.
    Start,
    /// Shows the host the atoms at the step's positions, for the fixes' formulas. It ends the set-up's wait.
    Peek {
        then_advance: bool,
    },
    /// Finishes the step, and starts the next unless this one is sampled.
    Advance,
    Done,
}

type Cursor = (i64, Task);

/// What the host remembers of a tick until its batch reports.
struct Recorded {
    task: Task,
    /// Where the run stands once the tick is done.
    then: Cursor,
    /// Whether it rebuilt the lists, and if so whether it sorted the atoms.
    rebuild: Option<bool>,
    /// The lists' age once it is done.
    age: u32,
    /// The hash of the values that its forces depend on.
    values_hash: u32,
    sample: Option<PendingSample>,
}

struct Run<'r, 'a> {
    job: &'r mut Job<'a>,
    receiver: &'r mut dyn Receiver,
    last: i64,
    /// Whether `last` has been brought forward.
    stopping: bool,
    /// The step that a pause holds the run at.
    hold: Option<i64>,
    statistics: Statistics,
    /// Where the ticks that are known to have run have left the run.
    confirmed: Cursor,
    /// What the fixes' formulas are evaluated on.
    known: Sample,
    /// The latest sample that the receiver was given.
    latest: Option<Sample>,
}

impl<'r, 'a> Run<'r, 'a> {
    fn new(job: &'r mut Job<'a>, receiver: &'r mut dyn Receiver, last: i64) -> Self {
        let first = job.clock.span[0];
        let (known, confirmed) = (Sample::empty(job.system, first), (first, Task::Done));
        Self {
            job,
            receiver,
            last,
            stopping: false,
            hold: None,
            statistics: Statistics::default(),
            confirmed,
            known,
            latest: None,
        }
    }

    /// Takes in the remote's wishes, given the next tick to record.
    fn steer(&mut self, (step, _): Cursor) {
        let stops = self.job.remote.wants_to_stop();
        if stops && step < self.last - 1 && !self.stopping {
            (self.last, self.stopping) = (step + 1, true);
            self.receiver.ends_at(self.last, false);
        }
        let from = self.hold.unwrap_or(step);
        let allowed = if stops { None } else { self.job.remote.take_steps(self.last.abs_diff(from)) };
        self.hold = allowed.map(|steps| from + steps as i64);
        self.hold.inspect(|&step| self.receiver.holds_at(step));
    }

    /// Whether a tick is not to be recorded for now.
    fn rests_at(&self, (step, task): Cursor) -> bool {
        task == Task::Done || (task == Task::Start && self.hold == Some(step))
    }

    fn steps_taken(&self, step: i64) -> u64 {
        self.job.continuation.steps_taken.wrapping_add(step.abs_diff(self.job.clock.span[0]))
    }

    fn moment(&mut self, step: i64, next_step: i64) -> Moment<'_> {
        self.known.step = step;
        let Job { scope, system, clock, remote, .. } = &*self.job;
        Moment {
            imposed_temperature: remote.temperature(),
            step,
            next_step,
            steps_taken: self.steps_taken(step),
            clock: *clock,
            scope: scope.at(system, &self.known, *clock),
        }
    }
}

impl Engine {
    /// Runs a job from its first step to its last, which are always sampled. Returns the last sample.
    pub async fn run(
        &mut self,
        job: &mut Job<'_>,
        receiver: &mut dyn Receiver,
    ) -> Result<(Statistics, Option<Sample>)> {
        self.in_mid_run = true;
        self.configure(job, true)?;
        let [first, last] = job.clock.span;
        let mut run = Run::new(job, receiver, first);
        if self.plan.lockstep.is_some() {
            run.receiver.notice(
                "a fix's variable depends on the state, so each step waits for the host, which is slow",
            )?;
            self.drive(&mut run, Task::Peek { then_advance: false }).await?;
        }
        let (_, values_hash) = self.plan.tabulate(&run.moment(first, first))?;
        let (now, then) = (self.signature(run.job, values_hash), run.job.continuation.signature);
        let afresh = match run.job.only_looks {
            true => then.is_none_or(|[potential, _]| potential != now[0]),
            false => self.plan.fresh || then != Some(now),
        };
        if afresh {
            run.job.fixes.iter_mut().for_each(|entry| entry.fix.forget_forces(&mut entry.state));
            self.upload_fixes(run.job)?;
        }
        self.drive(&mut run, Task::SetUp { afresh }).await?;

        if run.job.only_looks {
            run.job.continuation.signature = then.filter(|_| !afresh);
        }
        run.receiver.started();
        (run.last, run.statistics.rebuilds) = (last, 0);
        self.drive(&mut run, if first < last { Task::Start } else { Task::Done }).await?;
        run.job.continuation.steps_taken = run.steps_taken(run.last);
        run.job.continuation.frame = Some(self.state.frame.clone());
        self.in_mid_run = false;
        Ok((run.statistics, run.latest))
    }

    fn signature(&self, job: &Job<'_>, values_hash: u32) -> [u32; 2] {
        let potential = [&[self.forces.signature()], job.potential.elements()].concat();
        let rest = [self.plan.signature(), (job.clock.timestep as f32).to_bits(), values_hash];
        [&potential[..], &rest].map(|words| crc32fast::hash(bytemuck::cast_slice(words)))
    }

    /// Goes on from the confirmed step, starting with a task, until there is none left.
    async fn drive(&mut self, run: &mut Run<'_, '_>, task: Task) -> Result<()> {
        run.confirmed.1 = task;
        let mut cursor = run.confirmed;
        let mut in_flight = VecDeque::new();
        loop {
            if in_flight.is_empty() && self.state.control.needs_reset() {
                self.state.control.reset(&self.state.gpu)?;
            }
            run.steer(cursor);
            while !run.rests_at(cursor)
                && (in_flight.is_empty() || (in_flight.len() < BATCHES_IN_FLIGHT && !self.must_wait(cursor)))
            {
                in_flight.push_back(self.record_batch(run, &mut cursor)?);
            }
            let Some((submitted, ticks)) = in_flight.pop_front() else {
                if cursor.1 == Task::Done {
                    return Ok(());
                }
                run.job.remote.permission().await;
                continue;
            };
            let report = submitted.report().await?;
            self.pace.reported();
            let mut skipped =
                ticks.iter().skip(report.ticks_run).chain(in_flight.iter().flat_map(|(_, ticks)| ticks));
            let sort_was_skipped = skipped.any(|tick| tick.rebuild == Some(true));
            self.take_in(run, &report, ticks).await?;
            if report.header.reasons != 0 {
                in_flight.clear();
                cursor = run.confirmed;
                self.schedule.restart(sort_was_skipped);
                run.statistics.overflows +=
                    u64::from(report.header.reasons & (reason::LIST_IS_FULL | reason::BONDS_ARE_FULL) != 0);
                self.recover(run.job, &report.header, cursor.0).await?;
            } else if self.lists.follow_cell(&self.state)? {
                self.schedule.restart(false);
                self.bind(run.job)?;
            }
        }
    }

    /// Whether the next tick cannot be recorded before all earlier ones have reported.
    fn must_wait(&self, (_, task): Cursor) -> bool {
        self.state.control.needs_reset() || (self.plan.lockstep.is_some() && task == Task::Advance)
    }

    /// How a tick samples, if it does.
    fn recipe(&mut self, run: &mut Run<'_, '_>, (step, task): Cursor) -> Result<Option<Arc<Recipe>>> {
        let needs = match task {
            Task::SetUp { .. } => Some(run.receiver.needs(step, run.job.system)?),
            Task::Advance => {
                let ends = step == run.last || run.hold == Some(step);
                Some(run.receiver.needs(step, run.job.system)?)
                    .filter(|&needs| needs != Needs::NOTHING || ends)
            }
            Task::Peek { .. } => self.plan.lockstep,
            Task::Start | Task::Done => None,
        };
        let subject = (&self.state, &self.lists, &self.forces);
        needs.map(|needs| self.sampler.recipe(needs, subject, run.moment(step, step).scope)).transpose()
    }

    fn record_batch(
        &mut self,
        run: &mut Run<'_, '_>,
        cursor: &mut Cursor,
    ) -> Result<(Submitted, Vec<Recorded>)> {
        let mut batch = self.state.control.begin(&self.state.gpu);
        let mut ticks = Vec::new();
        while batch.ticks() < self.pace.ticks() && !run.rests_at(*cursor) {
            let recipe = self.recipe(run, *cursor)?;
            if !batch.has_room_for(recipe.as_ref().map_or(0, |recipe| recipe.words)) {
                break;
            }
            let is_per_atom = recipe.as_ref().is_some_and(|recipe| recipe.holds.is_per_atom());
            let tick = self.record_tick(&mut batch, run, *cursor, recipe)?;
            *cursor = tick.then;
            ticks.push(tick);
            // One copy of the atoms a batch bounds the memory that waits for a slow disk.
            if is_per_atom || self.must_wait(*cursor) {
                break;
            }
        }
        Ok((self.state.control.submit(&self.state.gpu, batch)?, ticks))
    }

    fn record_tick(
        &mut self,
        batch: &mut Batch,
        run: &mut Run<'_, '_>,
        (step, task): Cursor,
        recipe: Option<Arc<Recipe>>,
    ) -> Result<Recorded> {
        let lockstep = self.plan.lockstep.is_some();
        let interludes =
            self.kernels.interludes.iter().filter(|(every, _)| task == Task::Advance && step % every == 0);
        let (mut actions, then) = match task {
            Task::SetUp { afresh: true } => (COMPUTE_FORCES | SET_UP, (step, Task::Done)),
            Task::SetUp { afresh: false } | Task::Peek { then_advance: false } | Task::Done => {
                (0, (step, Task::Done))
            }
            Task::Peek { then_advance: true } => (0, (step, Task::Advance)),
            Task::Start => (
                START_STEP,
                (step + 1, if lockstep { Task::Peek { then_advance: true } } else { Task::Advance }),
            ),
            Task::Advance if step == run.last => (COMPUTE_FORCES | FINISH_STEP, (step, Task::Done)),
            Task::Advance if recipe.is_some() || lockstep || interludes.clone().next().is_some() => {
                (COMPUTE_FORCES | FINISH_STEP, (step, Task::Start))
            }
            Task::Advance => (COMPUTE_FORCES | FINISH_STEP | START_STEP, (step + 1, Task::Advance)),
        };
        let peeks = matches!(task, Task::Peek { .. });
        let (values, values_hash) =
            if peeks { Default::default() } else { self.plan.tabulate(&run.moment(step, then.0))? };
        let rebuild = self.schedule.take_rebuild();
        actions |= if rebuild.is_some() { REBUILT } else { 0 };
        actions |= if actions & START_STEP != 0 && self.schedule.count_move() { REBUILD_FOLLOWS } else { 0 };
        let slot = batch.tick(
            actions,
            recipe.as_ref().map_or(0, |recipe| recipe.words),
            run.steps_taken(step),
            &values,
        );

        if let Some(sort) = rebuild {
            self.lists.rebuild(batch, sort);
        }
        recipe.iter().for_each(|recipe| batch.run(&recipe.before));
        if actions & COMPUTE_FORCES != 0 {
            batch.run(&self.kernels.prepare);
            if actions & START_STEP == 0 {
                batch.run(&self.kernels.clear_reports);
            }
        }
        self.kernels
            .stages
            .iter()
            .filter(|(works_in, _)| works_in & actions != 0)
            .for_each(|(_, dispatches)| batch.run(dispatches));
        interludes.for_each(|(_, dispatches)| batch.run(dispatches));
        let sample = recipe.map(|recipe| recipe.finish(batch, &self.state, step, slot)).transpose()?;
        Ok(Recorded { task, then, rebuild, age: self.schedule.age(), values_hash, sample })
    }

    /// Hands over the samples of the ticks that ran, and learns from how far atoms moved.
    async fn take_in(&mut self, run: &mut Run<'_, '_>, report: &Report, ticks: Vec<Recorded>) -> Result<()> {
        let (mut oldest, mut latest) = (0, 0);
        for tick in ticks.into_iter().take(report.ticks_run) {
            run.confirmed = tick.then;
            run.statistics.rebuilds += u64::from(tick.rebuild.is_some());
            (oldest, latest) = (oldest.max(tick.age), tick.age);
            let Some(pending) = tick.sample else { continue };
            self.state.take_in(report.words(pending.slot), &mut self.words);
            self.plan.store(&self.words, run.job);
            let mut sample = pending.decode(report, &self.state, run.job.system).await?;
            run.job.system.cell = sample.cell.clone();
            self.show_cell(run.job);
            sample.fixes =
                run.job.fixes.iter().map(|entry| entry.report(run.job.system, &sample.cell)).collect();
            if matches!(tick.task, Task::Peek { .. }) {
                run.known = sample;
                continue;
            }
            run.job.continuation.signature = Some(self.signature(run.job, tick.values_hash));
            if sample.system.is_some() {
                let (steps_taken, frame) = (run.steps_taken(sample.step), Some(self.state.frame.clone()));
                let fixes = run.job.fixes.iter().map(SavedFix::from).collect();
                sample.continuation =
                    Continuation { steps_taken, frame, fixes, ..run.job.continuation.clone() };
            }
            run.receiver.receive(&sample, run.job.system)?;
            run.latest = Some(sample);
        }
        if report.header.reasons & reason::LIST_IS_STALE != 0 {
            run.statistics.stalls += 1;
            self.schedule.stalled(latest);
        } else if oldest > 0 {
            self.schedule.learn(report.header.strain_on_leash.into(), oldest);
        }
        run.receiver.reached(run.confirmed.0);
        Ok(())
    }
}
