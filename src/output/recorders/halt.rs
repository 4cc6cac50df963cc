//! `fix halt`, which ends a run at the first of its checks that meets a condition.

use super::Recorder;
use crate::error::{Result, bail};
use crate::expr::Expr;
use crate::measure::{Needs, Scope};
use crate::output::Log;
use crate::text::{Fields, general};

/// With checks this close together, the waits for them take much of a small system's time.
const FREQUENT: i64 = 10;

/// What follows a run that has been ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// An error.
    Hard,
    /// The script goes on, but skips its runs.
    Soft,
    Continue,
}

pub(crate) struct Halt {
    pub id: String,
    pub every: i64,
    pub value: Expr,
    /// An operator of formulas, and its right side.
    pub comparison: (&'static str, f64),
    pub ending: Ending,
    pub says_so: bool,
    pub is_met: bool,
}

impl Recorder for Halt {
    fn declare_state(&mut self, _: &mut Fields<'_>) {}

    fn begin(&mut self, _: &Scope<'_>) -> Result<()> {
        self.is_met = false;
        Ok(())
    }

    fn start(&mut self, scope: &Scope<'_>, _: bool) -> Result<Needs> {
        scope.names.needs([&self.value])
    }

    fn is_due(&self, step: i64) -> bool {
        step % self.every == 0
    }

    fn record(&mut self, scope: &Scope<'_>, log: &mut Log) -> Result<bool> {
        let (view, Self { id, every, comparison: (operator, limit), .. }) = (scope.view()?, &*self);
        if view.sample.step == view.clock.span[0] {
            return Ok(false);
        }
        if *every < FREQUENT && view.sample.step <= view.clock.span[0] + every {
            log.warn(&format!(
                "fix {id} checks every {every} steps, and the GPU waits for each check, which is slow"
            ))?;
        }
        let value = scope.number(&self.value)?;
        let text = format!(
            "Fix halt condition for fix-id {id} met on step {} with value {}",
            view.sample.step,
            general(value, 15)
        );
        self.is_met = scope.number(&Expr::call(operator, [value.into(), (*limit).into()]))? != 0.0;
        match self.ending {
            Ending::Hard if self.is_met => {
                bail!("its condition is met, with the value {}", general(value, 15))
            }
            _ if self.is_met && self.says_so => log.line(&text).map(|()| false),
            _ => Ok(false),
        }
    }

    fn can_end_runs(&self) -> bool {
        true
    }

    fn ending(&self) -> Option<Ending> {
        self.is_met.then_some(self.ending)
    }
}
