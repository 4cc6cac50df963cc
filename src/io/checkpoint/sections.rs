//! The body of a checkpoint from version 2 on: named sections, each in postcard's encoding.
//!
//! New state goes into a new section, which older files lack and are read without. A type that a section holds must never
//! change, nor the meaning of a fix's memory or notes.

use std::io::{self, Read, Write};

use super::Checkpoint;
use crate::error::Result;
use crate::system::{Atom, AtomStyle, Cell, GroupNames, Splitting, System, Units};
use crate::text::long_section;
use crate::text::sections::{Unread, write};

/// Writes a checkpoint's sections.
pub(super) fn encode(checkpoint: &Checkpoint, out: &mut dyn Write) -> io::Result<()> {
    let (System { units, style, cell, masses, groups, atoms, .. }, mut rest) =
        (&checkpoint.system, Vec::new());
    long_section::write(out, "system", &(units, style, cell, masses, groups), atoms)?;
    all_but_the_system(checkpoint, &mut rest)
        .map_err(|error| io::Error::other(error.message().to_owned()))?;
    out.write_all(&rest)
}

/// See [`long_section::take_list`].
pub(super) fn take_atoms(body: &mut dyn Read) -> io::Result<(Vec<u8>, Vec<Atom>)> {
    long_section::take_list::<(Units, AtomStyle, Cell, Vec<f64>, GroupNames), _>(body, "system")
}

fn all_but_the_system(checkpoint: &Checkpoint, bytes: &mut Vec<u8>) -> Result<()> {
    let Checkpoint { system, step, timestep, epoch, precise, continuation, pair_style } = checkpoint;
    write(bytes, "clock", &(step, timestep, epoch))?;
    write(bytes, "minimised", precise)?;
    write(bytes, "continuation", continuation)?;
    write(bytes, "storage order", &&system.stored_first[..])?;
    write(bytes, "columns", &system.columns.all)?;
    write(bytes, "two dimensions", &system.cell.is_flat)?;
    write(bytes, "type labels", &system.labels)?;
    write(bytes, "departed", &system.freedoms.departed)?;
    write(bytes, "splitting", &system.splitting.map(|splitting| splitting.occasion))?;
    write(bytes, "pair style", pair_style)
}

/// Errors read as the rest of a sentence that starts with the file's name.
pub(super) fn decode(body: &[u8]) -> Result<Checkpoint> {
    let mut sections = Unread::split(body).ok_or_else(super::no_simulation)?;
    let (step, timestep, epoch) = sections.needed("clock")?;
    let mut checkpoint = Checkpoint {
        system: sections.needed("system")?,
        step,
        timestep,
        epoch,
        precise: sections.optional("minimised")?.unwrap_or_default(),
        continuation: sections.optional("continuation")?.unwrap_or_default(),
        pair_style: sections.optional("pair style")?.flatten(),
    };
    checkpoint.system.stored_first =
        sections.optional::<Vec<u32>>("storage order")?.unwrap_or_default().into();
    checkpoint.system.columns.all = sections.optional("columns")?.unwrap_or_default();
    checkpoint.system.labels = sections.optional("type labels")?.unwrap_or_default();
    checkpoint.system.freedoms.departed = sections.optional("departed")?.unwrap_or_default();
    let occasion = sections.optional("splitting")?.flatten();
    checkpoint.system.splitting =
        occasion.map(Splitting::new).transpose().map_err(|_| super::no_simulation())?;
    let is_flat = sections.optional("two dimensions")?.unwrap_or_default();
    let period = checkpoint.continuation.encoding.as_mut().map(|encoding| &mut encoding.period);
    period.into_iter().chain([&mut checkpoint.system.cell]).for_each(|cell| cell.is_flat = is_flat);
    sections.finish().map(|()| checkpoint)
}
