//! What is sampled and when, and where it is written: the log, thermo rows and dumps.

mod dump;
mod formats;
mod log;
mod report;
mod thermo;

pub(crate) use dump::{Column, Dump, Order};
pub(crate) use formats::{FormatChange, Formats};
pub(crate) use log::{Console, Echo, Log, Progress};
pub(crate) use report::{Outputs, Reporter};
pub(crate) use thermo::Thermo;
