//! Regions of space. They include their surface and do not wrap through periodic faces.
//!
//! A script's regions are made of formulas, since they may move and grow. At any one step each is a region of numbers.

use glam::{DMat3, DQuat, DVec3};

use super::upper;

/// The coordinates of a centre that lie along an `axis` are not used.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape<T = f64> {
    Block {
        lo: [T; 3],
        hi: [T; 3],
    },
    /// With the tilts xy, xz and yz.
    Prism {
        lo: [T; 3],
        hi: [T; 3],
        tilt: [T; 3],
    },
    Sphere {
        centre: [T; 3],
        radius: T,
    },
    Ellipsoid {
        centre: [T; 3],
        radii: [T; 3],
    },
    Cylinder {
        axis: usize,
        centre: [T; 3],
        radius: T,
        ends: [T; 2],
    },
    /// With a radius at each end.
    Cone {
        axis: usize,
        centre: [T; 3],
        radii: [T; 2],
        ends: [T; 2],
    },
    /// The side of it that a unit vector points to.
    Plane {
        point: [T; 3],
        normal: DVec3,
    },
    Union(Vec<Region<T>>),
    Intersection(Vec<Region<T>>),
}

/// A turn about an axis, and then a shift.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Placement<T = f64> {
    pub pivot: DVec3,
    /// A unit vector.
    pub axis: DVec3,
    pub angle: T,
    pub shift: [T; 3],
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Region<T = f64> {
    pub shape: Shape<T>,
    /// Whether the region is all of space but the shape.
    pub outside: bool,
    pub placement: Option<Placement<T>>,
}

impl<T> From<Shape<T>> for Region<T> {
    fn from(shape: Shape<T>) -> Self {
        Self { shape, outside: false, placement: None }
    }
}

impl<T> Region<T> {
    /// The same region, with something else in the place of each of its numbers.
    pub fn map<U>(&self, change: &mut dyn FnMut(&T) -> U) -> Region<U> {
        fn each<T, U, const N: usize>(numbers: &[T; N], change: &mut dyn FnMut(&T) -> U) -> [U; N] {
            numbers.each_ref().map(change)
        }
        let shape = match &self.shape {
            Shape::Block { lo, hi } => Shape::Block { lo: each(lo, change), hi: each(hi, change) },
            Shape::Prism { lo, hi, tilt } => {
                Shape::Prism { lo: each(lo, change), hi: each(hi, change), tilt: each(tilt, change) }
            }
            Shape::Sphere { centre, radius } => {
                Shape::Sphere { centre: each(centre, change), radius: change(radius) }
            }
            Shape::Ellipsoid { centre, radii } => {
                Shape::Ellipsoid { centre: each(centre, change), radii: each(radii, change) }
            }
            Shape::Cylinder { axis, centre, radius, ends } => Shape::Cylinder {
                axis: *axis,
                centre: each(centre, change),
                radius: change(radius),
                ends: each(ends, change),
            },
            Shape::Cone { axis, centre, radii, ends } => Shape::Cone {
                axis: *axis,
                centre: each(centre, change),
                radii: each(radii, change),
                ends: each(ends, change),
            },
            Shape::Plane { point, normal } => Shape::Plane { point: each(point, change), normal: *normal },
            Shape::Union(parts) => Shape::Union(parts.iter().map(|part| part.map(change)).collect()),
            Shape::Intersection(parts) => {
                Shape::Intersection(parts.iter().map(|part| part.map(change)).collect())
            }
        };
        let placement = self.placement.as_ref().map(|Placement { pivot, axis, angle, shift }| Placement {
            pivot: *pivot,
            axis: *axis,
            angle: change(angle),
            shift: each(shift, change),
        });
        Region { shape, outside: self.outside, placement }
    }

    /// The regions that it is a union or an intersection of.
    pub fn parts(&self) -> &[Self] {
        match &self.shape {
            Shape::Union(parts) | Shape::Intersection(parts) => parts,
            _ => &[],
        }
    }

    /// The number of shapes that it is made of.
    pub fn size(&self) -> usize {
        1 + self.parts().iter().map(Self::size).sum::<usize>()
    }
}

impl Placement {
    pub fn rotation(&self) -> DQuat {
        DQuat::from_axis_angle(self.axis, self.angle)
    }
}

/// A prism's edges, as columns.
pub(super) fn prism_edges(lo: &[f64; 3], hi: &[f64; 3], [xy, xz, yz]: [f64; 3]) -> DMat3 {
    upper([hi[0] - lo[0], hi[1] - lo[1], hi[2] - lo[2], xy, xz, yz])
}

/// The way to a point from the nearest point of an axis through a centre.
pub(super) fn across(point: DVec3, centre: &[f64; 3], axis: usize) -> DVec3 {
    (point - DVec3::from(*centre)) * (DVec3::ONE - DVec3::AXES[axis])
}

impl Region {
    /// The bound that stands for `INF`.
    pub const FAR: f64 = 1e20;

    /// Where a point would be if the region had not been turned and shifted.
    pub(super) fn in_own_frame(&self, point: DVec3) -> DVec3 {
        self.placement.as_ref().map_or(point, |placement @ &Placement { pivot, angle, shift, .. }| {
            let point = point - DVec3::from(shift);
            if angle == 0.0 { point } else { pivot + placement.rotation().inverse() * (point - pivot) }
        })
    }

    pub fn contains(&self, point: DVec3) -> bool {
        let point = self.in_own_frame(point);
        let is_between = |[lo, hi]: [f64; 2], axis: usize| (lo..=hi).contains(&point[axis]);
        let inside = match &self.shape {
            Shape::Block { lo, hi } => (0..3).all(|axis| is_between([lo[axis], hi[axis]], axis)),
            Shape::Prism { lo, hi, tilt } => {
                let fractional = super::cell::fractional(
                    point - DVec3::from(*lo),
                    DVec3::from(*hi) - DVec3::from(*lo),
                    (*tilt).into(),
                );
                fractional.cmpge(DVec3::ZERO).all() && fractional.cmple(DVec3::ONE).all()
            }
            Shape::Sphere { centre, radius } => point.distance((*centre).into()) <= *radius,
            Shape::Ellipsoid { centre, radii } => {
                ((point - DVec3::from(*centre)) / DVec3::from(*radii)).length_squared() <= 1.0
            }
            Shape::Cylinder { axis, centre, radius, ends } => {
                across(point, centre, *axis).length() <= *radius && is_between(*ends, *axis)
            }
            Shape::Cone { axis, centre, radii: [first, last], ends: ends @ [lo, hi] } => {
                let radius = first + (point[*axis] - lo) * (last - first) / (hi - lo);
                across(point, centre, *axis).length() <= radius && is_between(*ends, *axis)
            }
            Shape::Plane { point: origin, normal } => (point - DVec3::from(*origin)).dot(*normal) >= 0.0,
            Shape::Union(parts) => parts.iter().any(|part| part.contains(point)),
            Shape::Intersection(parts) => parts.iter().all(|part| part.contains(point)),
        };
        inside != self.outside
    }

    /// The lowest and highest corner of a box that holds the region.
    pub fn bounds(&self) -> [DVec3; 2] {
        let everywhere = [DVec3::splat(-Self::FAR), DVec3::splat(Self::FAR)];
        let around =
            |centre: &[f64; 3], reach: DVec3| [DVec3::from(*centre) - reach, DVec3::from(*centre) + reach];
        let upright = |axis: usize, centre, radius: f64, ends: [f64; 2]| {
            let mut corners = around(centre, DVec3::splat(radius));
            [corners[0][axis], corners[1][axis]] = ends;
            corners
        };
        if self.outside || self.placement.as_ref().is_some_and(|placement| placement.angle != 0.0) {
            return everywhere;
        }
        let corners = match &self.shape {
            Shape::Block { lo, hi } => [*lo, *hi].map(DVec3::from),
            Shape::Prism { lo, hi, tilt } => super::cell::bounds((*lo).into(), (*hi).into(), (*tilt).into()),
            Shape::Sphere { centre, radius } => around(centre, DVec3::splat(*radius)),
            Shape::Ellipsoid { centre, radii } => around(centre, (*radii).into()),
            Shape::Cylinder { axis, centre, radius, ends } => upright(*axis, centre, *radius, *ends),
            Shape::Cone { axis, centre, radii, ends } => {
                upright(*axis, centre, radii[0].max(radii[1]), *ends)
            }
            Shape::Plane { .. } => everywhere,
            Shape::Union(parts) => parts
                .iter()
                .map(Self::bounds)
                .fold([everywhere[1], everywhere[0]], |[lo, hi], part| [lo.min(part[0]), hi.max(part[1])]),
            Shape::Intersection(parts) => parts
                .iter()
                .map(Self::bounds)
                .fold(everywhere, |[lo, hi], part| [lo.max(part[0]), hi.min(part[1])]),
        };
        self.placement
            .as_ref()
            .map_or(corners, |placement| corners.map(|corner| corner + DVec3::from(placement.shift)))
    }

    /// What is wrong with its sizes, if anything.
    pub fn flaw(&self) -> Option<&'static str> {
        let (is_sound, flaw) = match &self.shape {
            Shape::Block { lo, hi } => {
                ((0..3).all(|axis| lo[axis] <= hi[axis]), "a lower bound is above its upper")
            }
            Shape::Prism { lo, hi, .. } => {
                ((0..3).all(|axis| lo[axis] < hi[axis]), "a prism must have a length along each axis")
            }
            Shape::Sphere { radius, .. } => (*radius >= 0.0, "the radius is negative"),
            Shape::Ellipsoid { radii, .. } => {
                (radii.iter().all(|&radius| radius > 0.0), "an ellipsoid's radii must be positive")
            }
            Shape::Cylinder { radius, ends, .. } => {
                (*radius >= 0.0 && ends[0] <= ends[1], "the radius or the length is negative")
            }
            Shape::Cone { radii: [first, last], ends: [lo, hi], .. } => (
                first.min(*last) >= 0.0 && first + last > 0.0 && lo < hi,
                "a cone must have a length, a radius above zero, and none below",
            ),
            Shape::Plane { .. } | Shape::Union(_) | Shape::Intersection(_) => {
                return self.parts().iter().find_map(Self::flaw);
            }
        };
        (!is_sound).then_some(flaw)
    }
}
