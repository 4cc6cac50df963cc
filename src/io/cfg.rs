//! AtomEye's extended CFG format, as LAMMPS writes it.

use std::io::{self, Write};

use super::{Field, Snapshot, Values};
use crate::text::{Format, general};

/// Unwrapped coordinates are in a box this many times as large, about the same middle.
const MAGNIFICATION: f64 = 10.0;

/// The first five fields are the mass, the element and the scaled coordinates.
pub(crate) fn write(out: &mut dyn Write, snapshot: &mut Snapshot, is_unwrapped: bool) -> io::Result<()> {
    let Snapshot { cell, fields, rows, .. } = snapshot;
    let scale = if is_unwrapped { MAGNIFICATION } else { 1.0 };
    writeln!(out, "Number of particles = {}\nA = {scale} Angstrom (basic length-scale)", rows.len())?;
    for (place, length) in cell.edges().to_cols_array().into_iter().enumerate() {
        writeln!(out, "H0({},{}) = {} A", place / 3 + 1, place % 3 + 1, general(length, 6))?;
    }
    writeln!(out, ".NO_VELOCITY.\nentry_count = {}", fields.len() - 2)?;
    fields[5..]
        .iter()
        .enumerate()
        .try_for_each(|(index, field)| writeln!(out, "auxiliary[{index}] = {}", field.title))?;
    for Field { values, .. } in fields[2..5].iter_mut().filter(|_| is_unwrapped) {
        let plain = std::mem::replace(values, Values::Listed(Vec::new()));
        *values = Values::Derived(Box::new(move |row| (plain.at(row as u32) - 0.5) / scale + 0.5));
    }
    (fields[0].format, fields[1].format) =
        (Format::fixed(0, 6).followed_by(" \n"), Format::integer(0).followed_by(" \n"));
    snapshot.write_rows(out)
}
