//! The steps on which something is written.

use std::collections::VecDeque;

use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::measure::{Clock, Needs, Sample, Scope};
use crate::system::System;
use crate::text::Fields;

#[derive(Clone, Debug)]
pub(crate) enum Timetable {
    /// The multiples of an interval, or none for 0.
    Every(i64),
    /// A formula gives the next step at each. Steps are recorded ahead of time, so it is evaluated early too.
    Given { next: Expr, coming: VecDeque<i64>, latest: i64 },
    /// The first step at or past each multiple of a time. `passed` is how many of those the latest step has reached.
    InTime { interval: f64, passed: f64, coming: VecDeque<i64>, latest: i64 },
}

/// A time that is short of a multiple of an interval by this share of it has reached that.
const SLACK: f64 = 1e-9;

impl Default for Timetable {
    fn default() -> Self {
        Self::Every(0)
    }
}

impl Timetable {
    pub fn given_by(next: Expr) -> Self {
        Self::Given { next, coming: VecDeque::new(), latest: 0 }
    }

    pub fn in_time(interval: f64) -> Self {
        Self::InTime { interval, passed: 0.0, coming: VecDeque::new(), latest: 0 }
    }

    pub fn goes_by_time(&self) -> bool {
        matches!(self, Self::InTime { .. })
    }

    pub fn declare_state(&mut self, fields: &mut Fields<'_>) {
        if let Self::InTime { passed, .. } = self {
            fields.keep("intervals passed", passed);
        }
        if let Self::Given { coming, latest, .. } | Self::InTime { coming, latest, .. } = self {
            fields.keep("coming steps", coming);
            fields.keep("foreseen up to", latest);
        }
    }

    /// Starts anew, from a run's first step.
    pub fn start(&mut self, scope: &Scope<'_>, clock: &Clock) -> Result<()> {
        let step = clock.span[0];
        if let Self::InTime { interval, passed, coming, latest } = self {
            let intervals = clock.time(step) / *interval;
            (*passed, *latest) = ((intervals + SLACK).floor(), step);
            *coming = (intervals - *passed < SLACK).then_some(step).into_iter().collect();
        }
        let Self::Given { next, coming, latest } = self else { return Ok(()) };
        let survey = scope.names.survey(next)?;
        ensure!(
            survey.needs == Needs::NOTHING && !(survey.on_cell || survey.on_averages),
            "a variable that gives the next step of some output may depend on the step, but not on the atoms or the box"
        );
        (*coming, *latest) = (VecDeque::new(), step);
        Ok(())
    }

    /// Works out the steps up to this one.
    pub fn look_ahead(&mut self, step: i64, scope: Scope<'_>, system: &System, clock: Clock) -> Result<()> {
        if let Self::InTime { interval, passed, coming, latest } = self {
            while *latest < step {
                *latest += 1;
                let now = (clock.time(*latest) / *interval + SLACK).floor();
                coming.extend((std::mem::replace(passed, now) < now).then_some(*latest));
            }
        }
        let Self::Given { next, coming, latest } = self else { return Ok(()) };
        while *latest < step {
            let following = scope.at(system, &Sample::empty(system, *latest), clock).number(next)? as i64;
            ensure!(
                following > *latest,
                "at step {latest}, a variable gives {following} as the next step of some output"
            );
            *latest = following;
            coming.push_back(following);
        }
        Ok(())
    }

    /// Whether output is due at a step. [`Self::look_ahead`] must have reached that step, and [`Self::pass`] not gone beyond it.
    pub fn has(&self, step: i64) -> bool {
        match self {
            Self::Every(interval) => step.checked_rem(*interval) == Some(0),
            Self::Given { coming, .. } | Self::InTime { coming, .. } => coming.binary_search(&step).is_ok(),
        }
    }

    /// Forgets the steps before this one.
    pub fn pass(&mut self, step: i64) {
        if let Self::Given { coming, .. } | Self::InTime { coming, .. } = self {
            coming.drain(..coming.partition_point(|&known| known < step));
        }
    }
}
