//! New values for per-atom columns, at the steps that ask for them: how averages and memories of each atom stay on the GPU.

use glam::DVec3;

use super::formula_kernel::{GROUP_SIZE, Lowered, Measured};
use super::{Handles, Names, Needs, Sample, Scope};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::gpu::{Dispatch, wgsl};
use crate::measure::Clock;
use crate::system::{ColumnId, Group, System};

/// A sample makes the updates that it is asked for in the order of their definitions, and before it reads any column.
pub(crate) struct Update {
    /// Columns that kernels may write.
    columns: Vec<ColumnId>,
    /// Three for each column. All see the columns as they were before.
    pub(super) formulas: Vec<Expr>,
    pub(super) rank: u64,
    pub(super) handle: Handles,
}

impl Names {
    /// Registers an update for as long as it lasts. A column's components that have no formula get 0.
    pub fn add_update(
        &self,
        columns: Vec<ColumnId>,
        mut formulas: Vec<Expr>,
    ) -> Result<std::sync::Arc<Update>> {
        self.needs(&formulas)?;
        formulas.resize(3 * columns.len(), 0.0.into());
        let rank = self.updates.each(Handles::MAX).iter().map(|update| update.rank + 1).max().unwrap_or(0);
        let update = self.updates.add(|handle| Update { columns, formulas, rank, handle });
        ensure!(
            update.handle != 0,
            "at most {} fixes, computes and dumps can keep changing values for each atom",
            Handles::BITS
        );
        Ok(update)
    }

    pub(super) fn updates_in(&self, needs: Needs) -> Vec<std::sync::Arc<Update>> {
        let mut updates = self.updates.each(needs.updates);
        updates.sort_by_key(|update| update.rank);
        updates
    }
}

impl Update {
    pub fn needs(&self) -> Needs {
        Needs { updates: self.handle, ..Needs::NOTHING }
    }

    pub(super) fn kernels(
        &self,
        formulas: &Lowered,
        measured: &Measured<'_>,
        system: &System,
    ) -> Result<Vec<Dispatch>> {
        let ((mut kernels, planes), state) = (formulas.evaluate(measured)?, measured.state);
        for (rank, &id) in self.columns.iter().enumerate() {
            let assembly = state
                .assembly("formulas")
                .source(wgsl!("measure/update"))
                .set("FIRST_PLANE", 3 * rank as u32);
            let assembly =
                assembly.bind("results", &planes).bind("column", state.column(system.columns.find(id)?.0));
            kernels.push(assembly.dispatch("update", state.slots().div_ceil(GROUP_SIZE))?);
        }
        Ok(kernels)
    }
}

impl Sample {
    /// Makes some updates from its own atoms, in them and in the system. Returns the columns that it has changed.
    pub fn update_on_host(
        &mut self,
        needs: Needs,
        system: &mut System,
        scope: Scope<'_>,
        clock: Clock,
    ) -> Result<Vec<ColumnId>> {
        let mut changed = Vec::new();
        for update in scope.names.updates_in(needs) {
            let (scope, atoms) = (scope.at(system, self, clock), system.indices(Group::ALL));
            let values = update
                .formulas
                .iter()
                .map(|formula| scope.for_atoms(formula, &atoms))
                .collect::<Result<Vec<_>>>()?;
            for (&id, planes) in update.columns.iter().zip(values.chunks(3)) {
                let vectors: Vec<_> = atoms
                    .iter()
                    .map(|&atom| DVec3::new(planes[0][atom], planes[1][atom], planes[2][atom]))
                    .collect();
                self.system.iter_mut().for_each(|own| own.columns.set(id, vectors.clone()));
                system.columns.set(id, vectors);
                changed.push(id);
            }
        }
        Ok(changed)
    }
}
