//! Measuring in `f64`, and the forces that a minimiser sees.

use std::borrow::Cow;

use glam::DVec3;
use rayon::prelude::*;

use super::Driver;
use super::running::Purpose;
use crate::dynamics::{FixEntry, Receiver, StaticForces, Statics};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::measure::{Needs, Sample, Scope};
use crate::potential::host_forces::{self, HostForces};
use crate::system::{ATOMS_A_THREAD, Group, System};

/// The most atoms whose static energies are computed on the host. An energy then takes a few seconds on 16 cores.
pub(super) const MOST_ATOMS_IN_DOUBLE: usize = 4_000_000;

/// The most atoms that one evaluation takes in the order of their ids. They stay in the GPU's cache, and sorting them would take longer.
const MOST_ATOMS_UNSORTED: usize = 50_000;

fn set_forces(system: &mut System, forces: &[DVec3]) {
    system
        .atoms
        .par_iter_mut()
        .zip(forces)
        .with_min_len(ATOMS_A_THREAD)
        .for_each(|(atom, &force)| atom.force = force);
}

impl Driver {
    /// A fix that changes forces in a run, but cannot do so on the host.
    pub(super) fn fix_without_static_force(&self, scope: Scope<'_>) -> Option<&FixEntry> {
        let sample = Sample::empty(&self.system, self.step);
        let scope = scope.at(&self.system, &sample, self.clock);
        self.fixes
            .iter()
            .find(|entry| matches!(entry.fix.in_statics(), Statics::Absent) && entry.has_force(scope))
    }

    /// Whether the energies of `run 0` and of a minimisation's ends are in `f64`. If not, they are all the GPU's.
    pub(super) fn has_double_statics(&self) -> bool {
        self.system.atoms.len() <= self.most_atoms_in_double
    }

    pub(super) fn announce_single_statics(&mut self, receiver: &mut dyn Receiver) -> Result<()> {
        if self.has_double_statics() || std::mem::replace(&mut self.has_announced_single, true) {
            return Ok(());
        }
        receiver.notice(&format!(
            "with more than {} atoms, the energies of `run 0` and `minimize` are both in single precision, \
             and off by about 1e-6 of their size",
            self.most_atoms_in_double
        ))
    }

    /// Samples the current step in `f64`, with the forces that a minimiser sees.
    pub(super) async fn evaluate(&mut self, scope: Scope<'_>, needs: Needs) -> Result<Sample> {
        self.sync().await?;
        let potential = self.potential_on_host(scope)?;
        Ok(self.sample_with_fixes(&potential, scope, needs)?.0)
    }

    /// The same, given the potential's part. It leaves those forces on the atoms, and gives the energy that they belong to.
    pub(super) fn sample_with_fixes(
        &mut self,
        potential: &HostForces,
        scope: Scope<'_>,
        needs: Needs,
    ) -> Result<(Sample, f64)> {
        let has_forces = self.fixes.iter().any(|entry| matches!(entry.fix.in_statics(), Statics::Applied(_)));
        let for_fixes = if has_forces { Needs::ATOMS | Needs::motion(Group::ALL) } else { Needs::NOTHING };
        let (asked, needs) = (needs, scope.names.on_host(needs)? | for_fixes);
        self.set_engine_aside();
        self.continuation.signature = None;
        set_forces(&mut self.system, &potential.forces);
        let mut sample =
            Sample::of_potential(&*self.field_now(scope)?, &self.system, self.step, potential, needs)?;
        sample.complete(&self.system, needs);

        let mut forces = Cow::from(&potential.forces);
        let (mut reports, mut columns, mut energy) = (Vec::new(), Vec::new(), sample.totals.energy);
        for entry in &self.fixes {
            if let Some(nudge) = entry.fix.springs().and(self.nudge.as_mut()) {
                nudge.apply(forces.to_mut());
            }
            let scope = scope.at(&self.system, &sample, self.clock);
            let column = entry.column.map(|id| self.system.columns.find(id)).transpose()?;
            let column = column.map_or(&[][..], |(_, column)| &column.values);
            let adjusted = match entry.fix.in_statics() {
                Statics::Applied(force) => {
                    let (forces, mut written) = (forces.to_mut(), None);
                    let report =
                        force.adjust_forces(StaticForces { scope, column, forces, written: &mut written });
                    columns.extend(entry.column.zip(written));
                    report.map(Some)
                }
                Statics::Absent | Statics::Bath | Statics::Steers => Ok(None),
            };
            let adjusted = adjusted.map_err(|error| error.prefixed(&format!("fix {}: ", entry.id)))?;
            energy += adjusted.as_ref().map_or(0.0, |report| report.potential);
            reports.push(adjusted.map_or_else(
                || entry.report(&self.system, &sample.cell, self.step),
                |report| entry.labelled(report),
            ));
        }
        for system in
            sample.system.iter_mut().chain([&mut self.system]).filter(|_| has_forces || self.nudge.is_some())
        {
            set_forces(system, &forces);
            columns.iter().for_each(|(id, values)| system.columns.set(*id, values.clone()));
        }
        sample.fixes = reports;
        sample.totals.force_norm = forces.iter().map(|force| force.length_squared()).sum::<f64>().sqrt();
        sample.totals.force_max = forces.iter().map(|force| force.abs().max_element()).fold(0.0, f64::max);
        sample.continuation = self.continuation_now();
        sample.update_on_host(asked, &mut self.system, scope, self.clock)?;
        Ok((sample, energy))
    }

    /// Samples the potential alone, on the GPU if one is given and otherwise in `f64`. A run goes on after it as it
    /// would have without it.
    pub async fn single_point(
        &mut self,
        gpu: Option<&Gpu>,
        scope: Scope<'_>,
        needs: Needs,
    ) -> Result<Sample> {
        self.sync().await?;
        let Some(gpu) = gpu else {
            let potential = self.potential_on_host(scope)?;
            let mut sample =
                Sample::of_potential(&*self.field_now(scope)?, &self.system, self.step, &potential, needs)?;
            sample.complete(&self.system, Needs::ATOMS);
            sample.system.iter_mut().for_each(|system| set_forces(system, &potential.forces));
            return Ok(sample);
        };
        self.single_point_on_gpu(gpu, scope, needs | Needs::ATOMS).await
    }

    /// The same for the forces, the energies and the virial alone, which is quicker in a small system. `has_only_moved` says that this is all
    /// that has happened to the atoms since the last such call.
    pub async fn potential_on_gpu(
        &mut self,
        gpu: &Gpu,
        scope: Scope<'_>,
        has_only_moved: bool,
    ) -> Result<Sample> {
        self.sync().await?;
        if self.system.atoms.len() > MOST_ATOMS_UNSORTED {
            return self.single_point(Some(gpu), scope, Needs::NOTHING).await;
        }
        (self.tuning.keeps_order, self.tuning.has_only_moved) = (true, has_only_moved);
        let outcome = self.single_point_on_gpu(gpu, scope, Needs { forces: true, ..Needs::NOTHING }).await;
        (self.tuning.keeps_order, self.tuning.has_only_moved) = (false, false);
        outcome
    }

    async fn single_point_on_gpu(&mut self, gpu: &Gpu, scope: Scope<'_>, needs: Needs) -> Result<Sample> {
        self.take_in_edits();
        // The GPU's forces are overwritten, so a run must get the last ones from the host.
        self.set_engine_aside();
        let continuation = self.continuation.clone();
        self.continuation.signature = None;
        let sample =
            self.sample_on_gpu(gpu, scope, needs | Needs::TOTALS, Purpose::MeasureWithoutFixes).await;
        self.continuation = continuation;
        self.truth.host_caught_up();
        self.set_engine_aside();
        sample
    }

    /// The forces that a minimiser would see on some atoms if one were moved. The system must be in sync.
    pub fn forces_if_moved(
        &mut self,
        moved: usize,
        way: DVec3,
        atoms: &[usize],
        scope: Scope<'_>,
    ) -> Result<Vec<DVec3>> {
        self.edit().settle();
        let (atom, cell) = (self.system.atoms[moved], self.system.cell.clone());
        self.system.atoms[moved].position += way;
        let outcome = self
            .potential_on_host(scope)
            .and_then(|potential| self.sample_with_fixes(&potential, scope, Needs::NOTHING));
        let forces = atoms.iter().map(|&atom| self.system.atoms[atom].force).collect();
        (self.system.atoms[moved], self.system.cell) = (atom, cell);
        outcome.map(|_| forces)
    }

    pub(super) fn potential_on_host(&mut self, scope: Scope<'_>) -> Result<HostForces> {
        let field = self.field_now(scope)?;
        self.edit().settle();
        field.split(&mut self.system)?;
        host_forces::evaluate(&field, &self.system, &mut self.host_list)
    }
}
