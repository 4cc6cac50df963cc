//! Checkpoints: all that it takes to go on with a simulation bit for bit. `docs/checkpoints.md` has the format.

mod sections;
mod version_1;

use std::io::Read;

use crate::error::{Error, Result, error};
use crate::state::{Continuation, Encoding};
use crate::system::{Group, MAX_ATOMS, MAX_ID, MAX_TYPES, System};
use crate::text::Files;
use crate::text::sections::Container;

const CONTAINER: Container = Container { magic: b"Moissan restart\n", version: 2, refusal };

/// The words of the `pair_style`, `pair_coeff` and `pair_modify` commands that set a pair style up again.
pub(crate) type SavedPairStyle = Vec<Vec<String>>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Checkpoint {
    pub system: System,
    pub step: i64,
    pub timestep: f64,
    /// A step, and the simulated time at it.
    pub epoch: (i64, f64),
    /// Whether the atoms are a minimiser's, to be measured in `f64`.
    pub precise: bool,
    pub continuation: Continuation,
    /// If it takes no file.
    pub pair_style: Option<SavedPairStyle>,
}

impl Checkpoint {
    #[cfg(test)]
    pub fn encode(&self) -> Result<Vec<u8>> {
        CONTAINER.encode(|bytes| self.write_sections(bytes))
    }

    /// Appends the body alone, for a file that holds more.
    pub fn write_sections(&self, bytes: &mut Vec<u8>) -> Result<()> {
        sections::encode(self, bytes).map_err(|why| error!("{why}"))
    }

    pub fn from_sections(body: &[u8]) -> Result<Self> {
        Some(sections::decode(body)?).filter(Self::is_sound).ok_or_else(no_simulation)
    }

    /// Replaces a file, which is never left half written.
    pub fn save(&self, files: &dyn Files, path: &str) -> Result<()> {
        files
            .replace(path, &|file| CONTAINER.stream(file, &|out| sections::encode(self, out)))
            .map_err(|why| error!("cannot write {path}: {why}").about(path))
    }

    pub fn load(files: &dyn Files, path: &str) -> Result<Self> {
        with_file(files, path, Self::decode)
    }

    /// Refuses a file that is no checkpoint of a version that can be read, from its first bytes.
    pub fn check_format(files: &dyn Files, path: &str) -> Result<()> {
        with_file(files, path, |mut file| CONTAINER.read_header(&mut file).map(drop))
    }

    /// Errors read as the rest of a sentence that starts with the file's name.
    pub fn decode(file: impl Read) -> Result<Self> {
        let take_atoms = |version, body: &mut dyn Read| {
            if version > 1 { sections::take_atoms(body) } else { Ok(Default::default()) }
        };
        let checkpoint = match CONTAINER.read_after(file, take_atoms)? {
            (1, body, _) => version_1::decode(&body),
            (_, body, atoms) => {
                let mut checkpoint = sections::decode(&body)?;
                if !atoms.is_empty() {
                    checkpoint.system.atoms = atoms.into();
                }
                Some(checkpoint)
            }
        };
        checkpoint.filter(Self::is_sound).ok_or_else(no_simulation)
    }

    /// Whether it has what the rest of the crate takes for granted.
    fn is_sound(&self) -> bool {
        let System { atoms, masses, cell, stored_first, columns, labels, freedoms, .. } = &self.system;
        let mut places = stored_first.to_vec();
        places.sort_unstable();
        let is_atom = |atom: &crate::system::Atom| {
            (1..=MAX_ID).contains(&atom.id)
                && (atom.kind as usize) < masses.len()
                && atom.is_in(Group::ALL)
                && (atom.position + atom.velocity + atom.charge).is_finite()
        };
        (1..=MAX_TYPES).contains(&masses.len())
            && masses.iter().all(|mass| (0.0..f64::INFINITY).contains(mass))
            && cell.check().is_ok()
            && atoms.len() <= MAX_ATOMS
            && atoms.iter().all(is_atom)
            && atoms.is_sorted_by(|a, b| a.id < b.id)
            && places.len() <= atoms.len()
            && places.iter().zip(0..).all(|(&place, rank)| place == rank)
            && columns.all.iter().all(|column| column.values.len() == atoms.len())
            && columns.all.iter().all(|column| column.values.iter().all(|vector| vector.is_finite()))
            && [0, masses.len()].contains(&labels.len())
            && freedoms.departed.iter().all(|count| count.unsigned_abs() as usize <= MAX_ATOMS)
            && self.step >= 0
            && self.epoch.0 >= 0
            && self.timestep > 0.0
            && self.continuation.encoding.as_ref().is_none_or(is_encoding)
    }
}

fn no_simulation() -> Error {
    error!("is damaged: its contents are not a simulation")
}

fn with_file<T>(
    files: &dyn Files,
    path: &str,
    read: impl FnOnce(Box<dyn Read + Send>) -> Result<T>,
) -> Result<T> {
    let file = files.open(path).map_err(|why| error!("cannot read {path}: {why}").about(path))?;
    read(file).map_err(|error| error.prefixed(&format!("{path} ")).about(path))
}

fn refusal(first_bytes: &[u8]) -> Error {
    match first_bytes.starts_with(b"LammpS RestartT\0") {
        true => error!("is a restart file of LAMMPS, which Moissan cannot read")
            .help("convert it with `lmp -restart2data FILE DATA`, and use `read_data`"),
        false => error!("is not a Moissan checkpoint"),
    }
}

/// Whether a run could have made it. The bounds are far outside those of a new encoding, since a cell may deform.
fn is_encoding(
    Encoding { period, span: [start, end], fence: [low, high], cutoff, images, matrices, .. }: &Encoding,
) -> bool {
    period.check().is_ok()
        && period.lengths().max_element() < 1e8 * cutoff
        && (*end - *start).is_finite()
        && start.cmplt(*end).all()
        && low.cmple(*high).all()
        && images.to_array().iter().all(|images| (0..32).contains(images))
        && matrices.iter().all(|row| row.is_finite())
}
