//! Saving a job's state in the middle of a run, from a sample like any other, and going on from there.

use serde::{Deserialize, Serialize};

use super::{Outputs, Reporter};
use crate::dynamics::{Receiver, Statistics};
use crate::error::Result;
use crate::io::checkpoint::Checkpoint;
use crate::measure::{Clock, Needs, Sample, Scope};
use crate::output::Log;
use crate::system::System;

/// What a run's output remembers of its steps so far.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct RunSoFar {
    /// The run's first step, the simulated time there, and the atoms that had been lost by then.
    pub first: i64,
    first_time: f64,
    lost: u64,
    /// See [`Clock`].
    seconds: f64,
    previous_row: (i64, f64),
    statistics: Statistics,
}

/// Whoever knows the rest of a job's state.
pub(crate) trait Saver {
    /// Whether the state is wanted now. This is asked for every step.
    fn is_wanted(&self) -> bool;

    /// Given that all output up to the checkpoint's step has been written, and none after it.
    fn save(&self, outputs: &mut Outputs, log: &mut Log, checkpoint: Checkpoint, run: RunSoFar)
    -> Result<()>;
}

pub(super) struct Saving<'a> {
    saver: &'a dyn Saver,
    /// The latest step that has been asked about. What it needs, and those before it, is settled.
    furthest: i64,
    /// The step that is to be saved once its sample comes.
    step: Option<i64>,
}

impl<'a> Reporter<'a> {
    /// A reporter for a run, or for the rest of one that has been saved. The clock's span starts at the present step.
    pub fn of_run(
        outputs: &'a mut Outputs,
        log: &'a mut Log,
        scope: Scope<'a>,
        (system, volume_changes): (&System, bool),
        clock: Clock,
        so_far: Option<RunSoFar>,
        saver: Option<&'a dyn Saver>,
    ) -> Result<Self> {
        let [step, last] = clock.span;
        let mut reporter = match so_far {
            None => Self::new(outputs, log, scope, system, clock, volume_changes)?,
            Some(RunSoFar { first, first_time, lost, seconds, previous_row, statistics }) => {
                let clock = Clock { span: [first, last], previous_row, ..clock };
                let mut reporter = Self::set_up(outputs, log, scope, system, clock, volume_changes)?;
                (reporter.first_time, reporter.lost[0], reporter.statistics) = (first_time, lost, statistics);
                reporter.resumed = Some((step, seconds));
                reporter
            }
        };
        reporter.saving = saver.map(|saver| Saving { saver, furthest: step, step: None });
        reporter.start_recorders(system, volume_changes, false).map(|()| reporter)
    }

    /// Picks a step to save, if one is wanted. The end of a run or of a leg is none, since more than output follows it.
    pub(super) fn needs_for_saving(&mut self, step: i64) -> Needs {
        let end = self.leg.map_or(self.last, |[_, end]| end.min(self.last));
        if let Some(saving) = self.saving.as_mut().filter(|saving| step > saving.furthest) {
            saving.furthest = step;
            if saving.step.is_none() && step < end && saving.saver.is_wanted() {
                saving.step = Some(step);
            }
        }
        if self.saves_at(step) { Needs::ATOMS } else { Needs::NOTHING }
    }

    pub(super) fn saves_at(&self, step: i64) -> bool {
        self.saving.as_ref().is_some_and(|saving| saving.step == Some(step))
    }

    /// `system` is the engine's, which counts the lost atoms.
    pub(super) fn save_sample(&mut self, sample: &Sample, system: &System) -> Result<()> {
        self.saving.iter_mut().for_each(|saving| saving.step = None);
        if sample.step >= self.last || self.has_ended() {
            return Ok(());
        }
        let mut checkpoint = self.checkpoint_of(sample)?;
        checkpoint.system.lost = system.lost;
        self.save(checkpoint, sample.rebuilds)
    }

    /// Saves a step that has had its output, after so many rebuilds in the present leg.
    pub fn save(&mut self, checkpoint: Checkpoint, rebuilds: u64) -> Result<()> {
        let Some(saver) = self.saving.as_ref().map(|saving| saving.saver) else { return Ok(()) };
        self.scribe.finish()?;
        let mut run = RunSoFar {
            first: self.clock.span[0],
            first_time: self.first_time,
            lost: self.lost[0],
            seconds: self.seconds(),
            previous_row: self.clock.previous_row,
            statistics: self.statistics,
        };
        run.statistics.rebuilds += rebuilds;
        saver.save(self.outputs, self.log, checkpoint, run)
    }
}
