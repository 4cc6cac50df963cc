//! The table of thermodynamic output.

use super::{Column, Formats};
use crate::error::Result;
use crate::expr::Expr;
use crate::measure::Scope;
use crate::text::Format;

/// What `thermo_style` and `thermo_modify` set.
#[derive(Clone, Default)]
pub(crate) struct Thermo {
    /// `None` for the style `one`.
    pub custom: Option<Vec<Column>>,
    pub formats: Formats,
    pub flush: bool,
}

impl Thermo {
    /// The columns. The style `one` shows the volume only if it can change.
    pub fn columns(&self, volume_changes: bool) -> Vec<Column> {
        let one =
            &["step", "temp", "epair", "emol", "etotal", "press", "vol"][..6 + usize::from(volume_changes)];
        self.custom.clone().unwrap_or_else(|| one.iter().filter_map(|name| Column::keyword(name)).collect())
    }

    pub fn heading(columns: &[Column]) -> String {
        let title = |column: &Column| format!("{:^1$}", column.title, if column.is_whole { 11 } else { 14 });
        columns.iter().map(title).collect::<Vec<_>>().join(" ")
    }

    pub fn row(&self, columns: &[Column], scope: &Scope<'_>) -> Result<String> {
        let mut row = String::new();
        for (index, column) in columns.iter().enumerate() {
            let mut value = scope
                .number(&column.value)
                .map_err(|error| error.prefixed(&format!("thermo column {}: ", column.title)))?;
            if let Expr::Reference(reference) = &column.value
                && scope.is_per_atom()
                && scope.is_extensive(reference)?
            {
                value /= scope.view()?.atoms();
            }
            let default =
                if column.is_whole { Format::integer(10) } else { Format::general(14, 8).with_flags("- ") };
            self.formats.of(index, column.is_whole, default).append(&mut row, value);
        }
        Ok(row)
    }
}
