//! The body of a checkpoint from version 2 on: named sections, each in postcard's encoding.
//!
//! New state goes into a new section, which older files lack and are read without. A type that a section holds must never
//! change, nor the meaning of a fix's memory or notes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Checkpoint;
use crate::error::{Result, ensure, error};
use crate::system::Splitting;

fn write(bytes: &mut Vec<u8>, name: &str, section: &impl Serialize) -> postcard::Result<()> {
    *bytes = postcard::to_extend(&(name, [0u8; 8]), std::mem::take(bytes))?;
    let start = bytes.len();
    *bytes = postcard::to_extend(section, std::mem::take(bytes))?;
    let length = (bytes.len() - start) as u64;
    bytes[start - 8..start].copy_from_slice(&length.to_le_bytes());
    Ok(())
}

/// Appends a checkpoint's sections.
pub(super) fn encode(checkpoint: &Checkpoint, bytes: &mut Vec<u8>) -> postcard::Result<()> {
    let Checkpoint { system, step, timestep, epoch, precise, continuation, pair_style } = checkpoint;
    write(bytes, "system", system)?;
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

/// The sections that have not been read yet.
struct Unread<'a>(Vec<(&'a str, &'a [u8])>);

impl<'a> Unread<'a> {
    fn split(mut body: &'a [u8]) -> Option<Self> {
        let mut sections = Vec::new();
        while !body.is_empty() {
            let (name, length): (&str, [u8; 8]);
            ((name, length), body) = postcard::take_from_bytes(body).ok()?;
            sections.push((name, body.split_off(..usize::try_from(u64::from_le_bytes(length)).ok()?)?));
        }
        Some(Self(sections))
    }

    fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let section = self.0.extract_if(.., |(found, _)| *found == name).last();
        let read = section.map(|(_, bytes)| postcard::from_bytes(bytes)).transpose();
        read.map_err(|_| error!("is damaged: its section `{name}` cannot be read"))
    }

    fn needed<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| error!("is damaged: it has no section `{name}`"))
    }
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
    let unknown =
        sections.0.first().map_or(String::new(), |(name, _)| name.escape_debug().take(40).collect());
    ensure!(sections.0.is_empty(), "has a section `{unknown}`, from a newer Moissan: this one would lose it");
    Ok(checkpoint)
}
