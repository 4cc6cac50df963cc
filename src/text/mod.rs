//! The file interface, the line and word reader that every parser shares, and C's number formats.

#[cfg(not(target_family = "wasm"))]
mod disk;
mod files;
mod format;
mod memory;
mod reader;

#[cfg(not(target_family = "wasm"))]
pub(crate) use disk::Disk;
pub(crate) use files::{Files, Output, Sink};
pub(crate) use format::{Format, general};
pub use memory::MemoryFiles;
pub(crate) use reader::{Reader, choose, integer, number, range};
