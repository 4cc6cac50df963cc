//! What a compute is: named quantities that are derived from a sample.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::computes::{Chunks, Pressure, StressTerms};
use super::{Names, Needs, NeighborPass, Scope, Sums};
use crate::error::Result;
use crate::expr::Expr;
use crate::system::{ColumnId, Group, Thermometer};
use crate::text::Fields;

/// A compute has global values, values for each atom, or both.
pub(crate) trait Compute: Send + Sync {
    fn group(&self) -> Group;

    fn shape(&self) -> Shape;

    /// What must be sampled, besides what its sums and formulas need.
    fn needs(&self, _names: &Names) -> Result<Needs> {
        Ok(Needs::NOTHING)
    }

    /// If the host works its values out from the atoms, the formulas that it then evaluates for each.
    fn inputs(&self) -> Option<Vec<Expr>> {
        None
    }

    /// Whether it measures from its first reading, which must then be taken when the next run or minimisation starts.
    fn remembers(&self) -> bool {
        false
    }

    /// Names what it remembers outside its per-atom columns, for `--resume`.
    fn declare_state(&self, _fields: &mut Fields<'_>) {}

    /// What its global values are made from.
    fn sums(&self) -> Option<&Sums> {
        None
    }

    /// Its global values.
    fn read(&self, _scope: &Scope<'_>) -> Result<Reading> {
        Ok(Reading::default())
    }

    /// Its scalar, or an entry of its vector, as a formula that a fix's kernel can evaluate. See `spelled_out.rs`.
    fn as_formula(&self, _scope: &Scope<'_>, _entry: Option<usize>) -> Result<Option<Expr>> {
        Ok(None)
    }

    /// Each column of its values for each atom, if they are formulas.
    fn formulas(&self) -> &[Expr] {
        &[]
    }

    /// Otherwise, each column for all the sampled atoms.
    fn columns(&self, _scope: &Scope<'_>) -> Result<Vec<Vec<f64>>> {
        Ok(Vec::new())
    }

    /// The kernel that gives the same values during a run.
    fn neighbor_pass(&self) -> Option<&Arc<NeighborPass>> {
        None
    }

    /// The per-atom columns that it has added to the system.
    fn stored(&self) -> &[ColumnId] {
        &[]
    }

    /// What it is, if it can serve where a command asks for a temperature, a pressure, chunks, or for a stress for each atom.
    fn as_temperature(&self) -> Option<Thermometer> {
        None
    }

    fn as_pressure(&self) -> Option<&Pressure> {
        None
    }

    fn as_chunks(&self) -> Option<&Chunks> {
        None
    }

    /// Whether it sums the pair style's energies of single pairs, which lack a long-range solver's share.
    fn sums_pairs(&self) -> bool {
        false
    }

    fn as_stress(&self) -> Option<StressTerms> {
        None
    }
}

/// Which values a compute or a fix has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub scalar: bool,
    pub vector: usize,
    /// The rows and the columns of its array.
    pub array: [usize; 2],
    /// The columns of its values for each atom, or 0 if it has one without an index.
    pub per_atom: Option<usize>,
    /// Whether the length of its vector or array changes. It is then given as 1.
    pub varies: bool,
}

impl Shape {
    pub fn per_atom(columns: usize) -> Self {
        Self { per_atom: Some(columns), ..Self::default() }
    }
}

/// The global values of a compute or a fix.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub scalar: Option<f64>,
    pub vector: Vec<f64>,
    /// Its array.
    pub columns: Vec<Vec<f64>>,
    /// Whether its array goes on with rows of zeros, as one does whose length is not known in advance.
    pub is_open_ended: bool,
    /// Whether the scalar, and each entry of the vector, grows with the number of atoms. Those not listed do not.
    pub extensive_scalar: bool,
    pub extensive_entries: Vec<bool>,
}

impl Reading {
    /// A scalar if there is one value, and otherwise a vector.
    pub fn of(values: Vec<f64>, extensive: Vec<bool>) -> Self {
        match values[..] {
            [value] => Self { scalar: Some(value), extensive_scalar: extensive == [true], ..Self::default() },
            _ => Self { vector: values, extensive_entries: extensive, ..Self::default() },
        }
    }

    pub fn shape(&self) -> Shape {
        let array = [self.columns.first().map_or(0, Vec::len), self.columns.len()];
        Shape { scalar: self.scalar.is_some(), vector: self.vector.len(), array, ..Shape::default() }
    }
}
