//! A bound evaluation, and what it reports: totals and faults.

use super::{Error, Result};
use crate::gpu::{Buffer, Dispatch, Gpu};
use crate::state::{TALLY_WORDS, tallies};

/// The energy and the virial's components.
pub(super) const TALLIES: usize = 7;

/// The words of `Status` in `wgsl/forces/list.wgsl` that come before the totals.
const FAULT_WORDS: usize = 4;
pub(super) const STATUS_WORDS: usize = FAULT_WORDS + TALLIES * TALLY_WORDS;

/// A potential bound to a caller's buffers, ready to be evaluated at every step. See the
/// [module's example](super).
///
/// An evaluation gives the same bits on every run, whatever the order and the skin of the list.
#[derive(Debug)]
pub struct Forces {
    pub(super) dispatch: Dispatch,
    pub(super) status: Buffer<u32>,
    /// Which totals were asked for.
    pub(super) energy: bool,
    pub(super) virial: bool,
}

/// The sums over all terms, for those quantities that were asked for as
/// [`Tally::Total`](super::Tally::Total).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// The energy, in the unit of ε.
    pub energy: Option<f64>,
    /// The virial Σ r ⊗ f, in the unit of ε: xx, yy, zz, xy, xz, yz.
    pub virial: Option<[f64; 6]>,
}

impl Forces {
    /// One evaluation. It filters the list by the cutoffs, then adds to the forces and to any per-atom
    /// buffers, which the caller [clears](crate::ops::clear). Call [`Self::check`] before trusting them.
    pub fn dispatch(&self) -> &Dispatch {
        &self.dispatch
    }

    /// Waits for all submitted work, and returns the totals of the last evaluation.
    ///
    /// If any evaluation since the last check met a bad index, type or position, or a term too large to sum,
    /// it returns one such fault instead, from the earliest evaluation that had any. The buffers then lack
    /// some terms. A fault is reported once, and the caller can mend its data and go on.
    pub async fn check(&self, gpu: &Gpu) -> Result<Totals> {
        let words = self.status.read(gpu).await?;
        if let Some(fault) = fault(words[1], words[2], words[3]) {
            self.status.write(gpu, 0, &[0; FAULT_WORDS])?;
            return Err(fault);
        }
        let [energy, virial @ ..] = tallies::<TALLIES>(&words[FAULT_WORDS..]);
        Ok(Totals { energy: self.energy.then_some(energy), virial: self.virial.then_some(virial) })
    }
}

/// The faults of `wgsl/forces/list.wgsl`.
fn fault(code: u32, subject: u32, value: u32) -> Option<Error> {
    Some(match code {
        0 => return None,
        1 => Error::OwnedOutOfRange { row: subject, index: value },
        2 => Error::RowOutOfRange { row: subject },
        3 => Error::NeighborOutOfRange { atom: subject, index: value },
        4 => Error::TypeOutOfRange { atom: subject, found: f32::from_bits(value) },
        5 => Error::PositionOutOfRange { atom: subject },
        6 => Error::TooManyNeighbors { atom: subject, count: value },
        7 => Error::TooManyBonds { atom: subject, count: value },
        _ => Error::TermOutOfRange { atom: subject },
    })
}
