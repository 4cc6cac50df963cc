//! What fills a dynamic group. As in LAMMPS it is a fix, which `group ID dynamic` defines.

use crate::dynamics::{Fix, HostEvent, Phase, Start, StepBuilder, Steps, call};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::gpu::wgsl;
use crate::state::FixState;
use crate::system::Group;

#[derive(Clone)]
pub(crate) struct Regroup {
    pub group: Group,
    /// Its members are those of this group that are in the region, and for which the formula is not 0.
    pub parent: Group,
    pub region: Option<String>,
    pub formula: Expr,
    pub every: i64,
}

impl Fix for Regroup {
    fn fills_group(&self) -> Option<Group> {
        Some(self.group)
    }

    fn sets_up(&self, state: &FixState, start: Start) -> bool {
        start.is_new || state.notes.is_empty()
    }

    /// Its note says that it has filled the group.
    fn set_up(&self, event: HostEvent<'_>) -> Result<bool> {
        ensure!(
            event.system.dynamic_groups & self.parent.0 == 0,
            "the parent of a dynamic group cannot be dynamic"
        );
        let (candidates, before) =
            (event.selected(self.parent, self.region.as_ref())?, event.system.indices(self.group));
        let values = event.for_atoms(&self.formula, &candidates)?;
        let members: Vec<_> = candidates
            .into_iter()
            .zip(values)
            .filter(|&(_, value)| value != 0.0)
            .map(|(index, _)| index)
            .collect();
        before.iter().for_each(|&index| event.system.atoms[index].groups &= !self.group.0);
        members.iter().for_each(|&index| event.system.atoms[index].groups |= self.group.0);
        event.state.notes = vec![1.0];
        Ok(members != before)
    }

    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()> {
        if !step.can_evaluate(&self.formula) {
            let fix = self.clone();
            step.on_host(Steps::multiples_of(self.every), move |event| fix.set_up(event));
            return Ok(());
        }
        step.source(wgsl!("dynamics/fixes/regroup"));
        let (is_candidate, value, due) = (
            step.selected(self.parent, self.region.as_ref())?,
            step.per_atom(&self.formula)?,
            step.due(self.every),
        );
        step.on_atoms(Phase::Regroup, call!(regroup(self.group, is_candidate, value))).when(&due);
        Ok(())
    }
}
