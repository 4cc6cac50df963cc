//! Changing the cell, as `change_box` and `fix deform` do.

use super::{Cell, Group, System};

/// The names of the cell's six parameters: three lengths and three tilts.
pub(crate) const PARAMETERS: [&str; 6] = ["x", "y", "z", "xy", "xz", "yz"];

/// For each tilt, the axis that it leans along and the edge that leans.
pub(crate) const TILTS: [[usize; 2]; 3] = [[0, 1], [0, 2], [1, 2]];

impl Cell {
    /// Sets the length along an axis, about its middle.
    pub fn resize(&mut self, axis: usize, length: f64) {
        let middle = 0.5 * (self.lo[axis] + self.hi[axis]);
        (self.lo[axis], self.hi[axis]) = (middle - 0.5 * length, middle + 0.5 * length);
    }

    /// Scales some axes equally, so that the cell has this volume.
    pub fn keep_volume(&mut self, volume: f64, axes: &[usize]) {
        let factor = (volume / self.volume()).powf(1.0 / axes.len() as f64);
        for &axis in axes {
            self.resize(axis, self.lengths()[axis] * factor);
        }
    }

    /// Adds whole edges to others: b += xy·a, and c += xz·a + yz·b. The lattice stays the same.
    pub fn flip(&mut self, [xy, xz, yz]: [f64; 3]) {
        let length = self.lengths();
        self.tilt += glam::DVec3::new(xy * length.x, xz * length.x + yz * self.tilt.x, yz * length.y);
    }
}

impl System {
    /// Carries a group's atoms from where they were in another cell to the same places in this system's.
    pub fn remap(&mut self, group: Group, from: &Cell) {
        let cell = self.cell.clone();
        self.members_mut(group).for_each(|atom| atom.position = cell.point(from.fractional(atom.position)));
    }
}
