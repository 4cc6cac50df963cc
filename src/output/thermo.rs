//! The table of thermodynamic output.

use super::{Column, Formats, Thermo};
use crate::error::Result;
use crate::measure::Scope;
use crate::text::Format;

/// What `thermo_style` and `thermo_modify` set.
#[derive(Clone, Default)]
pub(crate) struct ThermoStyle {
    /// `None` for the style `one`.
    pub custom: Option<Vec<Column>>,
    pub formats: Formats,
    pub flush: bool,
    pub lost: Lost,
}

/// What `thermo_modify lost` asks for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Lost {
    #[default]
    Error,
    Warn,
    /// The one warning has been given.
    HasWarned,
    Ignore,
}

impl ThermoStyle {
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

    pub fn row(&self, columns: &[Column], measured: &Thermo) -> String {
        let mut row = String::new();
        for (index, (column, &(_, value))) in columns.iter().zip(&measured.columns).enumerate() {
            let default =
                if column.is_whole { Format::integer(10) } else { Format::general(14, 8).with_flags("- ") };
            self.formats.of(index, column.is_whole, default).append(&mut row, value);
        }
        row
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
