//! The step loop. The host records ticks well ahead of the GPU and reads their results late. It waits only
//! for work that is already done or under way, and drains the queue only after a halt.

use std::collections::VecDeque;

use super::{Engine, Setup};
use crate::error::Result;
use crate::measure::{Needs, PendingSample, Sample, Sampler};
use crate::state::action::{COMPUTE_FORCES, FINISH_STEP, REBUILD_FOLLOWS, START_STEP};
use crate::state::{Batch, Report, Submitted, reason};
use crate::system::System;

/// While the host reads one batch's results and records another, the GPU has the rest to work on.
const BATCHES_IN_FLIGHT: usize = 2;

/// Receives a run's samples, in order and a little after their steps.
pub(crate) trait Observer {
    /// What to sample at a step. It may be asked about a step early, and more than once.
    fn needs(&self, step: i64) -> Needs;

    fn observe(&mut self, sample: Sample, system: &System) -> Result<()>;

    /// Told now and then of a step that is done.
    fn reached(&mut self, _step: i64) {}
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

/// The next tick to record.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cursor {
    /// Compute the forces at a run's first step.
    SetUp(i64),
    /// Sample the finished step.
    Sample(i64),
    /// Move on from the finished step.
    Start(i64),
    /// With the atoms at this step's positions, finish it, and start the next unless it is sampled.
    Advance(i64),
    Done(i64),
}

impl Cursor {
    fn step(self) -> i64 {
        let (Self::SetUp(step)
        | Self::Sample(step)
        | Self::Start(step)
        | Self::Advance(step)
        | Self::Done(step)) = self;
        step
    }
}

/// What the host remembers of a tick until its batch reports.
struct Recorded {
    /// Where the run stands once the tick is done.
    then: Cursor,
    /// Whether it rebuilt the lists, and if so whether it sorted the atoms.
    rebuild: Option<bool>,
    /// The lists' age once it is done.
    age: u32,
    sample: Option<PendingSample>,
}

struct Run<'a> {
    system: &'a mut System,
    setup: Setup<'a>,
    last: i64,
    observer: &'a mut dyn Observer,
    statistics: Statistics,
    /// Where the ticks that are known to have run have left the run.
    confirmed: Cursor,
}

impl Engine {
    /// Computes the forces at `step` and samples it.
    pub async fn set_up(
        &mut self,
        system: &mut System,
        setup: Setup<'_>,
        step: i64,
        observer: &mut dyn Observer,
    ) -> Result<Statistics> {
        let statistics = Statistics::default();
        self.drive(Run { system, setup, last: step, observer, statistics, confirmed: Cursor::SetUp(step) })
            .await
    }

    /// Advances from `first`, which has been set up, to `last`, which is always sampled.
    pub async fn run(
        &mut self,
        system: &mut System,
        setup: Setup<'_>,
        [first, last]: [i64; 2],
        observer: &mut dyn Observer,
    ) -> Result<Statistics> {
        let confirmed = if first < last { Cursor::Start(first) } else { Cursor::Done(last) };
        self.drive(Run { system, setup, last, observer, statistics: Statistics::default(), confirmed }).await
    }

    async fn drive(&mut self, mut run: Run<'_>) -> Result<Statistics> {
        let mut cursor = run.confirmed;
        let mut in_flight = VecDeque::new();
        loop {
            if in_flight.is_empty() && self.state.control.needs_reset() {
                self.state.control.reset(&self.state.gpu)?;
            }
            while in_flight.len() < BATCHES_IN_FLIGHT
                && !matches!(cursor, Cursor::Done(_))
                && !self.state.control.needs_reset()
            {
                in_flight.push_back(self.record_batch(&run, &mut cursor)?);
            }
            let Some((submitted, ticks)) = in_flight.pop_front() else { return Ok(run.statistics) };
            let report = submitted.report().await?;
            let skipped =
                ticks.iter().skip(report.ticks_run).chain(in_flight.iter().flat_map(|(_, ticks)| ticks));
            let sort_was_skipped = skipped.clone().any(|tick| tick.rebuild == Some(true));
            self.take_in(&mut run, &report, ticks).await?;
            if report.header.reasons != 0 {
                in_flight.clear();
                cursor = run.confirmed;
                self.schedule.restart(sort_was_skipped);
                run.statistics.overflows +=
                    u64::from(report.header.reasons & (reason::LIST_IS_FULL | reason::BONDS_ARE_FULL) != 0);
                self.recover(run.system, run.setup, &report.header, cursor.step()).await?;
            }
        }
    }

    fn record_batch(&mut self, run: &Run<'_>, cursor: &mut Cursor) -> Result<(Submitted, Vec<Recorded>)> {
        let mut batch = self.state.control.begin(&self.state.gpu);
        let mut ticks = Vec::new();
        let size = self.batch_size();
        while batch.ticks() < size && batch.has_room_for(Sampler::WORDS) && !matches!(cursor, Cursor::Done(_))
        {
            let tick = self.record_tick(&mut batch, run, *cursor)?;
            // One copy of the atoms a batch bounds the memory that waits for a slow disk.
            let ends_batch =
                matches!(*cursor, Cursor::Sample(step) if run.observer.needs(step).is_per_atom());
            *cursor = tick.then;
            ticks.push(tick);
            if ends_batch {
                break;
            }
        }
        Ok((self.state.control.submit(&self.state.gpu, batch)?, ticks))
    }

    fn record_tick(&mut self, batch: &mut Batch, run: &Run<'_>, cursor: Cursor) -> Result<Recorded> {
        let (mut actions, then) = match cursor {
            Cursor::SetUp(step) => (COMPUTE_FORCES, Cursor::Sample(step)),
            Cursor::Sample(step) | Cursor::Done(step) if step == run.last => (0, Cursor::Done(step)),
            Cursor::Sample(step) | Cursor::Done(step) => (0, Cursor::Start(step)),
            Cursor::Start(step) => (START_STEP, Cursor::Advance(step + 1)),
            Cursor::Advance(step) if step == run.last || run.observer.needs(step) != Needs::NOTHING => {
                (COMPUTE_FORCES | FINISH_STEP, Cursor::Sample(step))
            }
            Cursor::Advance(step) => (COMPUTE_FORCES | FINISH_STEP | START_STEP, Cursor::Advance(step + 1)),
        };
        let rebuild = self.schedule.take_rebuild();
        if actions & START_STEP != 0 && self.schedule.count_move() {
            actions |= REBUILD_FOLLOWS;
        }
        let slot = batch.tick(actions, if actions == 0 { Sampler::WORDS } else { 0 });
        if let Some(sort) = rebuild {
            self.lists.rebuild(batch, sort);
        }
        let mut sample = None;
        if let Cursor::Sample(step) = cursor {
            let parts = (&self.state, &self.lists, &self.forces);
            sample = Some(self.sampler.record(batch, parts, (step, run.observer.needs(step), slot))?);
        } else {
            if actions & COMPUTE_FORCES != 0 {
                batch.run(&self.prepare);
            }
            batch.run(&self.advance);
        }
        Ok(Recorded { then, rebuild, age: self.schedule.age(), sample })
    }

    /// Hands over the samples of the ticks that ran, and learns from how far atoms moved.
    async fn take_in(&mut self, run: &mut Run<'_>, report: &Report, ticks: Vec<Recorded>) -> Result<()> {
        let (mut oldest, mut latest) = (0, 0);
        for tick in ticks.into_iter().take(report.ticks_run) {
            run.confirmed = tick.then;
            run.statistics.rebuilds += u64::from(tick.rebuild.is_some());
            (oldest, latest) = (oldest.max(tick.age), tick.age);
            if let Some(pending) = tick.sample {
                let sample = pending.decode(report, &self.state, run.system).await?;
                run.system.cell = sample.cell.clone();
                run.observer.observe(sample, run.system)?;
            }
        }
        if report.header.reasons & reason::LIST_IS_STALE != 0 {
            run.statistics.stalls += 1;
            self.schedule.stalled(latest);
        } else if oldest > 0 {
            self.schedule.learn(f64::from(report.header.strain_on_leash).sqrt(), oldest);
        }
        run.observer.reached(run.confirmed.step());
        Ok(())
    }
}
