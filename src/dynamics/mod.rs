//! Molecular dynamics: the step loop, and the fixes that move atoms.

mod engine;
mod fault;
mod fix;
mod nve;
mod run;

pub(crate) use engine::{Engine, Setup, Tuning};
pub(crate) use fix::Fix;
pub(crate) use nve::Nve;
pub(crate) use run::{Observer, Statistics};
