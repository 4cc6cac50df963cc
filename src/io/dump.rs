//! LAMMPS's text dump format.

use std::io::{self, Write};

use super::Snapshot;
use crate::system::Units;
use crate::text::{Format, general};

pub(crate) fn write(
    out: &mut dyn Write,
    snapshot: &Snapshot,
    units: Option<Units>,
    with_time: bool,
) -> io::Result<()> {
    let cell = &snapshot.cell;
    if let Some(units) = units {
        writeln!(out, "ITEM: UNITS\n{}", units.name())?;
    }
    if with_time {
        writeln!(out, "ITEM: TIME\n{}", general(snapshot.time, 16))?;
    }
    writeln!(out, "ITEM: TIMESTEP\n{}\nITEM: NUMBER OF ATOMS\n{}", snapshot.step, snapshot.rows.len())?;
    let faces = cell.boundary.map(|[lower, upper]| format!("{}{}", lower.letter(), upper.letter()));
    writeln!(out, "ITEM: BOX BOUNDS {}{}", if cell.triclinic { "xy xz yz " } else { "" }, faces.join(" "))?;
    let [lo, hi] = cell.bounds();
    for axis in 0..3 {
        let numbers = [lo[axis], hi[axis], cell.tilt[axis]].map(|value| Format::scientific(16).apply(value));
        writeln!(out, "{}", numbers[..if cell.triclinic { 3 } else { 2 }].join(" "))?;
    }
    let titles: Vec<_> = snapshot.fields.iter().map(|field| field.title.as_str()).collect();
    writeln!(out, "ITEM: ATOMS {}", titles.join(" "))?;
    snapshot.write_rows(out)
}
