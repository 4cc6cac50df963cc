//! Molecular dynamics for materials on any GPU.
//!
//! A [`Simulation`] runs LAMMPS scripts, as the `moissan` command does, and [`view`] draws it. Under them lies a
//! compute layer: [`gpu`] has devices, buffers and kernels, [`ops`] has kernels on plain buffers, and [`forces`] has
//! Stillinger-Weber forces for another code's neighbour lists.

#![warn(missing_docs)]
#![forbid(unsafe_code)]

#[cfg(feature = "cli")]
pub mod cli;
pub mod forces;
pub mod gpu;
pub mod ops;
pub mod view;

pub use dynamics::Remote;
pub use error::{Error, Result};
pub use output::{Observer, Progress, Thermo};
pub use simulation::Simulation;
pub use system::Units;
pub use text::MemoryFiles;

mod driver;
mod dynamics;
mod error;
mod expr;
mod io;
mod measure;
mod minimize;
mod neighbor;
mod output;
mod potential;
mod script;
mod simulation;
mod state;
mod system;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod text;
