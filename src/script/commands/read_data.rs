//! `read_data`: a data file or an extended XYZ file, as a new system or in addition to one.

use glam::DVec3;

use super::properties;
use super::structure::report_size;
use crate::error::{Result, ensure, error, unsupported};
use crate::io::data::{self, Coefficients, FixSection, Settings};
use crate::io::extended_xyz;
use crate::script::args::Args;
use crate::script::resume::Deed;
use crate::script::{Action, Session, with_atoms};
use crate::system::{Atom, Group, MAX_ID, MAX_TYPES, System};
use crate::text::Reader;

const SKIP: &str = "`read_data FILE nocoeff` passes over the file's coefficients";

/// The keywords of `read_data` and `create_box` that make room for bonds, of which there are none.
pub(super) const ROOM_FOR_BONDS: [&str; 9] = [
    "extra/bond/types",
    "extra/angle/types",
    "extra/dihedral/types",
    "extra/improper/types",
    "extra/bond/per/atom",
    "extra/angle/per/atom",
    "extra/dihedral/per/atom",
    "extra/improper/per/atom",
    "extra/special/per/atom",
];

/// What is added to the ids of a file's atoms and molecules.
#[derive(Clone, Copy)]
enum Addition {
    /// The largest so far.
    Append,
    Offsets([u32; 2]),
}

#[derive(Default)]
struct Request {
    path: String,
    addition: Option<Addition>,
    type_offset: usize,
    shift: DVec3,
    group: Option<String>,
    extra_types: usize,
    passes_coefficients: bool,
    /// The id of each fix that has a section, and its title.
    fixes: Vec<[String; 2]>,
}

pub(super) fn read_data(args: &mut Args<'_>) -> Result<Action> {
    let mut request = Request { path: args.text("a file")?, ..Request::default() };
    let keywords =
        [&["nocoeff", "extra/atom/types", "add", "offset", "shift", "group", "fix"][..], &ROOM_FOR_BONDS]
            .concat();
    while let Some(keyword) = args.keyword(&keywords)? {
        match keyword {
            "nocoeff" => request.passes_coefficients = true,
            "extra/atom/types" => {
                request.extra_types = args.integer("the number of extra types", 0..=MAX_TYPES)?
            }
            "add" if args.take("append") => request.addition = Some(Addition::Append),
            "add" if args.take("merge") => request.addition = Some(Addition::Offsets([0; 2])),
            "add" => {
                let of_atoms = args.integer("the offset of ids (or append, or merge)", 0..=MAX_ID)?;
                let has_more =
                    args.peek().is_some_and(|word| word.starts_with(|first: char| first.is_ascii_digit()));
                let of_molecules =
                    if has_more { args.integer("the offset of molecules' ids", 0..=MAX_ID)? } else { 0 };
                request.addition = Some(Addition::Offsets([of_atoms, of_molecules]));
            }
            "offset" => {
                let offsets = (0..5)
                    .map(|_| args.integer("an offset of types", 0..=MAX_TYPES))
                    .collect::<Result<Vec<_>>>()?;
                request.type_offset = offsets[0];
            }
            "fix" => {
                let id = args.text("a fix's id")?;
                args.setting("header of a fix", &["NULL"], None)?;
                let title = args.text("the title of its section")?;
                request.fixes.push([id.clone(), if title == "NULL" { id } else { title }]);
            }
            "shift" => request.shift = args.vector("the shift")?,
            "group" => request.group = Some(args.text("a group")?),
            _ => drop(args.integer(keyword, 0..=i32::MAX)?),
        }
    }
    ensure!(request.type_offset == 0 || request.addition.is_some(), "`offset` needs the keyword `add`");
    if !request.fixes.is_empty() && (request.addition.is_some() || extended_xyz::is_named_so(&request.path)) {
        return Err(unsupported!("`fix` is not supported together with `add`, or for extended XYZ"));
    }
    with_atoms(move |session| request.carry_out(session))
}

impl Request {
    fn read(
        &self,
        session: &mut Session,
        settings: Settings,
        sections: &mut [FixSection],
    ) -> Result<(System, Vec<Coefficients>)> {
        session.log.line("Reading data file ...")?;
        let mut reader = Reader::open(&*session.files, &self.path)?;
        let (mut system, coefficients) = if extended_xyz::is_named_so(&self.path) {
            let (system, has_more) = extended_xyz::read(&mut reader, settings)?;
            if has_more {
                session.log.warn(&format!(
                    "{} has more than one structure, and only the first is read",
                    self.path
                ))?;
            }
            let species = system.labels.iter().zip(1..).filter(|(label, _)| !label.is_empty());
            session.log.line(&format!(
                "  its atom types:{}",
                species.map(|(label, number)| format!(" {number} {label}")).collect::<String>()
            ))?;
            (system, Vec::new())
        } else {
            data::read(&mut reader, settings, sections)?
        };
        if self.shift != DVec3::ZERO {
            let (cell, shift) = (&mut system.cell, self.shift);
            (cell.lo, cell.hi, cell.original) =
                (cell.lo + shift, cell.hi + shift, cell.original.map(|corner| corner + shift));
            cell.check()?;
            system.change(Group::ALL, |atom| atom.position += shift);
        }
        Ok((system, coefficients))
    }

    /// For each of a file's atom types, that of the system: the one with its label if there is one.
    fn kinds(&self, file: &System, system: &System) -> Result<Vec<usize>> {
        let kind = |own: usize| {
            let label = file.labels.get(own).filter(|label| !label.is_empty() && !system.labels.is_empty());
            let Some(label) = label.filter(|_| self.type_offset == 0) else {
                return Some(own + self.type_offset);
            };
            // New labels take the types that have none, in turn.
            let is_new = |label: &&String| !system.labels.contains(label);
            let mut free = (0..system.types()).filter(|&kind| system.labels[kind].is_empty());
            system
                .labels
                .iter()
                .position(|known| known == label)
                .or_else(|| free.nth(file.labels[..own].iter().filter(is_new).count()))
        };
        let kinds = (0..file.types())
            .map(|own| kind(own).filter(|&kind| kind < system.types()))
            .collect::<Option<_>>();
        kinds.ok_or_else(|| {
            error!("the box has {} atom types, which are too few for those of {}", system.types(), self.path)
                .help("make room with `extra/atom/types` in the first `read_data`")
        })
    }

    /// Adds a file's atoms to a system, whose box grows to hold both. Returns the system's type for each of the file's.
    fn add(&self, file: System, addition: Addition, system: &mut System) -> Result<Vec<usize>> {
        let (kinds, cell) = (self.kinds(&file, system)?, &system.cell);
        ensure!(file.cell.tilt == cell.tilt, "the box of {} has other tilts than the present one", self.path);
        let offsets = match addition {
            Addition::Append => {
                [system.largest_id(), system.atoms.iter().map(|atom| atom.molecule).max().unwrap_or(0)]
            }
            Addition::Offsets(offsets) => offsets,
        };
        let largest = [file.largest_id(), file.atoms.iter().map(|atom| atom.molecule).max().unwrap_or(0)];
        ensure!(
            (0..2).all(|which| largest[which] <= MAX_ID - offsets[which]),
            "the new ids would pass the limit of {MAX_ID}"
        );
        // Whatever fails leaves the system as it was.
        let mut merged = system.clone();
        let group = self.group.as_ref().map_or(Ok(Group::ALL), |name| merged.groups.find_or_add(name))?;
        let [lo, hi] = file.cell.original;
        (merged.cell.lo, merged.cell.hi) = (cell.lo.min(lo), cell.hi.max(hi));
        merged.cell.original = [cell.original[0].min(lo), cell.original[1].max(hi)];
        for (own, &kind) in kinds.iter().enumerate() {
            if file.masses[own] > 0.0 {
                merged.masses[kind] = file.masses[own];
            }
            if let Some(label) =
                file.labels.get(own).filter(|label| !label.is_empty() && !merged.labels.contains(label))
            {
                merged.set_label(kind, label)?;
            }
        }
        let moved = file.storage_order().map(|index| file.atoms[index]).map(|atom| Atom {
            id: atom.id + offsets[0],
            kind: kinds[atom.kind as usize] as u32,
            molecule: atom.molecule + if atom.molecule > 0 { offsets[1] } else { 0 },
            groups: atom.groups | group.0,
            ..atom
        });
        merged.merge(moved.collect())?;
        merged.settle();
        *system = merged;
        Ok(kinds)
    }

    fn carry_out(self, session: &mut Session) -> Result<()> {
        let (kinds, coefficients) = if let Some(addition) = self.addition {
            let System { style, cell, .. } = session.model.system()?;
            let settings =
                Settings { style: *style, boundary: Some(cell.boundary), ..session.model.settings };
            let (file, coefficients) = self.read(session, settings, &mut [])?;
            (self.add(file, addition, session.model.edit()?)?, coefficients)
        } else {
            session.model.check_no_box().map_err(|error| {
                error.help("to add a file's atoms to the present ones, give the keyword `add`")
            })?;
            let mut sections = self
                .fixes
                .iter()
                .map(|[id, title]| properties::empty_section(session, id, title))
                .collect::<Result<Vec<_>>>()?;
            let (mut system, coefficients) = self.read(
                session,
                Settings { extra_types: self.extra_types, ..session.model.settings },
                &mut sections,
            )?;
            let group = self.group.as_ref().map_or(Ok(Group::ALL), |name| system.groups.find_or_add(name))?;
            system.change(Group::ALL, |atom| atom.groups |= group.0);
            system.settle();
            let kinds = (0..system.types()).collect();
            session.start(system);
            properties::define_early_ones(session)?;
            properties::take_in(session, sections)?;
            (kinds, coefficients)
        };
        let (definition, mut added) = (session.begin_definition(), Vec::new());
        for Coefficients { mut words, place, style } in
            coefficients.into_iter().filter(|_| !self.passes_coefficients)
        {
            let ours = session.model.pair.as_ref().map_or(style.as_str(), |pair| pair.name());
            if !style.starts_with(ours) && !style.is_empty() {
                return Err(error!("these coefficients are for the pair style {style}, not for {ours}")
                    .at(place)
                    .help(SKIP));
            }
            for word in words.iter_mut().take(2) {
                let kind = word.parse().ok().and_then(|own: usize| kinds.get(own.checked_sub(1)?));
                kind.into_iter().for_each(|kind| *word = (kind + 1).to_string());
            }
            session.add_coefficients(&words).map_err(|error| error.at(place).help(SKIP))?;
            added.push(words);
        }
        session.renew_potential()?;
        session.end_definition(definition, || Deed::Coefficients(added));
        report_size(session)
    }
}
