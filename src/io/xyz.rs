//! The XYZ format, plain and extended.

use std::io::{self, Write};

use super::Snapshot;
use crate::text::general;

pub(crate) fn write(out: &mut dyn Write, snapshot: &Snapshot, with_time: bool) -> io::Result<()> {
    let time = if with_time { format!(" Time: {:.6}", snapshot.time) } else { String::new() };
    writeln!(out, "{}\n Atoms. Timestep: {}{time}", snapshot.rows.len(), snapshot.step)?;
    snapshot.write_rows(out)
}

/// `values` are for the whole snapshot.
pub(crate) fn write_extended(
    out: &mut dyn Write,
    snapshot: &Snapshot,
    values: &[(&str, f64)],
) -> io::Result<()> {
    let Snapshot { step, time, cell, fields, rows } = snapshot;
    let periodic =
        <[bool; 3]>::from(cell.periodic()).map(|periodic| if periodic { "T" } else { "F" }).join(" ");
    let lattice = cell.edges().to_cols_array().map(|length| general(length, 15)).join(" ");
    write!(out, "{}\nTimestep={step} Time={time:.6} pbc=\"{periodic}\" Lattice=\"{lattice}\"", rows.len())?;
    values.iter().try_for_each(|(name, value)| write!(out, " {name}={value:?}"))?;
    let optional = [("vx", ":vel:R:3"), ("fx", ":forces:R:3"), ("mass", ":mass:R:1")];
    let present = optional.iter().filter(|(title, _)| fields.iter().any(|field| field.title == *title));
    writeln!(
        out,
        " Properties=species:S:1:pos:R:3{}",
        present.map(|(_, property)| *property).collect::<String>()
    )?;
    snapshot.write_rows(out)
}
