//! Dumps: which atoms and columns, on which steps, into which files.

use super::{Column, Formats, with_step};
use crate::error::Result;
use crate::io::dump::{self, Table};
use crate::measure::{Names, Needs, Scope};
use crate::system::Group;
use crate::text::{Files, Format, Output};

/// The order of a snapshot's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Id,
    /// By a column, counted from 0.
    Column {
        column: usize,
        descending: bool,
    },
}

pub(crate) struct Dump {
    pub group: Group,
    pub every: i64,
    pub columns: Vec<Column>,
    pub formats: Formats,
    pub order: Order,
    pub append: bool,
    /// A `*` in it stands for the step, and gives each snapshot its own file.
    path: String,
    file: Option<Output>,
    last_written: Option<i64>,
}

impl Dump {
    pub fn new(group: Group, every: i64, path: &str, columns: Vec<Column>) -> Self {
        let (formats, path) = (Formats::default(), path.to_owned());
        Self {
            group,
            every,
            columns,
            formats,
            order: Order::Id,
            append: false,
            path,
            file: None,
            last_written: None,
        }
    }

    /// It is also due at the step of a result.
    pub fn is_due(&self, step: i64, result: Option<i64>) -> bool {
        (step % self.every == 0 || result == Some(step)) && self.last_written != Some(step)
    }

    /// Lets a step number be written again, once steps have been renumbered.
    pub fn forget_steps(&mut self) {
        self.last_written = None;
    }

    pub fn needs(&self, names: &Names) -> Result<Needs> {
        Ok(Column::needs(&self.columns, names)? | Needs::ATOMS)
    }

    /// Opens the file that all snapshots share, so that a bad path is found before the run.
    pub fn open(&mut self, files: &dyn Files) -> Result<()> {
        if self.file.is_none() && !self.path.contains('*') {
            self.file = Some(Output::create(files, &self.path, self.append)?);
        }
        Ok(())
    }

    pub fn write(&mut self, scope: &Scope<'_>) -> Result<()> {
        let (sample, atoms) = (scope.view()?.sample, scope.system()?.indices(self.group));
        let values = self
            .columns
            .iter()
            .map(|column| scope.for_atoms(&column.value, &atoms))
            .collect::<Result<Vec<_>>>()?;
        let mut rows: Vec<_> = (0..atoms.len()).collect();
        if let Order::Column { column, descending } = self.order {
            let sign = if descending { -1.0 } else { 1.0 };
            rows.sort_by(|&a, &b| (sign * values[column][a]).total_cmp(&(sign * values[column][b])));
        }
        self.open(scope.files)?;
        let format = |(index, column): (usize, &Column)| {
            self.formats.of(
                index,
                column.is_whole,
                if column.is_whole { Format::integer(0) } else { Format::general(0, 6) },
            )
        };
        let table = Table {
            step: sample.step,
            cell: &sample.cell,
            titles: self.columns.iter().map(|column| column.title.as_str()).collect(),
            formats: self.columns.iter().enumerate().map(format).collect(),
            rows: &rows,
            value: &|row, column| values[column][row],
        };
        let mut own_file = None;
        let file = match &mut self.file {
            Some(file) => file,
            None => own_file.insert(Output::create(
                scope.files,
                &with_step(&self.path, sample.step),
                self.append,
            )?),
        };
        file.write(|out| dump::write(out, &table))?;
        self.last_written = Some(sample.step);
        file.flush()
    }
}
