//! Measuring: samples of the GPU's state, and the quantities that are derived from them.

mod compute;
mod keywords;
mod sample;
mod sampler;

pub(crate) use compute::{Compute, EnergyPerAtom, StressPerAtom};
pub(crate) use keywords::{Clock, Keyword, View};
pub(crate) use sample::{Needs, Sample, Totals};
pub(crate) use sampler::{PendingSample, Sampler};
