//! Regions of space. They include their surface and do not wrap through periodic faces.

use glam::DVec3;

use super::Cell;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Block { lo: DVec3, hi: DVec3 },
    Prism(Cell),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Region {
    pub shape: Shape,
    /// Whether the region is all of space but the shape.
    pub outside: bool,
}

impl Region {
    /// The bound that stands for `INF`.
    pub const FAR: f64 = 1e20;

    pub fn contains(&self, point: DVec3) -> bool {
        let between = |lo: DVec3, point: DVec3, hi: DVec3| point.cmpge(lo).all() && point.cmple(hi).all();
        let inside = match &self.shape {
            Shape::Block { lo, hi } => between(*lo, point, *hi),
            Shape::Prism(cell) => between(DVec3::ZERO, cell.fractional(point), DVec3::ONE),
        };
        inside != self.outside
    }

    /// The lowest and highest corner of a box that holds the region.
    pub fn bounds(&self) -> [DVec3; 2] {
        match &self.shape {
            _ if self.outside => [DVec3::splat(-Self::FAR), DVec3::splat(Self::FAR)],
            Shape::Block { lo, hi } => [*lo, *hi],
            Shape::Prism(cell) => cell.bounds(),
        }
    }
}
