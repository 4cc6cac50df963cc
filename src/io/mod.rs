//! File formats.

pub(crate) mod binary_dump;
pub(crate) mod cfg;
pub(crate) mod checkpoint;
pub(crate) mod data;
pub(crate) mod dcd;
pub(crate) mod dump;
pub(crate) mod extended_xyz;
pub(crate) mod frames;
mod snapshot;
#[cfg(feature = "cli")]
pub(crate) mod tables;
pub(crate) mod xyz;

pub(crate) use snapshot::{Field, Snapshot, Values};
