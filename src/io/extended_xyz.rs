//! A structure from an extended XYZ file, as ASE and GPUMD write it.
//!
//! Each species becomes an atom type with that label, in the order in which they first appear.

use std::collections::HashMap;

use glam::{BVec3, DMat3, DVec3};

use super::data::Settings;
use crate::error::{Result, bail, ensure, error};
use crate::system::{Atom, Cell, Face, MAX_ATOMS, MAX_TYPES, System, Units, upright_turn};
use crate::text::{Reader, integer, number};

/// ASE's unit of time in femtoseconds: Å √(amu / eV).
const ASE_TIME: f64 = 10.180_505_7;

pub(crate) fn is_named_so(path: &str) -> bool {
    [".xyz", ".extxyz"].iter().any(|ending| path.to_lowercase().trim_end_matches(".gz").ends_with(ending))
}

fn atomic_weight(species: &str) -> Option<f64> {
    let mut entries = include_str!("atomic_weights.txt").lines().skip(1).flat_map(str::split_whitespace);
    entries.find_map(|entry| entry.strip_prefix(species)?.strip_prefix('=')?.parse().ok())
}

/// The pairs `key=value` of the second line, with the keys in lower case. It may also be free text.
fn pairs(line: &str) -> HashMap<String, &str> {
    let (mut pairs, mut rest) = (HashMap::new(), line);
    while let Some((before, after)) = rest.split_once('=') {
        let after = after.trim_start();
        let quoted = ['"', '\''].into_iter().find_map(|quote| after.strip_prefix(quote)?.split_once(quote));
        let value;
        (value, rest) = quoted.or(after.split_once(char::is_whitespace)).unwrap_or((after, ""));
        pairs.insert(before.split_whitespace().last().unwrap_or_default().to_lowercase(), value);
    }
    pairs
}

fn numbers<const N: usize>(text: &str, what: &str) -> Result<[f64; N]> {
    let words = text.split(|c: char| c.is_whitespace() || "[],".contains(c)).filter(|word| !word.is_empty());
    let numbers = words.map(|word| number(word, what)).collect::<Result<Vec<_>>>()?;
    numbers.try_into().map_err(|_| error!("{what} must have {N} numbers"))
}

/// What the second line says.
struct Header {
    edges: Option<DMat3>,
    origin: DVec3,
    periodic: BVec3,
    /// For each property, in lower case, its first column and its width.
    columns: HashMap<String, [usize; 2]>,
    width: usize,
    /// Whether it is a dump of LAMMPS's or Moissan's, whose velocities are in the simulation's units rather than in Å/fs.
    is_dump: bool,
}

impl Header {
    fn parse(line: &str) -> Result<Self> {
        let (pairs, mut columns, mut width) = (pairs(line), HashMap::new(), 0);
        let properties: Vec<_> =
            pairs.get("properties").unwrap_or(&"species:S:1:pos:R:3").split(':').collect();
        for property in properties.chunks(3) {
            let [name, _, count] = property else {
                bail!("`Properties` must be a list of NAME:TYPE:COLUMNS")
            };
            let count = integer(count, "a property's number of columns", 1..=10_000)?;
            columns.insert(name.to_lowercase(), [width, count]);
            width += count;
        }
        let edges = pairs
            .get("lattice")
            .map(|text| numbers(text, "`Lattice`"))
            .transpose()?
            .map(|numbers| DMat3::from_cols_array(&numbers));
        let flags = pairs
            .get("pbc")
            .map(|text| text.to_lowercase().matches(['t', 'f']).map(|flag| flag == "t").collect::<Vec<_>>());
        let periodic = <[bool; 3]>::try_from(flags.unwrap_or(vec![edges.is_some(); 3]))
            .map_err(|_| error!("`pbc` must have three of T or F"))?;
        let origin = pairs.get("origin").map_or(Ok([0.0; 3]), |text| numbers(text, "`Origin`"))?.into();
        Ok(Self {
            edges,
            origin,
            periodic: periodic.into(),
            columns,
            width,
            is_dump: pairs.contains_key("timestep"),
        })
    }

    /// The first column of a property that has one of some names.
    fn column(&self, names: &[&str], width: usize) -> Result<Option<usize>> {
        let found = names.iter().find_map(|&name| Some((name, self.columns.get(name)?)));
        found
            .map(
                |(name, &[first, count])| {
                    if count == width { Ok(first) } else { Err(error!("`{name}` must have {width} columns")) }
                },
            )
            .transpose()
    }

    /// The cell around some atoms, and the turn that brings them into it. Unless the script has given a boundary, an axis that is
    /// not periodic follows the atoms.
    fn cell(&self, atoms: &[Atom], settings: Settings) -> Result<(Cell, DMat3)> {
        let free = <[bool; 3]>::from(self.periodic)
            .map(|periodic| [if periodic { Face::Periodic } else { Face::Shrink }; 2]);
        let boundary = settings.boundary.unwrap_or(free);
        let Some(mut edges) = self.edges.filter(|edges| *edges != DMat3::ZERO) else {
            ensure!(
                boundary.iter().all(|faces| faces[0] != Face::Periodic),
                "a periodic boundary needs a `Lattice` on the file's second line"
            );
            let places = || atoms.iter().map(|atom| atom.position);
            let [lo, hi] =
                [places().reduce(DVec3::min), places().reduce(DVec3::max)].map(Option::unwrap_or_default);
            return Ok((Cell::new(lo - 1.0, hi + 1.0, None, boundary)?, DMat3::IDENTITY));
        };
        // ASE leaves the edge of a free axis at zero.
        for axis in (0..3).filter(|&axis| !self.periodic.test(axis)) {
            if edges.col(axis) == DVec3::ZERO {
                *edges.col_mut(axis) = edges
                    .col((axis + 1) % 3)
                    .cross(edges.col((axis + 2) % 3))
                    .try_normalize()
                    .unwrap_or(DVec3::AXES[axis]);
            }
        }
        ensure!(edges.determinant() != 0.0, "the edges of `Lattice` lie in one plane");
        // The same cell has its third edge the other way round, from the opposite face.
        let (origin, is_left_handed) = (self.origin, edges.determinant() < 0.0);
        let origin = origin + if is_left_handed { edges.z_axis } else { DVec3::ZERO };
        edges.z_axis *= if is_left_handed { -1.0 } else { 1.0 };
        let turn = upright_turn(edges);
        let cell = Cell::of_edges(turn * origin, turn * edges, boundary)?;
        let is_upright = cell.tilt.abs().max_element() <= 1e-12 * cell.lengths().max_element();
        Ok((if is_upright { Cell { tilt: DVec3::ZERO, triclinic: false, ..cell } } else { cell }, turn))
    }
}

/// The file's first structure, and whether more follow. The atoms are not yet wrapped into the cell.
pub(crate) fn read(reader: &mut Reader, settings: Settings) -> Result<(System, bool)> {
    let system = parse(reader, settings).map_err(|error| reader.locate(error))?;
    Ok((system, reader.advance_to_content()?))
}

fn parse(reader: &mut Reader, settings: Settings) -> Result<System> {
    ensure!(reader.advance_to_content()?, "{} is empty", reader.name());
    let count = integer(reader.content(), "the number of atoms", 1..=MAX_ATOMS)?;
    ensure!(reader.advance()?, "{} ends before its second line", reader.name());
    let header = Header::parse(reader.line())?;
    let (species, position) = (header.column(&["species"], 1)?, header.column(&["pos", "positions"], 3)?);
    let (species, position) =
        species.zip(position).ok_or_else(|| error!("`Properties` must have `species` and `pos`"))?;
    let (velocity, momentum) =
        (header.column(&["vel", "velo", "velocities"], 3)?, header.column(&["momenta"], 3)?);
    let (mass, charge) = (
        header.column(&["mass", "masses"], 1)?,
        header.column(&["initial_charges", "charge", "charges"], 1)?,
    );
    let femtosecond = settings.units.nanoseconds().map(|unit| 1e-6 / unit);
    let (mut atoms, mut kinds) = (Vec::new(), Vec::<(String, f64)>::new());
    for id in 1..=count as u32 {
        ensure!(reader.advance_to_content()?, "{} ends after {} of its {count} atoms", reader.name(), id - 1);
        let words: Vec<_> = reader.content().split_whitespace().collect();
        ensure!(
            words.len() >= header.width,
            "an atom's line must have {} columns, not {}",
            header.width,
            words.len()
        );
        let vector = |first: usize, what| {
            Result::Ok(DVec3::new(
                number(words[first], what)?,
                number(words[first + 1], what)?,
                number(words[first + 2], what)?,
            ))
        };
        let (name, known) = (words[species], kinds.iter().position(|(known, _)| known == words[species]));
        let usual = || {
            known
                .map(|kind| kinds[kind].1)
                .or_else(|| atomic_weight(name).filter(|_| settings.units != Units::Lj))
        };
        let weight =
            mass.map_or_else(|| Ok(usual().unwrap_or(0.0)), |column| number(words[column], "the mass"))?;
        ensure!(
            weight > 0.0 || (mass.is_none() && momentum.is_none()),
            "the species {name} needs a mass above zero"
        );
        let kind = known.unwrap_or(kinds.len());
        kinds.extend(known.is_none().then(|| (name.to_owned(), weight)));
        ensure!(kinds.len() <= MAX_TYPES, "there are more than {MAX_TYPES} species");
        ensure!(
            (kinds[kind].1 - weight).abs() <= 1e-6 * weight,
            "atoms of {name} have different masses: give each isotope a name of its own"
        );
        let mut atom = Atom::new(id, kind as u32, vector(position, "a coordinate")?);
        atom.velocity = match (velocity, momentum) {
            (Some(first), _) => {
                vector(first, "a velocity")? / femtosecond.filter(|_| !header.is_dump).unwrap_or(1.0)
            }
            (_, Some(first)) => {
                vector(first, "a momentum")? / (weight * femtosecond.map_or(1.0, |unit| unit * ASE_TIME))
            }
            _ => DVec3::ZERO,
        };
        atom.charge = charge
            .filter(|_| settings.style.has_charge())
            .map_or(Ok(0.0), |column| number(words[column], "the charge"))?;
        atoms.push(atom);
    }
    let (cell, turn) = header.cell(&atoms, settings)?;
    let mut system = System::new(
        settings.units,
        settings.style,
        cell.flattened_if(settings.is_flat)?,
        kinds.len() + settings.extra_types,
    )?;
    for (kind, (label, mass)) in kinds.into_iter().enumerate() {
        system.masses[kind] = mass;
        if crate::text::is_label(&label) {
            system.set_label(kind, &label)?;
        }
    }
    for atom in &mut atoms {
        (atom.position, atom.velocity) = (turn * atom.position, turn * atom.velocity);
        system.cell.check_reach(atom.id, atom.position)?;
        if let Some(axis) = system.outside_along(atom.position) {
            bail!("atom {} lies outside the box along {axis}, where the boundary is fixed", atom.id);
        }
    }
    system.atoms = atoms.into();
    Ok(system)
}
