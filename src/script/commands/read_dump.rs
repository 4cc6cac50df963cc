//! `read_dump`, which takes atoms from a snapshot of a dump, and `rerun`, which measures one snapshot after another.

use glam::{DVec3, IVec3};

use super::structure::report_size;
use crate::dynamics::Receiver;
use crate::error::{Result, bail, ensure, error};
use crate::io::frames::FrameHeader;
use crate::measure::Scope;
use crate::output::{Reporter, with_step};
use crate::script::args::Args;
use crate::script::session::no_box;
use crate::script::{Action, Session, awaiting, with_atoms};
use crate::system::{AXES, Atom, Cell, MAX_ID, System};
use crate::text::{Files, Reader};

const FIELDS: [&str; 13] = ["x", "y", "z", "vx", "vy", "vz", "ix", "iy", "iz", "fx", "fy", "fz", "q"];

/// What is taken from a snapshot, and how.
struct Reading {
    /// Their places among [`FIELDS`].
    fields: Vec<usize>,
    /// Columns with other titles than their fields'.
    labels: Vec<(String, String)>,
    /// What a labelled column of coordinates has.
    is_scaled: bool,
    is_wrapped: bool,
    takes_box: bool,
    takes_step: bool,
    replaces: bool,
    /// Whether the atoms that the snapshot lacks are deleted, or all are beforehand.
    trims: bool,
    purges: bool,
    /// If atoms that the system lacks are added, whether they keep their ids.
    adds: Option<bool>,
}

/// A snapshot's atoms: each one's id, its type if atoms are added, and the fields.
struct Frame {
    step: i64,
    cell: Cell,
    rows: Vec<f64>,
    is_scaled: bool,
    is_wrapped: bool,
}

impl Reading {
    fn parse(args: &mut Args<'_>) -> Result<Self> {
        let fields = args.several("a field, such as x or vx", |word| FIELDS.contains(&word))?;
        let mut reading = Self {
            fields: (0..FIELDS.len()).filter(|&field| fields.contains(&FIELDS[field])).collect(),
            labels: Vec::new(),
            is_scaled: false,
            is_wrapped: true,
            takes_box: true,
            takes_step: true,
            replaces: true,
            trims: false,
            purges: false,
            adds: None,
        };
        while let Some(keyword) = args.keyword(&[
            "box", "timestep", "replace", "trim", "purge", "add", "label", "scaled", "wrapped", "format",
        ])? {
            match keyword {
                "box" => reading.takes_box = args.flag(keyword)?,
                "timestep" => reading.takes_step = args.flag(keyword)?,
                "replace" => reading.replaces = args.flag(keyword)?,
                "trim" => reading.trims = args.flag(keyword)?,
                "purge" => reading.purges = args.flag(keyword)?,
                "add" => {
                    reading.adds =
                        if args.take("keep") { Some(true) } else { args.flag(keyword)?.then_some(false) }
                }
                "label" => reading.labels.push((
                    args.one_of("field", &[&FIELDS[..], &["id", "type"]].concat())?.into(),
                    args.text("a column's title")?,
                )),
                "scaled" => reading.is_scaled = args.flag(keyword)?,
                "wrapped" => reading.is_wrapped = args.flag(keyword)?,
                _ => args.setting("format of a dump", &["native"], None)?,
            }
        }
        ensure!(!reading.purges || reading.adds.is_some(), "`purge yes` needs `add yes` or `add keep`");
        Ok(reading)
    }

    fn width(&self) -> usize {
        1 + usize::from(self.adds.is_some()) + self.fields.len()
    }

    fn read(&self, header: FrameHeader, reader: &mut Reader) -> Result<Frame> {
        let (mut columns, mut forms) = (Vec::new(), Vec::new());
        let place = |title: &str| header.titles.iter().position(|known| known == title);
        for field in ["id"]
            .into_iter()
            .chain(self.adds.map(|_| "type"))
            .chain(self.fields.iter().map(|&field| FIELDS[field]))
        {
            let endings =
                [("", [false, true]), ("s", [true, true]), ("u", [false, false]), ("su", [true, false])];
            let found = match self.labels.iter().rfind(|(known, _)| known == field) {
                Some((_, title)) => place(title).map(|column| (column, [self.is_scaled, self.is_wrapped])),
                None if AXES.contains(&field) => endings
                    .into_iter()
                    .find_map(|(ending, form)| Some((place(&format!("{field}{ending}"))?, form))),
                None => place(field).map(|column| (column, [false, true])),
            };
            let (column, form) =
                found.ok_or_else(|| reader.locate(error!("the snapshot has no column for `{field}`")))?;
            columns.push(column);
            forms.extend(AXES.contains(&field).then_some(form));
        }
        ensure!(
            forms.iter().all(|form| *form == forms[0]),
            "the snapshot's coordinates are not all scaled, or wrapped, alike"
        );
        let ([is_scaled, is_wrapped], mut rows) =
            (forms.first().copied().unwrap_or([false, true]), Vec::new());
        ensure!(
            !(is_scaled && header.cell.triclinic) || forms.len() == 3,
            "scaled coordinates in a triclinic box need all of x, y and z"
        );
        header.read_atoms(reader, &columns, |row| {
            ensure!(
                row[0].fract() == 0.0 && (1.0..=MAX_ID.into()).contains(&row[0]),
                "an atom's id must be from 1 to {MAX_ID}"
            );
            rows.extend(row);
            Ok(())
        })?;
        Ok(Frame { step: header.step, cell: header.cell, rows, is_scaled, is_wrapped })
    }

    fn set(&self, atom: &mut Atom, values: &[f64], frame: &Frame) {
        let mut place = if frame.is_scaled { frame.cell.fractional(atom.position) } else { atom.position };
        for (&field, &value) in self.fields.iter().zip(values) {
            match (field / 3, field % 3) {
                (0, axis) => place[axis] = value,
                (1, axis) => atom.velocity[axis] = value,
                (2, axis) => atom.image[axis] = value as i32,
                (3, axis) => atom.force[axis] = value,
                _ => atom.charge = value,
            }
        }
        atom.position = if frame.is_scaled { frame.cell.point(place) } else { place };
        atom.image = if frame.is_wrapped { atom.image } else { IVec3::ZERO };
    }

    /// A system with what it takes from a snapshot.
    fn applied(&self, frame: &Frame, before: &System) -> Result<System> {
        let (mut system, mut is_listed, mut new) =
            (before.clone(), vec![false; before.atoms.len()], Vec::new());
        if self.takes_box {
            ensure!(
                frame.cell.triclinic == system.cell.triclinic,
                "only one of the snapshot's box and the present one is triclinic"
            );
            (system.cell.lo, system.cell.hi, system.cell.tilt) =
                (frame.cell.lo, frame.cell.hi, frame.cell.tilt);
        }
        for row in frame.rows.chunks(self.width()) {
            let (id, values) = (row[0] as u32, &row[row.len() - self.fields.len()..]);
            if let Some(index) = before.index_of(id).filter(|_| !self.purges) {
                is_listed[index] = true;
                if self.replaces {
                    self.set(&mut system.atoms[index], values, frame);
                }
            } else if self.adds.is_some() {
                self.set(
                    new.push_mut(Atom::new(id, before.kind(row[1] as usize)?, DVec3::ZERO)),
                    values,
                    frame,
                );
            }
        }
        if self.trims || self.purges {
            system
                .delete(&(0..is_listed.len()).filter(|&index| !is_listed[index]).collect::<Vec<_>>(), false);
        }
        if self.adds == Some(false) {
            ensure!(
                new.len() <= (MAX_ID - system.largest_id()) as usize,
                "there is no id left for a new atom: the largest is {MAX_ID}"
            );
            new.iter_mut().zip(system.largest_id() + 1..).for_each(|(atom, id)| atom.id = id);
        }
        if !new.is_empty() {
            system.merge(new)?;
        }
        if let Some(twins) = system.atoms.windows(2).find(|pair| pair[0].id == pair[1].id) {
            bail!("two atoms of the snapshot have the id {}", twins[0].id);
        }
        system.atoms.iter().try_for_each(|atom| system.cell.check_reach(atom.id, atom.position))?;
        system.settle();
        Ok(system)
    }
}

pub(super) fn read_dump(args: &mut Args<'_>) -> Result<Action> {
    let (path, step, reading) =
        (args.text("a file")?, args.integer("the step", 0..=i64::MAX)?, Reading::parse(args)?);
    with_atoms(move |session| {
        let (path, driver) = (with_step(&path, step), session.model.driver()?);
        let choice = Choice { first: step, last: step, ..Choice::default() };
        let frame = Frames::new(vec![path.clone()], choice).next(&reading, &*session.files)?;
        let system = reading.applied(
            &frame.ok_or_else(|| error!("{path} has no snapshot of step {step}"))?,
            driver.system(),
        )?;
        *driver.edit() = system;
        if reading.takes_step {
            session.reset_step(step, None)?;
        }
        report_size(session)
    })
}

/// Which snapshots are read.
#[derive(Clone, Copy)]
struct Choice {
    first: i64,
    last: i64,
    /// After the first, only the steps that are multiples of this, and of those each `skip`th.
    every: i64,
    skip: i64,
}

impl Default for Choice {
    fn default() -> Self {
        Self { first: 0, last: i64::MAX, every: 1, skip: 1 }
    }
}

/// The chosen snapshots of some files, in the order of their steps.
struct Frames {
    paths: std::vec::IntoIter<String>,
    reader: Option<Reader>,
    choice: Choice,
    latest: Option<i64>,
}

impl Frames {
    fn new(paths: Vec<String>, choice: Choice) -> Self {
        Self { paths: paths.into_iter(), reader: None, choice, latest: None }
    }

    fn next(&mut self, reading: &Reading, files: &dyn Files) -> Result<Option<Frame>> {
        let (Choice { first, last, every, skip }, mut passed) = (self.choice, 0);
        loop {
            let header = self.reader.as_mut().map(FrameHeader::read).transpose()?.flatten();
            let Some((header, reader)) = header.zip(self.reader.as_mut()) else {
                let Some(path) = self.paths.next() else { return Ok(None) };
                self.reader = Some(Reader::open(files, &path)?);
                continue;
            };
            if header.step > last && self.latest.is_some() {
                return Ok(None);
            }
            let is_candidate = (first..=last).contains(&header.step)
                && self.latest.is_none_or(|latest| header.step > latest && header.step % every == 0);
            passed += i64::from(is_candidate);
            if is_candidate && (self.latest.is_none() || passed == skip) {
                self.latest = Some(header.step);
                return reading.read(header, reader).map(Some);
            }
            header.pass_atoms(reader)?;
        }
    }
}

pub(super) fn rerun(args: &mut Args<'_>) -> Result<Action> {
    const KEYWORDS: [&str; 8] = ["first", "last", "every", "skip", "start", "stop", "post", "dump"];
    let paths: Vec<_> = args
        .several("a file", |word| !KEYWORDS.contains(&word))?
        .iter()
        .map(|&path| path.to_owned())
        .collect();
    let (mut choice, mut ramp, mut reading) = (Choice::default(), [None; 2], None);
    while let Some(keyword) = args.keyword(&KEYWORDS)? {
        match keyword {
            "first" => choice.first = args.integer("the first step", 0..=i64::MAX)?,
            "last" => choice.last = args.integer("the last step", 0..=i64::MAX)?,
            "every" => choice.every = args.integer("the interval", 0..=i64::MAX)?.max(1),
            "skip" => choice.skip = args.integer("the number of snapshots", 1..=i64::MAX)?,
            "start" | "stop" => {
                ramp[usize::from(keyword == "stop")] = Some(args.integer("a step of the ramp", 0..=i64::MAX)?)
            }
            "post" => drop(args.flag(keyword)?),
            _ => reading = Some(Reading::parse(args)?),
        }
    }
    let reading =
        reading.ok_or_else(|| error!("`rerun` needs the keyword `dump`, and the fields to read"))?;
    awaiting(async move |session| {
        session.sync().await?;
        let mut frames = Frames::new(paths, choice);
        let mut frame = frames
            .next(&reading, &*session.files)?
            .ok_or_else(|| error!("the dump has no snapshot among these steps"))?;
        session.reset_step(frame.step, None)?;
        super::run::prepare(session, false).await?;
        let Session { model, log, names, files, gpu, .. } = &mut *session;
        // No fix ends a step, so all recorders sample it whole.
        model.outputs.recorders.iter_mut().for_each(|entry| entry.fixes_before = usize::MAX);
        let (driver, scope) = (model.driver.as_mut().ok_or_else(no_box)?, Scope::new(names, &**files));
        let whole =
            driver.clock_for(i64::MAX, [ramp[0].unwrap_or(frame.step), ramp[1].unwrap_or(frame.step)]);
        let mut reporter =
            Reporter::new(&mut model.outputs, log, scope, driver.system(), whole, reading.takes_box)?;
        reporter.start_recorders(driver.system(), reading.takes_box, false)?;
        loop {
            driver.sync().await?;
            *driver.edit() = reading.applied(&frame, driver.system())?;
            driver.reset_step(frame.step, None);
            // A file that is cut short still has its last whole snapshot shown.
            let (next, step) = (frames.next(&reading, &**files), frame.step);
            if !matches!(next, Ok(Some(_))) {
                reporter.ends_at(step, false);
            }
            driver.run(gpu, scope, driver.clock_for(step, whole.ramp), &mut reporter).await?;
            match next? {
                Some(next)
                    if !(driver.remote.wants_to_stop()
                        || reporter.has_ended()
                        || reporter.is_out_of_time()) =>
                {
                    frame = next
                }
                _ => break reporter.ends_at(step, false),
            }
        }
        let ending = reporter.ending();
        reporter.finish_run(None)?;
        super::run::conclude(session, ending)
    })
}
