//! File formats.

pub(crate) mod data;
pub(crate) mod dump;
