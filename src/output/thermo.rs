//! The table of thermodynamic output.

use super::Formats;
use crate::measure::{Keyword, View};
use crate::system::{System, Units};
use crate::text::Format;

/// What `thermo_style` and `thermo_modify` set.
#[derive(Clone, Default)]
pub(crate) struct Thermo {
    /// `None` for the style `one`.
    pub custom: Option<Vec<Keyword>>,
    pub formats: Formats,
    /// Whether extensive values are per atom. By default they are in reduced units.
    pub per_atom: Option<bool>,
    pub flush: bool,
}

impl Thermo {
    /// The columns. The style `one` shows the volume only if it can change.
    pub fn columns(&self, volume_changes: bool) -> Vec<Keyword> {
        let one =
            &["step", "temp", "epair", "emol", "etotal", "press", "vol"][..6 + usize::from(volume_changes)];
        self.custom.clone().unwrap_or_else(|| one.iter().filter_map(|name| Keyword::named(name)).collect())
    }

    pub fn is_per_atom(&self, system: &System) -> bool {
        self.per_atom.unwrap_or(system.units == Units::Lj)
    }

    pub fn heading(columns: &[Keyword]) -> String {
        let title =
            |column: &Keyword| format!("{:^1$}", column.title, if column.is_whole() { 11 } else { 14 });
        columns.iter().map(title).collect::<Vec<_>>().join(" ")
    }

    pub fn row(&self, columns: &[Keyword], view: &View<'_>) -> String {
        let mut row = String::new();
        for (index, column) in columns.iter().enumerate() {
            let default =
                if column.is_whole() { Format::integer(10) } else { Format::general(14, 8).with_flags("- ") };
            let value = column.value(view, self.is_per_atom(view.system));
            self.formats.of(index, column.is_whole(), default).append(&mut row, value);
        }
        row
    }
}
