//! The file interface, the line and word reader that every parser shares, and C's number formats.

#[cfg(not(target_family = "wasm"))]
mod disk;
mod files;
#[cfg(feature = "cli")]
mod folder;
mod format;
mod gzip;
mod memory;
mod output;
mod reader;
mod vocabulary;

#[cfg(not(target_family = "wasm"))]
pub(crate) use disk::Disk;
pub(crate) use files::{Contents, Files, Sink, split_folder};
#[cfg(feature = "cli")]
pub(crate) use folder::Folder;
pub(crate) use format::{Format, general};
pub use memory::MemoryFiles;
pub(crate) use output::Output;
pub(crate) use reader::{Reader, integer, is_label, number, range};
pub(crate) use vocabulary::{choose, is_lammps_keyword, is_lammps_name, unknown, without_suffix};
