//! The computes, by subject.

mod chunks;
mod coordination;
mod neighbours;
mod order;
mod pair;
mod per_atom;
mod radial_distribution;
mod summed;
mod thermodynamic;

pub(crate) use chunks::{Chunks, Layers, Layout, Origin};
pub(crate) use coordination::Coordination;
pub(crate) use neighbours::Kinds;
pub(crate) use order::OrientationalOrder;
pub(crate) use pair::PairEnergy;
pub(crate) use per_atom::{PerAtom, StressTerms};
pub(crate) use radial_distribution::RadialDistribution;
pub(crate) use summed::{Reduction, Summed};
pub(crate) use thermodynamic::{KineticEnergy, PotentialEnergy, Pressure};
