//! LAMMPS data files, for atoms without bonds.

mod write;

pub(crate) use write::{Labelling, PairSection, write};

use glam::{DMat3, DVec3, IVec3};

use crate::error::{Place, Result, bail, ensure, error};
use crate::system::{
    AXES, Atom, AtomStyle, Boundary, Cell, MAX_ATOMS, MAX_ID, MAX_TYPES, System, Units, upright_turn,
};
use crate::text::{Reader, choose, integer, is_label, number};

/// The most bytes in a line of coefficients, which is kept until the file has been read.
const MAX_COEFFICIENTS: usize = 500;

/// What the script has settled before it reads a data file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Settings {
    pub units: Units,
    pub style: AtomStyle,
    /// `None` until the script gives one.
    pub boundary: Option<Boundary>,
    pub is_flat: bool,
    /// Atom types to make room for, beyond the file's.
    pub extra_types: usize,
}

struct Header {
    atoms: usize,
    types: usize,
    lo: DVec3,
    hi: DVec3,
    tilt: Option<DVec3>,
    /// Whether a line has given bounds or tilts.
    has_bounds: bool,
    /// The edges of a general triclinic cell, whose origin is `lo`.
    edges: Option<DMat3>,
}

/// How the words of a section's lines are to be understood.
struct Key {
    types: usize,
    /// For each atom type, or none.
    labels: Vec<String>,
    /// What turns a general triclinic cell about its origin, so that a lies along x and b in the xy plane.
    rotation: Option<DMat3>,
}

impl Key {
    /// An atom type, counted from 0, by its number or its label.
    fn kind(&self, word: &str) -> Result<usize> {
        match self.labels.iter().position(|label| label == word) {
            Some(kind) => Ok(kind),
            None if is_label(word) => {
                Err(error!("no Atom Type Labels section above has the label `{word}`").about(word))
            }
            None => Ok(integer(word, "the atom type", 1..=self.types)? - 1),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Labels,
    Masses,
    Atoms,
    Velocities,
    /// By its place among those that the script has named.
    OfFix(usize),
    /// Of each type with itself, or of each pair of types.
    Coefficients {
        for_pairs: bool,
    },
}

const SECTIONS: [(&str, Section); 6] = [
    ("Atom Type Labels", Section::Labels),
    ("Masses", Section::Masses),
    ("Atoms", Section::Atoms),
    ("Velocities", Section::Velocities),
    ("Pair Coeffs", Section::Coefficients { for_pairs: false }),
    ("PairIJ Coeffs", Section::Coefficients { for_pairs: true }),
];

/// A line of coefficients, as the words of a `pair_coeff`.
pub(crate) struct Coefficients {
    pub words: Vec<String>,
    pub place: Place,
    /// The pair style that its section's title names, if any.
    pub style: String,
}

/// The section of a `fix property/atom`: on each line an atom's id, and its values.
pub(crate) struct FixSection {
    pub title: String,
    pub names: Vec<String>,
    /// One for each name, in the order of the system's atoms. There are none until the section has been read.
    pub columns: Vec<Vec<f64>>,
}

impl FixSection {
    fn take_row(&mut self, system: &System, words: &[&str]) -> Result<usize> {
        ensure!(
            words.len() == self.names.len() + 1,
            "a line of {} has an id, then {}",
            self.title,
            self.names.join(" ")
        );
        let (index, atoms) = (atom_with(words[0], system)?, system.atoms.len());
        self.columns.resize_with(self.names.len(), || vec![0.0; atoms]);
        for ((column, name), word) in self.columns.iter_mut().zip(&self.names).zip(&words[1..]) {
            column[index] = if name.starts_with('i') {
                integer(word, name, i32::MIN..=i32::MAX)?.into()
            } else {
                number(word, name)?
            };
        }
        Ok(index)
    }
}

/// The atoms are not yet wrapped into the cell.
pub(crate) fn read(
    reader: &mut Reader,
    settings: Settings,
    of_fixes: &mut [FixSection],
) -> Result<(System, Vec<Coefficients>)> {
    let mut coefficients = Vec::new();
    let system =
        parse(reader, settings, &mut coefficients, of_fixes).map_err(|error| reader.locate(error))?;
    Ok((system, coefficients))
}

/// Refuses a file whose header or sections are not supported, without reading its atoms.
pub(crate) fn check_support(reader: &mut Reader) -> Result<()> {
    let mut titles = || {
        let (_, mut more) = Header::read(reader)?;
        while more {
            if starts_section(reader) {
                section_of(reader)?;
            }
            more = reader.advance_to_content()?;
        }
        Ok(())
    };
    titles().map_err(|error| reader.locate(error))
}

fn parse(
    reader: &mut Reader,
    settings: Settings,
    coefficients: &mut Vec<Coefficients>,
    of_fixes: &mut [FixSection],
) -> Result<System> {
    let (header, mut more) = Header::read(reader)?;
    let (cell, rotation) = header.cell(settings.boundary.unwrap_or_default())?;
    let cell = cell.flattened_if(settings.is_flat)?;
    let mut system = System::new(settings.units, settings.style, cell, header.types + settings.extra_types)?;
    let mut key = Key { types: header.types, labels: Vec::new(), rotation };

    let mut seen = Vec::new();
    while more {
        let of_fix =
            of_fixes.iter().position(|section| section.title == reader.content()).map(Section::OfFix);
        ensure!(
            of_fix.is_some() || starts_section(reader),
            "this line is past the number of entries that the header gives"
        );
        let title = reader.content().to_owned();
        let section = of_fix.map_or_else(|| section_of(reader), Ok)?;
        ensure!(!seen.contains(&section), "there is a second {title} section");
        ensure!(
            !matches!(section, Section::Velocities | Section::OfFix(_)) || seen.contains(&Section::Atoms),
            "{title} must come after Atoms"
        );
        seen.push(section);
        if section == Section::Labels {
            key.labels = vec![String::new(); header.types];
        }
        if section == Section::Atoms {
            check_style(reader.comment(), system.style)?;
        }
        let (style, rows) = (
            reader.comment().to_owned(),
            match section {
                Section::Atoms | Section::Velocities | Section::OfFix(_) => header.atoms,
                Section::Coefficients { for_pairs: true } => header.types * (header.types + 1) / 2,
                _ => header.types,
            },
        );
        let mut given = vec![false; if section == Section::Atoms { 0 } else { rows }];
        for row in 0..rows {
            let present = reader.advance_to_content()? && !starts_section(reader);
            ensure!(present, "the {title} section of {} ends after {row} of its {rows} lines", reader.name());
            let words: Vec<_> = reader.content().split_whitespace().collect();
            let index = match section {
                Section::Labels => Some(take_label(&mut key, &words)?),
                Section::Masses => Some(take_mass(&mut system, &words, &key)?),
                Section::Velocities => Some(take_velocity(&mut system, &words, &key)?),
                Section::OfFix(place) => Some(of_fixes[place].take_row(&system, &words)?),
                Section::Atoms => take_atom(&mut system, &words, &key).map(|()| None)?,
                Section::Coefficients { for_pairs } => {
                    let length = reader.line().len() + style.len();
                    ensure!(
                        length <= MAX_COEFFICIENTS,
                        "a line of {title} is longer than {MAX_COEFFICIENTS} bytes"
                    );
                    let mut words: Vec<_> = words
                        .iter()
                        .take(usize::from(!for_pairs))
                        .chain(&words)
                        .map(|&word| word.to_owned())
                        .collect();
                    for word in words.iter_mut().take(2).filter(|word| is_label(word)) {
                        *word = (key.kind(word)? + 1).to_string();
                    }
                    coefficients.push(Coefficients { words, place: reader.place(), style: style.clone() });
                    None
                }
            };
            ensure!(
                index.is_none_or(|index| !std::mem::replace(&mut given[index], true)),
                "{} is given twice in {title}",
                words[0]
            );
        }
        if section == Section::Atoms {
            system.sort_by_id();
            if let Some(twins) = system.atoms.windows(2).find(|pair| pair[0].id == pair[1].id) {
                bail!("two atoms in the section that ends here have the id {}", twins[0].id);
            }
        }
        more = reader.advance_to_content()?;
    }
    ensure!(
        system.atoms.len() == header.atoms,
        "{} has no Atoms section for its {} atoms",
        reader.name(),
        header.atoms
    );
    ensure!(header.atoms > 0 || !seen.contains(&Section::Atoms), "the header has no `N atoms` line");
    system.labels = key.labels;
    if !system.labels.is_empty() {
        system.labels.resize(system.types(), String::new());
    }
    Ok(system)
}

fn section_of(reader: &Reader) -> Result<Section> {
    let title = reader.content();
    choose(title, "section of a data file", &SECTIONS).map_err(|error| match reader.comment().get(..2) {
Some("i_" | "d_") => error.help(format!("define `fix {title} all property/atom {}` first, and give `read_data` the words `fix {title} NULL {title}`", reader.comment())),
_ => error,
})
}

/// A line that starts with a type's label has numbers too.
fn starts_section(reader: &Reader) -> bool {
    let line = reader.content();
    line.starts_with(char::is_alphabetic) && line.split_whitespace().skip(1).all(is_label)
}

impl Header {
    /// Also says whether the reader is at a section's title, rather than at the file's end.
    fn read(reader: &mut Reader) -> Result<(Self, bool)> {
        let (lo, hi) = (DVec3::splat(-0.5), DVec3::splat(0.5));
        let mut header = Self { atoms: 0, types: 0, lo, hi, tilt: None, has_bounds: false, edges: None };
        // The first line is a title, whatever it says.
        let mut more = reader.advance()? && reader.advance_to_content()?;
        while more && !starts_section(reader) {
            header.take_line(reader.content())?;
            more = reader.advance_to_content()?;
        }
        ensure!(header.types > 0, "{} has no `N atom types` line below its title line", reader.name());
        Ok((header, more))
    }

    /// The cell, and the rotation that has brought a general one into LAMMPS's form.
    fn cell(&self, boundary: Boundary) -> Result<(Cell, Option<DMat3>)> {
        let Some(edges) = self.edges else {
            return Ok((Cell::new(self.lo, self.hi, self.tilt, boundary)?, None));
        };
        ensure!(
            edges.determinant() > 0.0,
            "the cell's avec, bvec and cvec must be right-handed, and not lie in one plane"
        );
        let rotation = upright_turn(edges);
        Ok((Cell::of_edges(self.lo, rotation * edges, boundary)?, Some(rotation)))
    }

    /// The edges of a general triclinic cell, which start as a unit cube at the origin.
    fn general(&mut self) -> &mut DMat3 {
        self.lo = if self.edges.is_none() { DVec3::ZERO } else { self.lo };
        self.edges.get_or_insert(DMat3::IDENTITY)
    }

    fn take_line(&mut self, line: &str) -> Result<()> {
        let words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            [count, "atoms"] => self.atoms = integer(count, "the number of atoms", 0..=MAX_ATOMS)?,
            [count, "atom", "types"] => {
                self.types = integer(count, "the number of atom types", 1..=MAX_TYPES)?
            }
            [count, what @ ("bonds" | "angles" | "dihedrals" | "impropers")] => {
                let none = integer(count, what, 0..=u64::MAX)? == 0;
                ensure!(none, "the file has {count} {what}, but bonded systems are not supported");
            }
            [_, "bond" | "angle" | "dihedral" | "improper", "types"] | [_, "extra", _, "per", "atom"] => {}
            [lo, hi, name @ ("xlo" | "ylo" | "zlo"), "xhi" | "yhi" | "zhi"] => {
                let axis = AXES.iter().position(|axis| name.starts_with(axis)).unwrap_or_default();
                (self.lo[axis], self.hi[axis]) = (number(lo, name)?, number(hi, words[3])?);
            }
            [_, _, _, "xy", "xz", "yz"] => self.tilt = Some(vector(&words, "a tilt")?),
            [_, _, _, name @ ("avec" | "bvec" | "cvec")] => {
                *self.general().col_mut(usize::from(name.as_bytes()[0] - b'a')) = vector(&words, name)?;
            }
            [_, _, _, "abc", "origin"] => {
                self.general();
                self.lo = vector(&words, "the origin")?;
            }
            _ => bail!("this is not a supported line of a data file's header"),
        }
        self.has_bounds |= matches!(words.last(), Some(&("xhi" | "yhi" | "zhi" | "yz")));
        ensure!(
            !self.has_bounds || self.edges.is_none(),
            "the header gives the cell both by its bounds and by avec, bvec, cvec and abc origin"
        );
        Ok(())
    }
}

fn vector(words: &[&str], what: &str) -> Result<DVec3> {
    Ok(DVec3::new(number(words[0], what)?, number(words[1], what)?, number(words[2], what)?))
}

/// Two styles can have the same number of columns, so a mismatch might otherwise go unnoticed.
fn check_style(comment: &str, style: AtomStyle) -> Result<()> {
    let stated = AtomStyle::NAMES.iter().find(|(name, _)| comment.split(['/', ' ']).next() == Some(name));
    match stated {
        Some(&(name, stated)) if stated != style => {
            let cause =
                error!("the file's atoms have the style {name}, but the script's is {}", style.name());
            Err(cause.about(name).help(format!("put `atom_style {name}` before `read_data`")))
        }
        _ => Ok(()),
    }
}

fn take_label(key: &mut Key, words: &[&str]) -> Result<usize> {
    let &[kind, label] = words else { bail!("a line of Atom Type Labels has a type and a label") };
    ensure!(is_label(label), "a label cannot start as a number does, unlike `{label}`");
    ensure!(!key.labels.iter().any(|known| known == label), "two atom types have the label `{label}`");
    let kind = integer(kind, "the atom type", 1..=key.types)? - 1;
    key.labels[kind] = label.to_owned();
    Ok(kind)
}

fn take_mass(system: &mut System, words: &[&str], key: &Key) -> Result<usize> {
    let [kind, mass] = words else { bail!("a line of Masses has a type and a mass") };
    let (kind, mass) = (key.kind(kind)?, number(mass, "the mass")?);
    ensure!(mass > 0.0, "a mass must be positive");
    system.masses[kind] = mass;
    Ok(kind)
}

fn atom_with(id: &str, system: &System) -> Result<usize> {
    system
        .index_of(integer(id, "the atom id", 1..=MAX_ID)?)
        .ok_or_else(|| error!("there is no atom {id}").about(id))
}

fn take_velocity(system: &mut System, words: &[&str], key: &Key) -> Result<usize> {
    ensure!(words.len() == 4, "a line of Velocities has an id and three components");
    let index = atom_with(words[0], system)?;
    let velocity = vector(&words[1..], "a velocity")?;
    system.atoms[index].velocity = key.rotation.map_or(velocity, |rotation| rotation * velocity);
    Ok(index)
}

fn take_atom(system: &mut System, words: &[&str], key: &Key) -> Result<()> {
    let style = system.style;
    let kind_column = 1 + usize::from(style.has_molecule());
    let x_column = kind_column + 1 + usize::from(style.has_charge());
    if words.len() != x_column + 3 && words.len() != x_column + 6 {
        let (name, columns) = (style.name(), x_column + 3);
        let cause = error!(
            "atom_style {name} has {columns} columns, or {} with image flags, not {}",
            columns + 3,
            words.len()
        );
        return Err(cause.help("is the line cut short, or the file for another `atom_style`?"));
    }
    let id = integer(words[0], "the atom id", 1..=MAX_ID)?;
    let mut atom =
        Atom::new(id, key.kind(words[kind_column])? as u32, vector(&words[x_column..], "a coordinate")?);
    if let Some(rotation) = key.rotation {
        let [origin, _] = system.cell.original;
        atom.position = origin + rotation * (atom.position - origin);
    }
    if style.has_molecule() {
        atom.molecule = integer(words[1], "the molecule id", 0..=MAX_ID)?;
    }
    if style.has_charge() {
        atom.charge = number(words[x_column - 1], "the charge")?;
    }
    for (axis, word) in words[x_column + 3..].iter().enumerate() {
        atom.image[axis] = integer(word, "an image flag", -(1 << 30)..=1 << 30)?;
    }
    atom.image = IVec3::select(system.cell.periodic(), atom.image, IVec3::ZERO);
    if system.cell.is_flat {
        ensure!(
            atom.position.z.abs() <= 1e-4 * system.cell.lengths().z,
            "in two dimensions, atom {id} must have z = 0"
        );
        atom.position.z = 0.0;
    }
    if let Some(axis) = system.outside_along(atom.position) {
        bail!("atom {id} lies outside the box along {axis}, where the boundary is fixed");
    }
    system.cell.check_reach(id, atom.position)?;
    system.reserve(1.0)?;
    system.atoms.push(atom);
    Ok(())
}
