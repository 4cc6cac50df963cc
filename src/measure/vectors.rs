//! Vector-style variables, whose formulas work on each entry of the vectors in them.

use super::Scope;
use crate::error::{Result, bail, ensure};
use crate::expr::{Expr, Variable};

impl Scope<'_> {
    /// A variable's entries, or none if it is of another style.
    pub(super) fn entries(&self, name: &str) -> Result<Vec<f64>> {
        let entries = match self.names.variables.get(name)? {
            Variable::List(entries) => entries.iter().map(|entry| self.number(entry)).collect(),
            Variable::Vector(formula) => match self.entries_of(formula) {
                Ok(None) => bail!("variable {name} has no vector in its formula"),
                entries => entries.map(Option::unwrap_or_default),
            },
            _ => Ok(Vec::new()),
        };
        entries.map_err(|error| error.prefixed(&format!("in variable {name}: ")))
    }

    /// `None` for a formula with one value. As in LAMMPS, a reference stands for a vector or for a column wherever it can.
    fn entries_of(&self, expr: &Expr) -> Result<Option<Vec<f64>>> {
        match expr {
            Expr::Reference(reference) => {
                let shape = self.reading(reference)?.shape();
                let length = [shape.vector, shape.array[0], 0][reference.indices.len()];
                (length > 0).then(|| self.vector(reference)).transpose()
            }
            Expr::Apply(function, arguments) => {
                let vectors =
                    arguments.iter().map(|argument| self.entries_of(argument)).collect::<Result<Vec<_>>>()?;
                let Some(length) = vectors.iter().flatten().map(Vec::len).next() else { return Ok(None) };
                ensure!(
                    vectors.iter().flatten().all(|vector| vector.len() == length),
                    "its vectors' lengths differ"
                );
                let filled = |(vector, argument): (Option<_>, _)| {
                    vector.map_or_else(|| self.number(argument).map(|value| vec![value; length]), Ok)
                };
                let columns = vectors.into_iter().zip(arguments).map(filled).collect::<Result<Vec<_>>>()?;
                let entry = |row: usize| {
                    function.apply(&[0, 1, 2, 3].map(|i| columns.get(i).map_or(0.0, |column| column[row])))
                };
                (0..length).map(entry).collect::<Result<_>>().map(Some)
            }
            _ => Ok(None),
        }
    }
}
