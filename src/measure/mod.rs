//! Measuring: samples of the state, the quantities derived from them, and the formulas that name those.

mod attributes;
mod compute;
mod evaluate;
mod keywords;
mod names;
mod query;
mod sample;
mod sampler;

pub(crate) use attributes::Attribute;
pub(crate) use compute::{Compute, EnergyPerAtom, StressPerAtom};
pub(crate) use evaluate::Scope;
pub(crate) use keywords::{Clock, Keyword, View};
pub(crate) use names::{Names, Survey, check_names, lookup};
pub(crate) use sample::{FixReport, Needs, Sample, Totals};
pub(crate) use sampler::{PendingSample, Sampler};
