//! The simulated system on the host, in `f64`: cell, atoms, units, lattices and regions. No GPU.

mod atoms;
mod cell;
mod columns;
mod create;
mod groups;
mod lattice;
mod memory;
mod population;
mod random;
mod region;
mod reshape;
mod shared_atoms;
mod splitting;
mod surface;
mod thermometer;
mod units;
pub(crate) mod velocity;

pub(crate) use atoms::{ATOMS_A_THREAD, Atom, AtomStyle, Exclusion, MAX_ATOMS, MAX_ID, MAX_TYPES, System};
pub(crate) use cell::{Boundary, Cell, Face, bounds, upright_turn, with_dimension};
pub(crate) use columns::{Column, ColumnId, Columns, Content, Owner};
pub(crate) use create::Fill;
pub(crate) use groups::{Group, GroupNames};
pub(crate) use lattice::{Lattice, LatticeStyle};
pub(crate) use population::{Freedoms, Leaving};
pub(crate) use random::{ParkMiller, SplitMix};
pub(crate) use region::{Placement, Region, Shape};
pub(crate) use reshape::{PARAMETERS, TILTS};
pub(crate) use shared_atoms::{Atoms, MOST_ATOMS_COPIED};
pub(crate) use splitting::{ORDERS, Solver, Splitting, aliasing};
pub(crate) use surface::Contact;
pub(crate) use thermometer::{Bias, Motion, Ramp, Thermometer};
pub use units::Units;

/// A symmetric tensor in LAMMPS's order: xx, yy, zz, xy, xz, yz.
pub(crate) type Tensor = [f64; 6];

/// The upper triangle of a ⊗ b.
pub(crate) fn outer(a: glam::DVec3, b: glam::DVec3) -> Tensor {
    [a.x * b.x, a.y * b.y, a.z * b.z, a.x * b.y, a.x * b.z, a.y * b.z]
}

/// The row and the column of each component of a tensor in LAMMPS's order. A symmetric one has the first six.
pub(crate) const COMPONENTS: [[usize; 2]; 9] =
    [[0, 0], [1, 1], [2, 2], [0, 1], [0, 2], [1, 2], [1, 0], [2, 0], [2, 1]];

/// A symmetric tensor as a matrix.
pub(crate) fn symmetric([xx, yy, zz, xy, xz, yz]: Tensor) -> glam::DMat3 {
    glam::DMat3::from_cols_array(&[xx, xy, xz, xy, yy, yz, xz, yz, zz])
}

/// The upper triangular matrix with this diagonal and these xy, xz and yz.
pub(crate) fn upper([xx, yy, zz, xy, xz, yz]: Tensor) -> glam::DMat3 {
    glam::DMat3::from_cols_array(&[xx, 0.0, 0.0, xy, yy, 0.0, xz, yz, zz])
}

/// The sum of the products of two matrices' entries.
pub(crate) fn contract(a: glam::DMat3, b: glam::DMat3) -> f64 {
    (0..3).map(|column| a.col(column).dot(b.col(column))).sum()
}

/// The names of the axes.
pub(crate) const AXES: [&str; 3] = ["x", "y", "z"];
