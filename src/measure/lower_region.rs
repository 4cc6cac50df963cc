//! Turning a region into calls of `wgsl/measure/region.wgsl` and `surface.wgsl`.

use glam::DVec3;

use super::Lowering;
use crate::error::Result;
use crate::expr::Expr;
use crate::system::{Placement, Region, Shape};

/// The rows of four numbers that a kernel has for its regions: 64 blocks' worth. Further ones are written into its source.
pub(crate) const REGION_ROWS: usize = 128;

/// A region whose numbers a kernel has been given.
pub(crate) struct LoweredRegion {
    /// The name in its WGSL functions, and what they take after the point.
    name: &'static str,
    arguments: String,
    /// The faces that a point feels from outside the shape, and from inside.
    faces: [usize; 2],
    parts: Vec<Self>,
    is_intersection: bool,
    outside: bool,
    /// A `Placement`.
    placement: Option<String>,
}

impl LoweredRegion {
    pub fn new(kernel: &mut impl Lowering, region: &Region<Expr>) -> Result<Self> {
        let zero = &Expr::Number(0.0);
        let numbers = |vector: DVec3| vector.to_array().map(Expr::Number);
        let direction = |axis: &usize| {
            format!(
                "vec3<f32>({}, {}, {})",
                u32::from(*axis == 0),
                u32::from(*axis == 1),
                u32::from(*axis == 2)
            )
        };
        let mut row = |[x, y, z]: &[Expr; 3], w: &Expr| kernel.row([x, y, z, w]);
        let (name, arguments) = match &region.shape {
            Shape::Block { lo, hi } => ("block", vec![row(lo, zero)?, row(hi, zero)?]),
            Shape::Prism { lo, hi, tilt } => {
                ("prism", vec![row(lo, zero)?, row(hi, zero)?, row(tilt, zero)?])
            }
            Shape::Sphere { centre, radius } => ("sphere", vec![row(centre, radius)?]),
            Shape::Ellipsoid { centre, radii } => ("ellipsoid", vec![row(centre, zero)?, row(radii, zero)?]),
            Shape::Cylinder { axis, centre, radius, ends: [lo, hi] } => {
                ("cylinder", vec![direction(axis), row(centre, radius)?, kernel.row([lo, hi, zero, zero])?])
            }
            Shape::Cone { axis, centre, radii: [first, last], ends: [lo, hi] } => {
                ("cone", vec![direction(axis), row(centre, zero)?, kernel.row([lo, hi, first, last])?])
            }
            Shape::Plane { point, normal } => {
                ("plane", vec![row(point, zero)?, row(&numbers(*normal), zero)?])
            }
            Shape::Union(_) | Shape::Intersection(_) => ("", Vec::new()),
        };
        let placement = region.placement.as_ref().map(|Placement { pivot, axis, angle, shift }| {
            let mut row = |[x, y, z]: &[Expr; 3], w: &Expr| kernel.row([x, y, z, w]);
            Result::Ok(format!(
                "Placement({}, {}, {})",
                row(&numbers(*pivot), zero)?,
                row(&numbers(*axis), angle)?,
                row(shift, zero)?
            ))
        });
        Ok(Self {
            name,
            arguments: arguments.join(", "),
            faces: [false, true].map(|from_inside| region.shape.faces(from_inside)),
            placement: placement.transpose()?,
            parts: region.parts().iter().map(|part| Self::new(kernel, part)).collect::<Result<_>>()?,
            is_intersection: matches!(region.shape, Shape::Intersection(_)),
            outside: region.outside,
        })
    }

    fn in_own_frame(&self, point: &str) -> String {
        self.placement
            .as_ref()
            .map_or(point.to_owned(), |placement| format!("in_frame_of({placement}, {point})"))
    }

    /// Whether it holds a point.
    pub fn contains(&self, point: &str) -> String {
        let (point, parts) = (self.in_own_frame(point), self.parts.iter());
        let test = match self.name {
            "" => parts.map(|part| part.contains(&point)).collect::<Vec<_>>().join(if self.is_intersection {
                " && "
            } else {
                " || "
            }),
            name => format!("in_{name}({point}, {})", self.arguments),
        };
        format!("{}({test})", if self.outside { "!" } else { "" })
    }

    /// What [`Region::contacts`] visits: each `Contact`, with the conditions under which it counts.
    pub fn contacts(&self, point: &str, is_in_region: bool) -> Vec<(String, Vec<String>)> {
        let (point, from_inside) = (self.in_own_frame(point), is_in_region != self.outside);
        let face = |face| {
            (
                format!("{}_contact({point}, {}, {from_inside}, {face}u)", self.name, self.arguments),
                Vec::new(),
            )
        };
        let mut contacts: Vec<_> = (0..self.faces[usize::from(from_inside)]).map(face).collect();
        for (place, part) in self.parts.iter().enumerate() {
            for (contact, mut conditions) in part.contacts(&point, from_inside) {
                let foot = format!("foot_of({point}, {contact})");
                conditions.extend(self.parts.iter().enumerate().map(|(other, region)| {
                    match other == place {
                        true => format!("({} == {from_inside})", region.contains(&point)),
                        false => format!("({} == {})", region.contains(&foot), self.is_intersection),
                    }
                }));
                contacts.push((contact, conditions));
            }
        }
        if let Some(placement) = &self.placement {
            contacts
                .iter_mut()
                .for_each(|(contact, _)| *contact = format!("turned_with({placement}, {contact})"));
        }
        contacts
    }
}
