//! What is sampled and when, and where it is written: the log, thermo rows, dumps and checkpoints.

mod column;
mod dump;
mod formats;
mod log;
mod observer;
mod report;
mod restarts;
mod thermo;

pub(crate) use column::Column;
pub(crate) use dump::{Dump, Order};
pub(crate) use formats::{FormatChange, Formats};
pub(crate) use log::{Echo, Log};
pub use observer::{Observer, Progress, Thermo};
pub(crate) use report::{Outputs, Reporter};
pub(crate) use restarts::{Restarts, with_step};
pub(crate) use thermo::ThermoStyle;
