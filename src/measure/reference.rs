//! What `c_ID`, `f_ID` and `v_name` stand for, with and without indices.

use std::sync::Arc;

use super::evaluate::Values;
use super::{Reading, Scope, lookup};
use crate::error::{Result, bail, ensure, error};
use crate::expr::{Expr, Reference, Source};

/// The place of an index that is counted from 1.
fn within(id: &str, index: f64, length: usize, what: &str) -> Result<usize> {
    ensure!(index >= 1.0 && index <= length as f64, "`{id}` has no {what} {index}: it has {length}");
    Ok(index as usize - 1)
}

impl Scope<'_> {
    /// All the global values of what a reference names.
    pub fn reading(&self, Reference { source, id, .. }: &Reference) -> Result<Arc<Reading>> {
        match source {
            Source::Variable => Ok(Arc::new(Reading { vector: self.entries(id)?, ..Reading::default() })),
            Source::Compute => {
                let reading = lookup(&self.names.computes, "compute", id)?.read(self);
                reading.map(Arc::new).map_err(|error| error.prefixed(&format!("compute {id}: ")))
            }
            Source::Fix => self.names.average(id).map_or_else(|| self.fix_reading(id), Ok),
        }
    }

    fn fix_reading(&self, id: &str) -> Result<Arc<Reading>> {
        let fixes = &self.view()?.sample.fixes;
        let found = fixes.iter().find(|fix| fix.id == id).map(|fix| Arc::new(fix.reading()));
        found.ok_or_else(|| {
            error!("there is no fix `{id}`").suggest(id, fixes.iter().map(|fix| fix.id.as_str()))
        })
    }

    /// Whether a formula is a reference whose value thermo output may divide by the number of atoms.
    pub fn is_extensive(&self, expr: &Expr) -> Result<bool> {
        let Expr::Reference(reference) = expr else { return Ok(false) };
        if reference.source == Source::Variable {
            return Ok(false);
        }
        let reading = self.reading(reference)?;
        Ok(match self.indices(reference)?[..] {
            [] => reading.extensive_scalar,
            [index] => reading.extensive_entries.get((index as usize).wrapping_sub(1)) == Some(&true),
            _ => false,
        })
    }

    fn indices(&self, reference: &Reference) -> Result<Vec<f64>> {
        reference.indices.iter().map(|index| self.number(index)).collect()
    }

    /// A global vector, or with an index, a column of an array.
    pub fn vector(&self, reference @ Reference { id, .. }: &Reference) -> Result<Vec<f64>> {
        let reading = self.reading(reference)?;
        let vector = match self.indices(reference)?[..] {
            [column] => &reading.columns[within(id, column, reading.columns.len(), "column")?],
            _ => &reading.vector,
        };
        ensure!(!vector.is_empty(), "`{id}` has no vector");
        Ok(vector.clone())
    }

    /// The column, counted from 0, that a reference to a per-atom compute or fix names.
    pub(super) fn column_of(&self, reference @ Reference { id, .. }: &Reference) -> Result<usize> {
        let columns =
            self.names.per_atom_source(reference).and_then(|source| source.shape().per_atom).unwrap_or(0);
        let (what, letter) = if reference.source == Source::Fix { ("fix", 'f') } else { ("compute", 'c') };
        match (&reference.indices[..], columns) {
            ([], 0) => Ok(0),
            ([], _) => bail!("{what} {id} has {columns} columns: name one, as in {letter}_{id}[1]"),
            ([index], _) if self.names.survey(index)?.needs == super::Needs::NOTHING => {
                within(id, self.number(index)?, columns, "column")
            }
            _ => bail!("{what} {id} has values for each atom, and takes one plain index, for its column"),
        }
    }

    pub(super) fn reference(
        &self,
        reference @ Reference { source, id, .. }: &Reference,
        atoms: Option<&[usize]>,
    ) -> Result<Values> {
        if *source == Source::Variable && reference.indices.is_empty() {
            return self.variable(id, atoms);
        }
        if let Some(value) = self.names.as_one_atom(reference) {
            return self.values(&value, None);
        }
        if let Some(compute) =
            self.names.per_atom_source(reference).filter(|compute| atoms.is_some() || !compute.shape().scalar)
        {
            let (column, what) = (
                self.column_of(reference)?,
                format!("{} {id}", if *source == Source::Fix { "fix" } else { "compute" }),
            );
            ensure!(atoms.is_some(), "{what} has a value for each atom, where a single value is needed");
            if let Some(formula) = compute.formulas().get(column) {
                return self.values(formula, atoms);
            }
            let (sample, handle) = (self.view()?.sample, compute.neighbor_pass().map(|pass| pass.handle));
            let columns = match sample.passes.iter().find(|(made, _)| Some(*made) == handle) {
                Some((_, columns)) => Ok(columns.clone()),
                None => sample.derived.get(&**compute, || compute.columns(self)),
            };
            let columns = columns.map_err(|error| error.prefixed(&format!("{what}: ")))?;
            return self.each(&what, atoms, |_, atom| columns[column][atom]);
        }
        let reading = self.reading(reference)?;
        Ok(Values::One(match self.indices(reference)?[..] {
            [row, column] => {
                let column = &reading.columns[within(id, column, reading.columns.len(), "column")?];
                let is_beyond = reading.is_open_ended && row > column.len() as f64;
                if is_beyond { 0.0 } else { column[within(id, row, column.len(), "row")?] }
            }
            [index] => {
                ensure!(!reading.vector.is_empty(), "`{id}` has no vector");
                reading.vector[within(id, index, reading.vector.len(), "entry")?]
            }
            _ => reading.scalar.ok_or_else(|| error!("`{id}` has no scalar value").about(id))?,
        }))
    }
}
