//! Molecular dynamics for materials on any GPU.
//!
//! The `moissan` command runs LAMMPS scripts. This library is the compute layer under it: [`gpu`] has devices,
//! buffers and kernels, [`ops`] has kernels on plain buffers, and [`forces`] has Stillinger-Weber forces for
//! another code's neighbour lists.

#![warn(missing_docs)]
#![forbid(unsafe_code)]
// The command is the only front end to the engine in this crate.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
pub mod cli;
pub mod forces;
pub mod gpu;
pub mod ops;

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
