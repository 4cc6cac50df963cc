//! The box, as callers see it.

use glam::DVec3;

use crate::error::{Result, ensure};
use crate::system::{self, Face};

/// A box with the edges a = (lx, 0, 0), b = (xy, ly, 0) and c = (xz, yz, lz), as in LAMMPS.
///
/// ```
/// let slab = moissan::Cell::new([10.0, 8.0, 30.0]).tilted([5.0, 0.0, 0.0]).periodic_along([true, true, false]);
/// assert_eq!(slab.edges()[1], [5.0, 8.0, 0.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cell {
    /// The corner that the edges start from.
    pub origin: [f64; 3],
    /// lx, ly and lz.
    pub lengths: [f64; 3],
    /// xy, xz and yz.
    pub tilts: [f64; 3],
    /// Whether it repeats along each edge. Where it does not, it grows to hold the atoms, as with `boundary m`.
    pub periodic: [bool; 3],
}

impl Cell {
    /// A periodic box with right angles, at the origin.
    pub fn new(lengths: [f64; 3]) -> Self {
        Self { origin: [0.0; 3], lengths, tilts: [0.0; 3], periodic: [true; 3] }
    }

    /// The same box with these [tilts](Self::tilts).
    #[must_use]
    pub fn tilted(self, tilts: [f64; 3]) -> Self {
        Self { tilts, ..self }
    }

    /// The same box at another [origin](Self::origin).
    #[must_use]
    pub fn at(self, origin: [f64; 3]) -> Self {
        Self { origin, ..self }
    }

    /// The same box, [periodic](Self::periodic) along these edges only.
    #[must_use]
    pub fn periodic_along(self, periodic: [bool; 3]) -> Self {
        Self { periodic, ..self }
    }

    /// The edges a, b and c.
    pub fn edges(&self) -> [[f64; 3]; 3] {
        let ([lx, ly, lz], [xy, xz, yz]) = (self.lengths, self.tilts);
        [[lx, 0.0, 0.0], [xy, ly, 0.0], [xz, yz, lz]]
    }

    pub(super) fn of(cell: &system::Cell) -> Self {
        Self {
            origin: cell.lo.into(),
            lengths: cell.lengths().into(),
            tilts: cell.tilt.into(),
            periodic: cell.periodic().into(),
        }
    }

    /// The engine's cell. From one that it replaces, it keeps the kinds of free faces and the right to tilt.
    pub(super) fn build(&self, replaced: Option<&system::Cell>) -> Result<system::Cell> {
        let [lo, lengths, tilt] = [self.origin, self.lengths, self.tilts].map(DVec3::from);
        ensure!(
            lo.is_finite() && lengths.is_finite() && tilt.is_finite(),
            "the cell is not finite: {self:?}"
        );
        let faces = |axis: usize| match replaced.filter(|old| !old.periodic().test(axis)) {
            _ if self.periodic[axis] => [Face::Periodic; 2],
            Some(old) => old.boundary[axis],
            None => [Face::ShrinkOutward; 2],
        };
        let triclinic = tilt != DVec3::ZERO || replaced.is_some_and(|old| old.triclinic);
        system::Cell::new(lo, lo + lengths, triclinic.then_some(tilt), [0, 1, 2].map(faces))
    }
}
