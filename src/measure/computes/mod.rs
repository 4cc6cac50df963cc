//! The computes, by subject.

mod ackland;
mod angles;
mod centrosymmetry;
mod chunks;
mod cluster;
mod common_neighbors;
mod coordination;
mod entropy;
mod neighbours;
mod occupation;
mod of_chunks;
mod on_host;
mod order;
mod pair;
mod per_atom;
mod radial_distribution;
mod structure;
mod summed;
mod thermodynamic;
mod voronoi;

pub(crate) use angles::{AngleDistribution, Ordinate, Triple};
pub(crate) use chunks::{Chunks, Layers, Layout, Origin, Shells};
pub(crate) use entropy::Entropy;
pub(crate) use neighbours::{Analysis, Kinds};
pub(crate) use of_chunks::{OfChunks, Property};
pub(crate) use on_host::OnHost;
pub(crate) use order::OrientationalOrder;
pub(crate) use pair::PairEnergy;
pub(crate) use per_atom::{PerAtom, StressTerms};
pub(crate) use radial_distribution::RadialDistribution;
pub(crate) use summed::{Reduction, Summed};
pub(crate) use thermodynamic::{KineticEnergy, PotentialEnergy, Pressure};
pub(crate) use voronoi::Voronoi;
