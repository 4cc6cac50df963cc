//! The `format` keyword that `thermo_modify` and `dump_modify` share.

use std::collections::HashMap;

use crate::error::{Result, ensure};
use crate::text::Format;

#[derive(Clone, Debug)]
pub(crate) enum FormatChange {
    Reset,
    Line(Vec<Format>),
    Whole(Format),
    Float(Format),
    /// For the columns in a range, counted from 0.
    Columns(std::ops::RangeInclusive<usize>, Format),
}

/// A column's own format comes first, then that for its kind of number, then the line's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Formats {
    line: Vec<Format>,
    whole: Option<Format>,
    float: Option<Format>,
    columns: HashMap<usize, Format>,
}

impl Formats {
    pub fn change(&mut self, change: FormatChange, columns: usize) -> Result<()> {
        match change {
            FormatChange::Reset => *self = Self::default(),
            FormatChange::Line(line) => {
                ensure!(
                    line.len() >= columns,
                    "the format has {} conversions for {columns} columns",
                    line.len()
                );
                self.line = line;
            }
            FormatChange::Whole(format) => self.whole = Some(format),
            FormatChange::Float(format) => self.float = Some(format),
            FormatChange::Columns(range, format) => {
                ensure!(*range.start() < columns, "there are only {columns} columns");
                self.columns.extend(range.take(columns).map(|column| (column, format.clone())));
            }
        }
        Ok(())
    }

    pub fn of(&self, column: usize, whole: bool, default: Format) -> Format {
        let by_kind = if whole { &self.whole } else { &self.float };
        let chosen = self.columns.get(&column).or(by_kind.as_ref()).or(self.line.get(column));
        chosen.cloned().unwrap_or(default)
    }
}
