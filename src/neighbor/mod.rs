//! Neighbour lists: on the GPU, with the schedule of their rebuilds, and a plain search for the `f64` path.

mod grid;
mod host;
mod lists;
mod schedule;

pub(crate) use host::{HostSearch, check_thickness, overlapping};
pub(crate) use lists::{Capacity, Lists, Usage};
pub(crate) use schedule::{REPORTED_SHARE, Schedule};
