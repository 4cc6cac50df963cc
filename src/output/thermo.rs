//! The table of thermodynamic output.

use serde::{Deserialize, Serialize};

use super::{Column, Formats, Thermo, Titles};
use crate::error::Result;
use crate::measure::Scope;
use crate::text::Format;

/// What `thermo_style` and `thermo_modify` set.
#[derive(Clone, Default)]
pub(crate) struct ThermoStyle {
    /// `None` for the columns that go with `usual`.
    pub custom: Option<Vec<Column>>,
    /// The style that `thermo_style` has named, and the layout of rows.
    pub usual: Line,
    pub line: Line,
    pub titles: Titles,
    pub formats: Formats,
    pub flush: bool,
    pub lost: Lost,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Line {
    #[default]
    One,
    Multi,
    Yaml,
}

/// What `thermo_modify lost` asks for.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Lost {
    #[default]
    Error,
    Warn,
    /// The one warning has been given.
    HasWarned,
    Ignore,
}

impl ThermoStyle {
    /// The columns. Only a custom style does not show the volume by itself, if that can change.
    pub fn columns(&self, volume_changes: bool) -> Vec<Column> {
        let names = match self.usual {
            Line::One => "step temp epair emol etotal press",
            Line::Multi => "etotal ke temp pe ebond eangle edihed eimp evdwl ecoul elong press",
            Line::Yaml => "step temp ke pe ebond eangle edihed eimp evdwl ecoul elong press",
        };
        let usual =
            || names.split(' ').chain(volume_changes.then_some("vol")).filter_map(Column::keyword).collect();
        self.titles.given_to(self.custom.clone().unwrap_or_else(usual))
    }

    pub fn heading(&self, columns: &[Column]) -> Option<String> {
        let titles = |title: fn(&Column) -> String| columns.iter().map(title).collect::<Vec<_>>();
        match self.line {
            Line::One => Some(
                titles(|column| format!("{:^1$}", column.title, if column.is_whole { 11 } else { 14 }))
                    .join(" "),
            ),
            Line::Multi => None,
            Line::Yaml => {
                let quoted = titles(|column| format!("'{}', ", column.title.replace('\'', "''")));
                Some(format!("---\nkeywords: [{}]\ndata:", quoted.concat()))
            }
        }
    }

    /// `seconds` are those since the run began.
    pub fn row(&self, columns: &[Column], measured: &Thermo, seconds: f64) -> String {
        let mut row = match self.line {
            Line::One => String::new(),
            Line::Multi => format!(
                "------------ Step {:>14} ----- CPU = {} (sec) -------------",
                measured.step,
                Format::general(12, 7).apply(seconds)
            ),
            Line::Yaml => "  - [".into(),
        };
        for (index, (column, &(_, value))) in columns.iter().zip(&measured.columns).enumerate() {
            let default = match (self.line, column.is_whole) {
                (Line::One, true) => Format::integer(10),
                (Line::One, false) => Format::general(14, 8).with_flags("- "),
                (Line::Multi, true) => Format::integer(14),
                (Line::Multi, false) => Format::fixed(14, 4),
                (Line::Yaml, true) => Format::integer(0),
                (Line::Yaml, false) => Format::general(0, 15),
            };
            let format = self.formats.of(index, column.is_whole, default);
            if self.line == Line::Multi {
                row += &format!(" {}{:<8} = ", if index % 3 == 0 { "\n" } else { "" }, column.title)
                    [usize::from(index == 0)..];
            }
            format.parted(index == 0 || self.line != Line::One).append(&mut row, value);
            row += if self.line == Line::Yaml { ", " } else { "" };
        }
        row + if self.line == Line::Yaml { "]" } else { "" }
    }
}

impl Thermo {
    pub(crate) fn measure(columns: &[Column], scope: &Scope<'_>) -> Result<Self> {
        let view = scope.view()?;
        scope
            .names
            .thermometers
            .for_energy
            .motion(view)
            .and(scope.names.thermometers.for_pressure.motion(view))?;
        let entry = |column: &Column| {
            let mut value = scope
                .number(&column.value)
                .map_err(|error| error.prefixed(&format!("thermo column {}: ", column.title)))?;
            if scope.is_per_atom() && scope.is_extensive(&column.value)? {
                value /= view.atoms();
            }
            Ok((column.title.clone(), value))
        };
        Ok(Self {
            step: view.sample.step,
            time: view.time(),
            atoms: view.system.atoms.len(),
            temperature: view.temperature(),
            potential_energy: view.potential_energy(),
            kinetic_energy: view.kinetic_energy(),
            pressure: view.pressure(),
            volume: view.sample.cell.volume(),
            units: view.system.units,
            columns: columns.iter().map(entry).collect::<Result<_>>()?,
        })
    }
}
