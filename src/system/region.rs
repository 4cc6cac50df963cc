//! Regions of space. They include their surface and do not wrap through periodic faces.

use glam::DVec3;

use super::Cell;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Block {
        lo: DVec3,
        hi: DVec3,
    },
    Prism(Cell),
    Sphere {
        centre: DVec3,
        radius: f64,
    },
    /// The centre's coordinate along the axis is not used.
    Cylinder {
        axis: usize,
        centre: DVec3,
        radius: f64,
        ends: [f64; 2],
    },
    Union(Vec<Region>),
    Intersection(Vec<Region>),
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
            Shape::Sphere { centre, radius } => point.distance(*centre) <= *radius,
            Shape::Cylinder { axis, centre, radius, ends: [lo, hi] } => {
                let across = (point - *centre) * (DVec3::ONE - DVec3::AXES[*axis]);
                across.length() <= *radius && (*lo..=*hi).contains(&point[*axis])
            }
            Shape::Union(parts) => parts.iter().any(|part| part.contains(point)),
            Shape::Intersection(parts) => parts.iter().all(|part| part.contains(point)),
        };
        inside != self.outside
    }

    /// The lowest and highest corner of a box that holds the region.
    pub fn bounds(&self) -> [DVec3; 2] {
        let everywhere = [DVec3::splat(-Self::FAR), DVec3::splat(Self::FAR)];
        match &self.shape {
            _ if self.outside => everywhere,
            Shape::Block { lo, hi } => [*lo, *hi],
            Shape::Prism(cell) => cell.bounds(),
            Shape::Sphere { centre, radius } => [*centre - *radius, *centre + *radius],
            Shape::Cylinder { axis, centre, radius, ends } => {
                let mut corners = [*centre - *radius, *centre + *radius];
                [corners[0][*axis], corners[1][*axis]] = *ends;
                corners
            }
            Shape::Union(parts) => parts
                .iter()
                .map(Self::bounds)
                .fold([everywhere[1], everywhere[0]], |[lo, hi], part| [lo.min(part[0]), hi.max(part[1])]),
            Shape::Intersection(parts) => parts
                .iter()
                .map(Self::bounds)
                .fold(everywhere, |[lo, hi], part| [lo.max(part[0]), hi.min(part[1])]),
        }
    }

    /// The number of shapes that it is made of.
    pub fn size(&self) -> usize {
        match &self.shape {
            Shape::Union(parts) | Shape::Intersection(parts) => {
                1 + parts.iter().map(Self::size).sum::<usize>()
            }
            _ => 1,
        }
    }
}
