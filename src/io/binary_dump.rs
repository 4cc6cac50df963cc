//! LAMMPS's binary dump format, revision 2, here little-endian. It has what the text format has, and every value of an
//! atom is an `f64`.

use std::io::{self, Write};

use super::Snapshot;
use crate::system::Units;

/// A snapshot's rows come in chunks, each with a count of its values that must fit 31 bits.
const VALUES_IN_A_CHUNK: usize = 1 << 28;

fn integers(out: &mut dyn Write, values: impl IntoIterator<Item = usize>) -> io::Result<()> {
    values.into_iter().try_for_each(|value| out.write_all(&(value as u32).to_le_bytes()))
}

fn floats(out: &mut dyn Write, values: impl IntoIterator<Item = f64>) -> io::Result<()> {
    values.into_iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))
}

fn text(out: &mut dyn Write, text: &str) -> io::Result<()> {
    integers(out, [text.len()]).and_then(|()| out.write_all(text.as_bytes()))
}

/// There is one even without rows.
fn chunks(snapshot: &Snapshot) -> Vec<&[u32]> {
    let chunks = snapshot.rows.chunks(VALUES_IN_A_CHUNK / snapshot.fields.len());
    chunks.chain(snapshot.rows.is_empty().then_some(&[][..])).collect()
}

pub(crate) fn write_header(
    out: &mut dyn Write,
    snapshot: &Snapshot,
    is_style_atom: bool,
    units: Option<Units>,
    with_time: bool,
) -> io::Result<()> {
    let (cell, name) = (&snapshot.cell, if is_style_atom { "DUMPATOM" } else { "DUMPCUSTOM" });
    // Older files start with the step, so a negative number there tells readers that a name follows.
    out.write_all(&(-(name.len() as i64)).to_le_bytes())?;
    out.write_all(name.as_bytes())?;
    let (byte_order, revision) = (1, 2);
    integers(out, [byte_order, revision])?;
    out.write_all([snapshot.step, snapshot.rows.len() as i64].map(i64::to_le_bytes).as_flattened())?;
    integers(out, [cell.triclinic.into()])?;
    integers(out, cell.boundary.as_flattened().iter().map(|&face| face as usize))?;
    let [lo, hi] = cell.bounds();
    floats(out, (0..3).flat_map(|axis| [lo[axis], hi[axis]]))?;
    floats(out, cell.tilt.to_array().into_iter().filter(|_| cell.triclinic))?;
    integers(out, [snapshot.fields.len()])?;
    text(out, units.map_or("", Units::name))?;
    out.write_all(&[with_time.into()])?;
    floats(out, with_time.then_some(snapshot.time))?;
    text(out, &snapshot.fields.iter().map(|field| field.title.as_str()).collect::<Vec<_>>().join(" "))?;
    integers(out, [chunks(snapshot).len()])
}

pub(crate) fn write_rows(out: &mut dyn Write, snapshot: &Snapshot) -> io::Result<()> {
    chunks(snapshot).into_iter().try_for_each(|rows| {
        integers(out, [rows.len() * snapshot.fields.len()])?;
        floats(
            out,
            rows.iter().flat_map(|&row| snapshot.fields.iter().map(move |field| field.values.at(row))),
        )
    })
}
