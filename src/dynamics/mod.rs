//! Molecular dynamics: the step loop, and the fixes that act on atoms in it.

mod engine;
mod fault;
mod fix;
pub(crate) mod fixes;
mod formula;
mod joining;
mod plan;
mod run;
mod shared;

pub(crate) use engine::{Engine, Job, Tuning};
pub(crate) use fix::{Fix, FixEntry};
pub(crate) use run::{Observer, Statistics};
pub(crate) use shared::PressureTarget;
