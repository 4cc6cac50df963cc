//! Host events: steps at which a fix edits the atoms on the host, after they have moved and before their forces are computed.

use super::{Engine, Job};
use crate::error::Result;
use crate::state::FixState;
use crate::system::System;

/// What a fix is given at one of its events.
pub(crate) struct HostEvent<'a> {
    /// Its velocities are those of the half step before, and its forces mean nothing.
    pub system: &'a mut System,
    pub state: &'a mut FixState,
    /// A count of steps that is never reset, for random numbers.
    pub steps_taken: u64,
}

/// Says whether it has changed the system.
type Edit = Box<dyn Fn(HostEvent<'_>) -> Result<bool> + Send>;

pub(super) struct Event {
    /// Its fix's place among the fixes.
    pub fix: usize,
    /// It falls on the steps that are multiples of this.
    pub every: i64,
    pub edit: Edit,
}

impl Engine {
    pub(super) fn has_event_at(&self, step: i64) -> bool {
        self.plan.events.iter().any(|event| step % event.every == 0)
    }

    /// Fetches the atoms, has the fixes edit them, and uploads them if they have changed. No tick may be in flight.
    pub(super) async fn hold_events(&mut self, job: &mut Job<'_>, step: i64, steps_taken: u64) -> Result<()> {
        let first = self.plan.events.iter().find(|event| step % event.every == 0);
        let _charge = first.map(|event| crate::profile::charge_definition("fix", &job.fixes[event.fix].id));
        self.catch_up(job).await?;
        self.evaluator.state.download_now(job.system).await?;
        let mut has_changed = false;
        for event in self.plan.events.iter().filter(|event| step % event.every == 0) {
            let entry = &mut job.fixes[event.fix];
            has_changed |=
                (event.edit)(HostEvent { system: job.system, state: &mut entry.state, steps_taken })
                    .map_err(|error| error.prefixed(&format!("at step {step}, fix {}: ", entry.id)))?;
        }
        if has_changed {
            let encoding = self.evaluator.state.encoding.clone();
            let holds = encoding.holds(job.system, encoding.cutoff);
            self.renew(job, holds.then_some(encoding)).await?;
        }
        Ok(())
    }
}
