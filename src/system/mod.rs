//! The simulated system on the host, in `f64`: cell, atoms, units, lattices and regions. No GPU.

mod atoms;
mod cell;
mod create;
mod lattice;
mod random;
mod region;
mod units;
pub(crate) mod velocity;

pub(crate) use atoms::{Atom, AtomStyle, Group, MAX_ATOMS, MAX_ID, MAX_TYPES, System};
pub(crate) use cell::{Boundary, Cell, Face};
pub(crate) use create::Fill;
pub(crate) use lattice::{Lattice, LatticeStyle};
pub(crate) use random::ParkMiller;
pub(crate) use region::{Region, Shape};
pub(crate) use units::Units;

/// A symmetric tensor in LAMMPS's order: xx, yy, zz, xy, xz, yz.
pub(crate) type Tensor = [f64; 6];

/// The upper triangle of a ⊗ b.
pub(crate) fn outer(a: glam::DVec3, b: glam::DVec3) -> Tensor {
    [a.x * b.x, a.y * b.y, a.z * b.z, a.x * b.y, a.x * b.z, a.y * b.z]
}

/// The names of the axes.
pub(crate) const AXES: [&str; 3] = ["x", "y", "z"];
