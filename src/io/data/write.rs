//! Writing data files.

use std::io::{self, Write};

use glam::DVec3;

use super::FixSection;
use crate::system::{AXES, System};

/// A pair style's coefficients, for [`write()`].
pub(crate) struct PairSection {
    pub style: String,
    /// Whether a row starts with two atom types rather than one.
    pub for_pairs: bool,
    pub rows: Vec<Vec<f64>>,
}

/// Where a file has the labels of atom types, if all have one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Labelling {
    None,
    /// In a section of their own.
    Listed,
    /// There, and in the place of the types' numbers.
    Throughout,
}

/// Writes a system, each number with the digits that it takes to read it back exactly.
pub(crate) fn write(
    out: &mut dyn Write,
    system: &System,
    step: i64,
    pair: Option<&PairSection>,
    labelling: Labelling,
) -> io::Result<()> {
    let has_labels =
        labelling != Labelling::None && !system.labels.is_empty() && !system.labels.contains(&String::new());
    let name = |kind: usize| {
        if has_labels && labelling == Labelling::Throughout {
            system.labels[kind].clone()
        } else {
            (kind + 1).to_string()
        }
    };
    let System { cell, style, atoms, .. } = system;
    let three = |vector: DVec3| format!("{:?} {:?} {:?}", vector.x, vector.y, vector.z);
    writeln!(
        out,
        "LAMMPS data file via Moissan write_data, timestep = {step}, units = {}\n",
        system.units.name()
    )?;
    writeln!(out, "{} atoms\n{} atom types\n", atoms.len(), system.types())?;
    for (axis, name) in AXES.iter().enumerate() {
        writeln!(out, "{:?} {:?} {name}lo {name}hi", cell.lo[axis], cell.hi[axis])?;
    }
    if cell.triclinic {
        writeln!(out, "{} xy xz yz", three(cell.tilt))?;
    }
    if has_labels {
        writeln!(out, "\nAtom Type Labels\n")?;
        system.labels.iter().zip(1..).try_for_each(|(label, number)| writeln!(out, "{number} {label}"))?;
    }
    if system.check_masses().is_ok() {
        writeln!(out, "\nMasses\n")?;
        for (kind, mass) in system.masses.iter().enumerate() {
            writeln!(out, "{} {mass:?}", name(kind))?;
        }
    }
    if let Some(PairSection { style, for_pairs, rows }) = pair {
        writeln!(out, "\nPair{} Coeffs # {style}\n", if *for_pairs { "IJ" } else { "" })?;
        for row in rows {
            writeln!(out, "{}", row.iter().map(f64::to_string).collect::<Vec<_>>().join(" "))?;
        }
    }
    if atoms.is_empty() {
        return Ok(());
    }
    writeln!(out, "\nAtoms # {}\n", style.name())?;
    for atom in atoms {
        let (mut position, mut image) = (atom.position, atom.image);
        cell.wrap(&mut position, &mut image);
        let molecule = if style.has_molecule() { format!(" {}", atom.molecule) } else { String::new() };
        let charge = if style.has_charge() { format!(" {:?}", atom.charge) } else { String::new() };
        writeln!(
            out,
            "{}{molecule} {}{charge} {} {} {} {}",
            atom.id,
            name(atom.kind as usize),
            three(position),
            image.x,
            image.y,
            image.z
        )?;
    }
    writeln!(out, "\nVelocities\n")?;
    atoms.iter().try_for_each(|atom| writeln!(out, "{} {}", atom.id, three(atom.velocity)))
}

impl FixSection {
    pub fn write(&self, out: &mut dyn Write, system: &System) -> io::Result<()> {
        for (index, atom) in system.atoms.iter().enumerate() {
            if index == 0 {
                writeln!(out, "\n{} # {}\n", self.title, self.names.join(" "))?;
            }
            writeln!(
                out,
                "{}{}",
                atom.id,
                self.columns.iter().map(|column| format!(" {}", column[index])).collect::<String>()
            )?;
        }
        Ok(())
    }
}
