//! The layouts of a caller's neighbour list.

use crate::gpu::{Buffer, Error, Result};

/// A full neighbour list in the caller's buffers, with a row for each atom that it owns.
///
/// `owned[row]` is the index of the row's atom among the positions; no atom may have two rows. An entry is the
/// index of a neighbour, owned or ghost, and its top two bits are ignored. A row must hold every other atom
/// within the [cutoff](super::StillingerWeber::cutoff) once, in any order, and may hold more distant ones.
///
/// The buffers' contents may change between evaluations. Their lengths may not.
///
/// ```
/// # use moissan::{forces::NeighborList, gpu::*};
/// # pollster::block_on(async {
/// # let gpu = Gpu::new(&DeviceChoice::Best).await?;
/// # let buffer = |words: &[u32]| Buffer::from_slice(&gpu, "list", words);
/// // Three ways to say that atom 0 has the neighbours 1 and 2, and atom 1 has the neighbour 0.
/// let (owned, offsets, counts) = (buffer(&[0, 1])?, buffer(&[0, 2, 3])?, buffer(&[2, 1])?);
/// let (packed, by_rows, by_columns) = (buffer(&[1, 2, 0])?, buffer(&[1, 2, 0, 9])?, buffer(&[1, 0, 2, 9])?);
/// let lists = [
///     NeighborList::packed(&owned, &offsets, &packed),
///     NeighborList::padded(&owned, &counts, &by_rows, 2, 1),
///     NeighborList::padded(&owned, &counts, &by_columns, 1, 2),
/// ];
/// # Result::Ok(()) }).unwrap();
/// ```
#[derive(Clone, Copy, Debug)]
pub struct NeighborList<'a> {
    pub(super) owned: &'a Buffer<u32>,
    pub(super) extents: &'a Buffer<u32>,
    pub(super) entries: &'a Buffer<u32>,
    /// Between rows and between a row's entries, if the list is padded.
    pub(super) steps: Option<(u32, u32)>,
}

/// Where the entries of a list are. See `Shape` in `wgsl/forces/list.wgsl`.
pub(super) struct Spacing {
    pub row_step: u32,
    pub entry_step: u32,
    pub room: u32,
}

impl<'a> NeighborList<'a> {
    /// Rows that follow each other: row `i` is `entries[offsets[i]..offsets[i + 1]]`. There is one more offset
    /// than there are owned atoms.
    pub fn packed(owned: &'a Buffer<u32>, offsets: &'a Buffer<u32>, entries: &'a Buffer<u32>) -> Self {
        Self { owned, extents: offsets, entries, steps: None }
    }

    /// Rows with a fixed room: row `i` has `counts[i]` entries, of which number `k` is
    /// `entries[i × row_step + k × entry_step]`.
    ///
    /// The rows either follow each other, with an `entry_step` of 1, or are interleaved, with a `row_step` of 1
    /// and an `entry_step` of at least their number. A GPU reads interleaved rows in fewer transactions.
    pub fn padded(
        owned: &'a Buffer<u32>,
        counts: &'a Buffer<u32>,
        entries: &'a Buffer<u32>,
        row_step: u32,
        entry_step: u32,
    ) -> Self {
        Self { owned, extents: counts, entries, steps: Some((row_step, entry_step)) }
    }

    /// Checks all that does not depend on the buffers' contents.
    pub(super) fn spacing(&self) -> Result<Spacing> {
        let (rows, given) = (self.owned.len(), self.extents.len());
        let (needed, what) = if self.steps.is_some() { (rows, "counts") } else { (rows + 1, "offsets") };
        if given != needed {
            return Err(Error::Argument(format!("{rows} owned atoms need {needed} {what}, not {given}")));
        }
        let Some((row_step, entry_step)) = self.steps else {
            return Ok(Spacing { row_step: 0, entry_step: 1, room: u32::MAX });
        };
        let room = match (row_step, entry_step) {
            (1, step) if step as usize >= rows.max(1) => u32::MAX,
            (step, 1) if u64::from(step) * rows as u64 <= u64::from(u32::MAX) => step,
            _ => {
                return Err(Error::Argument(format!(
                    "a row step of {row_step} and an entry step of {entry_step} do not lay {rows} rows out one \
                     after another or interleaved"
                )));
            }
        };
        Ok(Spacing { row_step, entry_step, room })
    }
}
