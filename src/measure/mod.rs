//! Measuring: samples of the state, the quantities derived from them, and the formulas that name those.

mod attributes;
mod compute;
pub(crate) mod computes;
mod evaluate;
mod group_sums;
mod handles;
mod inquiry;
mod keywords;
mod lower;
mod lower_region;
mod names;
mod neighbor_pass;
mod query;
mod reference;
mod sample;
mod sampler;
mod spelled_out;
mod summing;
mod sums;
mod thermometry;
mod vectors;

pub(crate) use attributes::Attribute;
pub(crate) use compute::{Compute, Reading, Shape};
pub(crate) use evaluate::Scope;
use handles::{Handles, Register};
pub(crate) use inquiry::Surroundings;
pub(crate) use keywords::{Clock, Keyword, View};
pub(crate) use lower::{FORMULA_SOURCES, Lowering, Width, is_on_gpu, not_in_fixes};
pub(crate) use lower_region::{LoweredRegion, REGION_ROWS};
pub(crate) use names::{Condition, Names, Survey, check_name, lookup};
pub(crate) use neighbor_pass::NeighborPass;
pub(crate) use sample::{FixReport, Needs, Sample, Totals};
pub(crate) use sampler::{PendingSample, SamplePlan, Sampler};
pub(crate) use sums::Sums;
