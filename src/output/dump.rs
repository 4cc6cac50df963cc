//! Dumps: which atoms and columns, on which steps, into which files.

use std::sync::Arc;

use super::Formats;
use crate::error::{Result, error};
use crate::io::dump::{self, Table};
use crate::measure::{Compute, Needs, Sample};
use crate::system::{Atom, Group, System};
use crate::text::{Files, Format, Output};

type Attribute = fn(&System, &Atom) -> f64;

/// The attributes of an atom that are whole numbers, and those that are not.
const WHOLE: &[(&str, Attribute)] = &[
    ("id", |_, atom| atom.id.into()),
    ("type", |_, atom| (atom.kind + 1).into()),
    ("mol", |_, atom| atom.molecule.into()),
    ("ix", |_, atom| atom.image.x.into()),
    ("iy", |_, atom| atom.image.y.into()),
    ("iz", |_, atom| atom.image.z.into()),
];
const REAL: &[(&str, Attribute)] = &[
    ("mass", |system, atom| system.mass(atom)),
    ("q", |_, atom| atom.charge),
    ("x", |_, atom| atom.position.x),
    ("y", |_, atom| atom.position.y),
    ("z", |_, atom| atom.position.z),
    ("xs", |system, atom| system.cell.fractional(atom.position).x),
    ("ys", |system, atom| system.cell.fractional(atom.position).y),
    ("zs", |system, atom| system.cell.fractional(atom.position).z),
    ("xu", |system, atom| system.unwrapped(atom).x),
    ("yu", |system, atom| system.unwrapped(atom).y),
    ("zu", |system, atom| system.unwrapped(atom).z),
    ("xsu", |system, atom| system.cell.fractional(system.unwrapped(atom)).x),
    ("ysu", |system, atom| system.cell.fractional(system.unwrapped(atom)).y),
    ("zsu", |system, atom| system.cell.fractional(system.unwrapped(atom)).z),
    ("vx", |_, atom| atom.velocity.x),
    ("vy", |_, atom| atom.velocity.y),
    ("vz", |_, atom| atom.velocity.z),
    ("fx", |_, atom| atom.force.x),
    ("fy", |_, atom| atom.force.y),
    ("fz", |_, atom| atom.force.z),
];

#[derive(Clone)]
enum Source {
    Whole(Attribute),
    Real(Attribute),
    Compute(Arc<dyn Compute>, usize),
}

#[derive(Clone)]
pub(crate) struct Column {
    title: String,
    source: Source,
}

impl Column {
    pub fn attribute(name: &str) -> Result<Self> {
        let find =
            |table: &[(&str, Attribute)]| table.iter().find(|(known, _)| *known == name).map(|&(_, get)| get);
        let source = find(WHOLE).map(Source::Whole).or(find(REAL).map(Source::Real));
        let unknown = || {
            error!("`{name}` is not a supported dump column")
                .suggest(name, WHOLE.iter().chain(REAL).map(|(name, _)| *name))
        };
        Ok(Self { title: name.to_owned(), source: source.ok_or_else(unknown)? })
    }

    pub fn compute(title: String, compute: Arc<dyn Compute>, column: usize) -> Self {
        Self { title, source: Source::Compute(compute, column) }
    }

    fn value(&self, sample: &Sample, system: &System, index: usize) -> f64 {
        match &self.source {
            Source::Whole(get) | Source::Real(get) => get(system, &system.atoms[index]),
            Source::Compute(compute, column) => compute.per_atom(sample, system, index, *column),
        }
    }
}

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

    pub fn is_due(&self, step: i64) -> bool {
        step % self.every == 0 && self.last_written != Some(step)
    }

    /// Lets a step number be written again, once steps have been renumbered.
    pub fn forget_steps(&mut self) {
        self.last_written = None;
    }

    pub fn needs(&self) -> Needs {
        self.columns.iter().fold(Needs::ATOMS, |needs, column| match &column.source {
            Source::Compute(compute, _) => needs | compute.needs(),
            Source::Whole(_) | Source::Real(_) => needs,
        })
    }

    /// Opens the file that all snapshots share, so that a bad path is found before the run.
    pub fn open(&mut self, files: &dyn Files) -> Result<()> {
        if self.file.is_none() && !self.path.contains('*') {
            self.file = Some(Output::create(files, &self.path, self.append)?);
        }
        Ok(())
    }

    pub fn write(&mut self, files: &dyn Files, sample: &Sample) -> Result<()> {
        let system = sample.system.as_ref().ok_or_else(|| error!("the atoms were not sampled for a dump"))?;
        self.open(files)?;
        let value = |atom: usize, column: usize| self.columns[column].value(sample, system, atom);
        let mut rows: Vec<_> =
            (0..system.atoms.len()).filter(|&index| system.atoms[index].is_in(self.group)).collect();
        if let Order::Column { column, descending } = self.order {
            let sign = if descending { -1.0 } else { 1.0 };
            rows.sort_by(|&a, &b| (sign * value(a, column)).total_cmp(&(sign * value(b, column))));
        }
        let format = |(index, column): (usize, &Column)| match column.source {
            Source::Whole(_) => self.formats.of(index, true, Format::integer(0)),
            _ => self.formats.of(index, false, Format::general(0, 6)),
        };
        let table = Table {
            step: sample.step,
            cell: &sample.cell,
            titles: self.columns.iter().map(|column| column.title.as_str()).collect(),
            formats: self.columns.iter().enumerate().map(format).collect(),
            rows: &rows,
            value: &value,
        };
        let mut own_file = None;
        let file = match &mut self.file {
            Some(file) => file,
            None => own_file.insert(Output::create(
                files,
                &self.path.replacen('*', &sample.step.to_string(), 1),
                self.append,
            )?),
        };
        file.write(|out| dump::write(out, &table))?;
        self.last_written = Some(sample.step);
        file.flush()
    }
}
