//! File formats.

pub(crate) mod checkpoint;
pub(crate) mod data;
pub(crate) mod dump;
