//! The atoms that meet a condition, with some values of each. The GPU picks them, so that only they come to the host.

use std::sync::Arc;

use super::formula_kernel::{GROUP_SIZE, Lowered, Lowerer, Measured};
use super::{Attribute, Handles, Names, Needs, Scope};
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::gpu::{Buffer, Dispatch, wgsl};
use crate::io::Values;
use crate::state::{Entry, State};
use crate::system::{Cell, Group, System};

pub(crate) struct Selection {
    pub group: Group,
    /// Formulas that must not be 0, each of which need have a value only where those before it are not.
    pub conditions: Vec<Expr>,
    pub values: Vec<Expr>,
    pub(super) handle: Handles,
}

/// The attribute that a formula is, if it is no more. The host works those out from the atom's own words, with all their digits.
fn attribute(value: &Expr) -> Option<Attribute> {
    if let Expr::Name(name) = value { Attribute::named(name) } else { None }
}

/// A system without atoms, but with all else that attributes read.
fn for_attributes(system: &System, cell: &Cell) -> Result<System> {
    Ok(System { masses: system.masses.clone(), ..System::new(system.units, system.style, cell.clone(), 1)? })
}

impl Names {
    /// Registers a selection for as long as it lasts, if the GPU is to make it.
    pub fn add_selection(
        &self,
        group: Group,
        conditions: Vec<Expr>,
        values: Vec<Expr>,
        may_be_on_gpu: bool,
    ) -> Arc<Selection> {
        let is_exact = group != Group::ALL && values.iter().all(|value| attribute(value).is_some());
        let is_on_gpu = may_be_on_gpu && (is_exact || !conditions.is_empty());
        let make = |handle| Selection { group, conditions, values, handle };
        if is_on_gpu { self.selections.add(make) } else { Arc::new(make(0)) }
    }
}

impl Selection {
    pub(super) fn needs_on_host(&self, names: &Names) -> Result<Needs> {
        Ok(names.needs(self.conditions.iter().chain(&self.values))? | Needs::ATOMS)
    }

    pub fn needs(&self, names: &Names) -> Result<Needs> {
        let on_host = self.needs_on_host(names)?;
        Ok(if self.handle == 0 {
            on_host
        } else {
            Needs { selections: self.handle, updates: on_host.updates, ..Needs::NOTHING }
        })
    }

    /// How many atoms are chosen, and for each of its values theirs in order of id. Attributes hold on to the sample's atoms.
    pub fn columns(&self, scope: &Scope<'_>) -> Result<(usize, Vec<Values>)> {
        if let Some((_, columns)) =
            scope.view()?.sample.selections.iter().find(|(handle, _)| *handle == self.handle)
        {
            return Ok((columns[0].len(), columns.iter().cloned().map(Values::Listed).collect()));
        }
        let mut atoms = scope.system()?.indices(self.group);
        for condition in &self.conditions {
            let mut holds = scope.for_atoms(condition, &atoms)?.into_iter();
            atoms.retain(|_| holds.next() != Some(0.0));
        }
        let (system, atoms) = (scope.system()?, Arc::new(atoms));
        let system =
            Arc::new(System { atoms: system.atoms.clone(), ..for_attributes(system, &system.cell)? });
        let column = |value: &Expr| {
            let Some(Attribute { get, .. }) = attribute(value) else {
                return scope.for_atoms(value, &atoms).map(Values::Listed);
            };
            let (system, atoms) = (system.clone(), atoms.clone());
            Ok(Values::Derived(Box::new(move |row| get(&system, &system.atoms[atoms[row]]))))
        };
        Ok((atoms.len(), self.values.iter().map(column).collect::<Result<_>>()?))
    }

    fn derived(&self) -> impl Iterator<Item = &Expr> {
        self.values.iter().filter(|value| attribute(value).is_none())
    }

    /// The entries in an atom's row.
    fn width(&self) -> usize {
        4 + self.derived().count().div_ceil(4)
    }

    pub(super) fn lower(&self, lowerer: &mut Lowerer<'_>) -> Option<Lowered> {
        let both = |rest, condition: &Expr| Expr::call("ternary", [condition.clone(), rest, 0.0.into()]);
        let condition = self.conditions.iter().rev().fold(Expr::Number(1.0), both);
        let condition = both(condition, &Expr::Number(1.0).within(self.group));
        let has_room = lowerer.has_room_for(2 * self.width() * size_of::<Entry>());
        has_room.then(|| lowerer.lower_all([&condition].into_iter().chain(self.derived())))?
    }

    /// The kernels that fill a buffer with rows, and leave their count at an offset in the sample's slot; and that buffer.
    pub(super) fn kernels(
        &self,
        formulas: &Lowered,
        measured: &Measured<'_>,
        offset: usize,
    ) -> Result<(Vec<Dispatch>, Buffer<Entry>)> {
        let ((mut kernels, planes), state) = (formulas.evaluate(measured)?, measured.state);
        let rows = Buffer::zeroed(&state.gpu, "selected atoms", self.width() * state.slots())?;
        let assembly = state.assembly("formulas").source(wgsl!("measure/select"));
        let assembly = assembly.set("VALUES", self.derived().count() as u32).set("OFFSET", offset as u32);
        kernels.push(
            assembly
                .bind("results", &planes)
                .bind("rows", &rows)
                .dispatch("select_atoms", state.slots().div_ceil(GROUP_SIZE))?,
        );
        Ok((kernels, rows))
    }

    /// Fetches the first so many rows of each rank, and makes [`Self::columns`] of them. `system` is the one that was uploaded.
    pub(super) async fn fetch(
        &self,
        rows: &Buffer<Entry>,
        counts: impl Iterator<Item = usize>,
        state: &State,
        system: &System,
        cell: &Cell,
    ) -> Result<Vec<Vec<f64>>> {
        let mut entries: Vec<Entry> = Vec::new();
        for (rank, len) in counts.map(|count| count * self.width()).enumerate() {
            let mut recorder = state.gpu.recorder();
            let readback = recorder.read_on::<Entry>(rank, &[rows.part(0..len)], len)?;
            recorder.submit()?;
            entries.extend(readback.get().await?);
        }
        let mut rows: Vec<_> = entries.chunks(self.width()).collect();
        rows.sort_unstable_by_key(|row| row[2][3]);
        let mut chosen = for_attributes(system, cell)?;
        for row in &rows {
            let index = system
                .index_of(row[2][3])
                .ok_or_else(|| error!("the GPU returned an atom that it was never given"))?;
            state.encoding.update_atom(
                chosen.atoms.push_mut(system.atoms[index]),
                [&row[0], &row[1], &row[2], &row[3]],
            );
        }
        let mut rank = 0;
        let column = |value| match attribute(value) {
            Some(Attribute { get, .. }) => chosen.atoms.iter().map(|atom| get(&chosen, atom)).collect(),
            None => {
                rank += 1;
                rows.iter().map(|row| f32::from_bits(row[4..].as_flattened()[rank - 1]).into()).collect()
            }
        };
        let columns: Vec<Vec<f64>> = self.values.iter().map(column).collect();
        ensure!(
            columns.iter().flatten().all(|value| value.is_finite()),
            "a formula has no finite value for some atom"
        );
        Ok(columns)
    }
}
