//! What can be wrong with a caller's parameters, atoms and lists.

use super::{MAX_NEIGHBORS, MAX_SHORT_LIST};
use crate::gpu;

/// A failure to compute forces. None but [`gpu::Error::Device`] harms the device.
///
/// What is in the buffers is checked on the GPU at every evaluation, and reported by
/// [`Forces::check`](super::Forces::check). An `atom` is an index into the positions, and a `row` one into
/// the owned atoms.
///
/// ```
/// # use moissan::forces::{Error, StillingerWeber};
/// assert!(matches!(StillingerWeber::parse("Si Si Si 2.1683", &["Si"]), Err(Error::Parameters(_))));
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The GPU layer failed, or the buffers' lengths do not fit each other or the device.
    #[error(transparent)]
    Gpu(#[from] gpu::Error),
    /// The parameters cannot be read. The message shows the line at fault.
    #[error("{0}")]
    Parameters(String),
    /// An owned atom is not among the positions.
    #[error("row {row} of the list is for atom {index}, which is past the last position")]
    #[non_exhaustive]
    OwnedOutOfRange {
        /// Its place among the owned atoms.
        row: u32,
        /// The index found there.
        index: u32,
    },
    /// A row ends before it starts, runs into the next one, or leaves the buffer of entries.
    #[error("row {row} of the list ends before it starts, runs into the next, or leaves the entries")]
    #[non_exhaustive]
    RowOutOfRange {
        /// The row.
        row: u32,
    },
    /// A neighbour is not among the positions.
    #[error("atom {atom} has the neighbour {index}, which is past the last position")]
    #[non_exhaustive]
    NeighborOutOfRange {
        /// The atom whose row it is in.
        atom: u32,
        /// The entry, without its top two bits.
        index: u32,
    },
    /// An atom's type is not a whole number under the number of types.
    #[error("atom {atom} has the type {found:?}, which is not a whole number under the number of types")]
    #[non_exhaustive]
    TypeOutOfRange {
        /// The atom.
        atom: u32,
        /// The fourth component of its position.
        found: f32,
    },
    /// A coordinate is not finite, or is 2⁶⁰ or more in magnitude.
    #[error("atom {atom} has a coordinate that is not finite or is past 2^60")]
    #[non_exhaustive]
    PositionOutOfRange {
        /// The atom.
        atom: u32,
    },
    /// A row has more than 16,384 entries.
    #[error("atom {atom} has {count} neighbours in its list, but the limit is {MAX_NEIGHBORS}")]
    #[non_exhaustive]
    TooManyNeighbors {
        /// The row's atom.
        atom: u32,
        /// The row's length.
        count: u32,
    },
    /// An atom has more than 200 neighbours within the cutoff.
    #[error("atom {atom} has {count} neighbours within the cutoff, but the limit is {MAX_SHORT_LIST}")]
    #[non_exhaustive]
    TooManyBonds {
        /// The atom.
        atom: u32,
        /// Its neighbours within the cutoff.
        count: u32,
    },
    /// A force, energy or virial is not finite or not under [`ACCUMULATE_BOUND`](crate::ops::ACCUMULATE_BOUND).
    #[error("a term of atom {atom} is too large to sum: is it on top of another, or in its own list?")]
    #[non_exhaustive]
    TermOutOfRange {
        /// One of the term's atoms.
        atom: u32,
    },
}

/// The result of setting up or checking forces.
pub type Result<T> = std::result::Result<T, Error>;
