//! Host events: steps at which a fix edits the atoms on the host, after they have moved and before their forces are computed.

use super::{Engine, FixEntry, Job, Receiver};
use crate::error::Result;
use crate::expr::Expr;
use crate::measure::{Clock, FixReport, Needs, Sample, Scope};
use crate::potential::{ForceField, host_forces};
use crate::state::FixState;
use crate::system::{ColumnId, Group, Region, SplitMix, System};

/// What a fix is given at one of its events, or to set itself up for a run.
pub(crate) struct HostEvent<'a> {
    /// In the middle of a run, its velocities are those of the half step before, and its forces mean nothing.
    pub system: &'a mut System,
    pub state: &'a mut FixState,
    pub column: Option<ColumnId>,
    pub step: i64,
    pub clock: Clock,
    pub field: &'a ForceField,
    /// A count of steps that is never reset, for random numbers.
    pub steps_taken: u64,
    pub scope: Scope<'a>,
    pub reports: &'a [FixReport],
    pub receiver: &'a mut dyn Receiver,
}

impl HostEvent<'_> {
    pub fn random(&self, seed: u32) -> SplitMix {
        SplitMix::new(seed.into(), self.steps_taken)
    }

    /// Does some work in a scope that has what is needed of the atoms as they are now.
    fn in_scope<T>(&self, needs: Needs, work: impl FnOnce(Scope<'_>) -> Result<T>) -> Result<T> {
        let (needs, mut sample) = (self.scope.names.on_host(needs)?, Sample::empty(self.system, self.step));
        if needs.totals || !needs.quantities().is_empty() {
            let potential = host_forces::evaluate(self.field, self.system, &mut None)?;
            sample = Sample::of_potential(self.field, self.system, self.step, &potential, needs)?;
        }
        sample.complete(self.system, needs);
        sample.fixes = self.reports.to_vec();
        work(self.scope.at(self.system, &sample, self.clock))
    }

    pub fn region(&self, id: &str) -> Result<Region> {
        self.in_scope(self.scope.names.survey_of_region(id)?.needs, |scope| scope.region(id))
    }

    /// The places of a group's atoms that are in a region, if one is named.
    pub fn selected(&self, group: Group, region: Option<&String>) -> Result<Vec<usize>> {
        let (region, mut atoms) = (region.map(|id| self.region(id)).transpose()?, self.system.indices(group));
        atoms.retain(|&index| region.iter().all(|region| region.contains(self.system.atoms[index].position)));
        Ok(atoms)
    }

    pub fn for_atoms(&self, expr: &Expr, atoms: &[usize]) -> Result<Vec<f64>> {
        self.in_scope(self.scope.names.survey(expr)?.needs, |scope| scope.for_atoms(expr, atoms))
    }
}

/// Steps at an interval.
#[derive(Clone, Copy)]
pub(crate) struct Steps {
    pub first: i64,
    pub every: i64,
}

impl Steps {
    pub fn multiples_of(every: i64) -> Self {
        Self { first: 0, every }
    }

    pub fn only(step: i64) -> Self {
        Self { first: step, every: i64::MAX }
    }

    fn has(self, step: i64) -> bool {
        step >= self.first && (step - self.first) % self.every == 0
    }
}

/// Says whether it has changed the system.
type Edit = Box<dyn Fn(HostEvent<'_>) -> Result<bool> + Send>;

pub(crate) struct Event {
    /// Its fix's place among the fixes.
    pub fix: usize,
    pub steps: Steps,
    pub edit: Edit,
    /// Whether it leaves the atoms that there are as they are, so that they need no upload.
    pub only_appends: bool,
}

impl Engine {
    pub(super) fn has_event_at(&self, step: i64) -> bool {
        self.plan.events.iter().any(|event| event.steps.has(step))
    }

    /// Fetches the atoms, has the fixes edit them, and uploads them if they have changed. No tick may be in flight.
    pub(super) async fn hold_events(
        &mut self,
        job: &mut Job<'_>,
        receiver: &mut dyn Receiver,
        step: i64,
        steps_taken: u64,
    ) -> Result<()> {
        let first = self.plan.events.iter().find(|event| event.steps.has(step));
        let _charge = first.map(|event| crate::profile::charge_definition("fix", &job.fixes[event.fix].id));
        self.catch_up(job).await?;
        self.evaluator.state.download_now(job.system).await?;
        let (mut has_changed, reports) = (false, &job.reports(step));
        for event in self.plan.events.iter().filter(|event| event.steps.has(step)) {
            let Job { system, fixes, clock, field, scope, .. } = job;
            let FixEntry { id, state, column, .. } = &mut fixes[event.fix];
            let (clock, scope, column) = (*clock, *scope, *column);
            let rescaled = scope.rescaled(field, system, step, clock)?;
            has_changed |= (event.edit)(HostEvent {
                system,
                state,
                column,
                step,
                clock,
                field: rescaled.as_ref().unwrap_or(field),
                steps_taken,
                scope,
                reports,
                receiver,
            })
            .map_err(|error| error.prefixed(&format!("at step {step}, fix {id}: ")))?;
        }
        if has_changed {
            let mut events = self.plan.events.iter().filter(|event| event.steps.has(step));
            let are_kept = !job.system.drop_lost() && events.all(|event| event.only_appends);
            let encoding = self.evaluator.state.encoding.clone();
            let holds = encoding.holds(job.system, encoding.cutoff);
            let outcome = match are_kept && holds && self.evaluator.state.has_room_for(job.system) {
                true => self.append(job),
                false => self.renew(job, holds.then_some(encoding)).await,
            };
            outcome.map_err(|error| error.prefixed(&format!("at step {step}, ")))?;
        }
        Ok(())
    }
}
