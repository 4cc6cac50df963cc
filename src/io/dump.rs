//! LAMMPS's text dump format.

use std::io::{self, Write};

use rayon::prelude::*;

use crate::system::Cell;
use crate::text::Format;

/// One snapshot: a row of values for each of some atoms.
pub(crate) struct Table<'a> {
    pub step: i64,
    pub cell: &'a Cell,
    pub titles: Vec<&'a str>,
    /// Each column's format, with the text that parts it from the one before.
    pub formats: Vec<Format>,
    /// The atoms to write, in order.
    pub rows: &'a [usize],
    /// The value for an atom and a column.
    pub value: &'a (dyn Fn(usize, usize) -> f64 + Sync),
}

pub(crate) fn write(out: &mut dyn Write, table: &Table<'_>) -> io::Result<()> {
    let cell = table.cell;
    writeln!(out, "ITEM: TIMESTEP\n{}\nITEM: NUMBER OF ATOMS\n{}", table.step, table.rows.len())?;
    let faces = cell.boundary.map(|[lower, upper]| format!("{}{}", lower.letter(), upper.letter()));
    writeln!(out, "ITEM: BOX BOUNDS {}{}", if cell.triclinic { "xy xz yz " } else { "" }, faces.join(" "))?;
    let [lo, hi] = cell.bounds();
    for axis in 0..3 {
        let numbers = [lo[axis], hi[axis], cell.tilt[axis]].map(|value| Format::scientific(16).apply(value));
        writeln!(out, "{}", numbers[..if cell.triclinic { 3 } else { 2 }].join(" "))?;
    }
    writeln!(out, "ITEM: ATOMS {}", table.titles.join(" "))?;

    let lines = |atoms: &[usize]| {
        let mut text = String::new();
        for &atom in atoms {
            for (column, format) in table.formats.iter().enumerate() {
                format.append(&mut text, (table.value)(atom, column));
            }
            text.push('\n');
        }
        text
    };
    for atoms in table.rows.chunks(1 << 16) {
        let pieces: Vec<_> = atoms.par_chunks(1 << 11).map(lines).collect();
        pieces.iter().try_for_each(|piece| out.write_all(piece.as_bytes()))?;
    }
    Ok(())
}
