//! Neighbour lists: on the GPU, with the schedule of their rebuilds, and on the host for the `f64` path.

mod grid;
mod host;
mod host_list;
mod lists;
mod schedule;
mod short_list;
mod site_tree;
mod skin;

pub(crate) use grid::Grid;
pub(crate) use host::{HostSearch, check_thickness, overlapping};
pub(crate) use host_list::{Block, HostList};
pub(crate) use lists::{Capacity, Lists};
pub(crate) use schedule::{Age, REPORTED_SHARE, Schedule};
pub(crate) use short_list::{Keeps, TermTypes, Usage};
pub(crate) use site_tree::SiteTree;
pub(crate) use skin::{THICKEST_SKIN, best_skin};

/// The volume of a ball of radius 1.
const BALL: f64 = 4.19;

/// Atoms for each unit of volume, which in a sparse system is less than any atom sees.
fn density(state: &crate::state::State) -> f64 {
    state.atoms() as f64 / state.encoding.period.volume()
}
