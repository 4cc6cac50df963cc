//! Interatomic potentials. Each gives its physics twice, in `f64` and in WGSL; the walk over neighbours and
//! the accumulation of forces are shared.

mod entries;
pub(crate) mod host;
mod kernels;
pub(crate) mod sw;

use std::sync::Arc;

pub(crate) use kernels::{ForceKernels, Quantity};

use crate::error::Result;
use crate::gpu::Overrides;
use crate::system::Units;
use crate::text::Files;

pub(crate) trait Potential: Send + Sync {
    /// The distance beyond which no two atoms interact.
    fn cutoff(&self) -> f64;

    /// The element of each atom type.
    fn elements(&self) -> &[u32];

    fn element_names(&self) -> &[String];

    /// Adds the terms that an atom of element `centre` is the centre of, in `f64`.
    fn centre_terms(&self, centre: u32, bonds: &[host::Bond], terms: &mut host::Terms<'_>);

    fn physics(&self) -> Physics;
}

/// A potential's side of the GPU kernels.
#[derive(Clone)]
pub(crate) struct Physics {
    pub name: &'static str,
    /// The cutoff on the GPU, which may leave out terms too small for `f32`.
    pub cutoff: f64,
    /// Functions that all of its kernels use, and their constants.
    pub common: &'static str,
    pub overrides: Overrides,
    /// Defines `cutoff_squared` and `bond_terms`, for `wgsl/potential/terms.wgsl`.
    pub terms: &'static str,
    /// Bound as `tables`.
    pub tables: Vec<[f32; 4]>,
    pub fast_path: Option<FastPath>,
}

/// Forces without atomics: one kernel leaves a record for each atom, and the step gathers from those.
#[derive(Clone)]
pub(crate) struct FastPath {
    /// Has the entry point `entry`, which finds the bonds and writes `records`.
    pub prepare: &'static str,
    pub entry: &'static str,
    pub overrides: Overrides,
    /// Defines `potential_force`.
    pub gather: &'static str,
    /// The size of a record, in four-word entries.
    pub record_size: usize,
}

/// What `pair_coeff` may use.
pub(crate) struct Context<'a> {
    pub files: &'a dyn Files,
    pub units: Units,
    pub types: usize,
    pub warnings: Vec<String>,
}

/// A `pair_style`, waiting for its coefficients.
pub(crate) trait PairStyle: Send {
    /// Takes the words of a `pair_coeff` command.
    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<Arc<dyn Potential>>;
}

/// Makes a style from the words that follow its name.
pub(crate) type NewStyle = fn(&[&str]) -> Result<Box<dyn PairStyle>>;

/// Every pair style.
pub(crate) const STYLES: &[(&str, NewStyle)] = &[("sw", sw::style)];
