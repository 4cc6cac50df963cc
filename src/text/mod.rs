//! The file interface, the line and word reader that every parser shares, and C's number formats.

mod files;
mod format;
mod reader;

#[cfg(test)]
pub(crate) use files::Memory;
pub(crate) use files::{Files, Output};
pub(crate) use format::{Format, general};
pub(crate) use reader::{Reader, choose, integer, number};
