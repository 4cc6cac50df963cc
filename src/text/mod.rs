//! The file interface, the line and word reader that every parser shares, C's number formats, and the container of saved state.

#[cfg(not(target_family = "wasm"))]
mod disk;
mod fields;
mod files;
#[cfg(feature = "cli")]
mod folder;
mod format;
mod gzip;
pub(crate) mod long_section;
mod memory;
mod output;
mod reader;
pub(crate) mod sections;
mod vocabulary;

#[cfg(not(target_family = "wasm"))]
pub(crate) use disk::Disk;
pub(crate) use fields::Fields;
pub(crate) use files::{Bookmark, Contents, Files, Rewritten, Sink, split_folder};
#[cfg(feature = "cli")]
pub(crate) use folder::Folder;
pub(crate) use format::{Format, general};
#[cfg(feature = "cli")]
pub(crate) use gzip::ENDING_BYTES;
pub use memory::MemoryFiles;
pub(crate) use output::Output;
pub(crate) use reader::{Reader, integer, is_label, number, range};
pub(crate) use vocabulary::{choose, is_lammps_keyword, is_lammps_name, unknown, without_suffix};
