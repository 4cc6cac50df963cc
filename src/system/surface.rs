//! How far a point is from the faces of a region, for walls and indenters. `wgsl/measure/surface.wgsl` does the same on the GPU.

use glam::{DVec2, DVec3};

use super::region::{across, prism_edges};
use super::{Region, Shape};

/// The nearest point of one face.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contact {
    /// It is negative for a point that has passed through a plane, a sphere or the side of a cylinder.
    pub distance: f64,
    /// The unit vector from the face into the region.
    pub normal: DVec3,
}

impl Contact {
    fn along(way: DVec3) -> Self {
        Self { distance: way.length(), normal: way.normalize_or_zero() }
    }

    /// The same from the other side of the face, if `reversed`.
    fn reversed_if(self, reversed: bool) -> Self {
        if reversed { Self { distance: -self.distance, normal: -self.normal } } else { self }
    }
}

impl<T> Shape<T> {
    /// The faces that a point feels, each by itself. From outside it feels only the nearest point of all.
    pub fn faces(&self, from_inside: bool) -> usize {
        match self {
            Self::Union(_) | Self::Intersection(_) => 0,
            Self::Block { .. } | Self::Prism { .. } if from_inside => 6,
            Self::Cylinder { .. } | Self::Cone { .. } if from_inside => 3,
            _ => 1,
        }
    }
}

fn from_segment(point: DVec2, [start, end]: [DVec2; 2]) -> DVec2 {
    let share = (point - start).dot(end - start) / (end - start).length_squared().max(f64::MIN_POSITIVE);
    point - start.lerp(end, share.clamp(0.0, 1.0))
}

/// The lower or the upper of two faces across an axis, from between them.
fn end_face(place: f64, [lo, hi]: [f64; 2], normal: DVec3, is_upper: bool) -> Contact {
    Contact { distance: place - if is_upper { hi } else { lo }, normal }.reversed_if(is_upper)
}

/// The point of an ellipsoid about the origin that is nearest to another is radii² point / (radii² + t), for the t that puts it on
/// the surface (Eberly, Distance from a Point to an Ellipse, an Ellipsoid, or a Hyperellipsoid).
fn nearest_on_ellipsoid(point: DVec3, radii: DVec3) -> DVec3 {
    let (weighted, shortest) = (radii * point.abs().max(1e-9 * radii).copysign(point), radii.min_position());
    let excess = radii * radii - radii[shortest].powi(2);
    let (mut low, mut high) = (weighted[shortest].abs(), weighted.length());
    for _ in 0..60 {
        let middle = (low * high).sqrt();
        *(if (weighted / (excess + middle)).length_squared() > 1.0 { &mut low } else { &mut high }) = middle;
    }
    radii * weighted / (excess + high)
}

impl Shape {
    /// The faces of a cylinder or a cone are its side, its lower end and its upper end.
    fn contact(&self, point: DVec3, from_inside: bool, face: usize) -> Contact {
        match self {
            Self::Block { lo, hi } if from_inside => {
                end_face(point[face / 2], [lo[face / 2], hi[face / 2]], DVec3::AXES[face / 2], face % 2 == 1)
            }
            Self::Block { lo, hi } => Contact::along(point - point.clamp((*lo).into(), (*hi).into())),
            Self::Prism { lo, hi, tilt } => {
                let (edges, mut way) = (prism_edges(lo, hi, *tilt), point - DVec3::from(*lo));
                if from_inside {
                    let (normal, per_width) = edges.inverse().row(face / 2).normalize_and_length();
                    return end_face(way.dot(normal), [0.0, per_width.recip()], normal, face % 2 == 1);
                }
                // The nearest point slides along each edge in turn.
                let mut fractional = DVec3::ZERO;
                for axis in (0..3).cycle().take(300) {
                    let edge = edges.col(axis);
                    let next = (fractional[axis] + way.dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
                    way -= (next - fractional[axis]) * edge;
                    fractional[axis] = next;
                }
                Contact::along(way)
            }
            Self::Sphere { centre, radius } => {
                let from_centre = Contact::along(point - DVec3::from(*centre));
                Contact { distance: from_centre.distance - radius, ..from_centre }.reversed_if(from_inside)
            }
            Self::Ellipsoid { centre, radii } => {
                let (offset, radii) = (point - DVec3::from(*centre), DVec3::from(*radii));
                let nearest = nearest_on_ellipsoid(offset, radii);
                let normal = (nearest / (radii * radii)).normalize();
                Contact { distance: (offset - nearest).dot(normal), normal }.reversed_if(from_inside)
            }
            Self::Cylinder { axis, ends, .. } | Self::Cone { axis, ends, .. } if face > 0 => {
                end_face(point[*axis], *ends, DVec3::AXES[*axis], face == 2)
            }
            Self::Cylinder { axis, centre, radius, ends: [lo, hi] } => {
                let Contact { distance, normal } = Contact::along(across(point, centre, *axis));
                let beyond = point[*axis] - point[*axis].clamp(*lo, *hi);
                if from_inside || beyond == 0.0 {
                    return Contact { distance: distance - radius, normal }.reversed_if(from_inside);
                }
                Contact::along((distance - radius).max(0.0) * normal + beyond * DVec3::AXES[*axis])
            }
            Self::Cone { axis, centre, radii, ends } => {
                let Contact { distance, normal } = Contact::along(across(point, centre, *axis));
                let [lower, upper] = [0, 1].map(|end| DVec2::new(radii[end], ends[end]));
                let outline = [[lower, upper], [lower.with_x(0.0), lower], [upper.with_x(0.0), upper]];
                let ways = outline.map(|segment| from_segment(DVec2::new(distance, point[*axis]), segment));
                let nearer =
                    |one: DVec2, other: DVec2| if other.length() < one.length() { other } else { one };
                let way = if from_inside { ways[0] } else { nearer(nearer(ways[0], ways[1]), ways[2]) };
                Contact {
                    distance: way.length(),
                    normal: (way.x * normal + way.y * DVec3::AXES[*axis]) / way.length().max(1e-30),
                }
            }
            Self::Plane { point: origin, normal } => {
                Contact { distance: (point - DVec3::from(*origin)).dot(*normal), normal: *normal }
                    .reversed_if(!from_inside)
            }
            Self::Union(_) | Self::Intersection(_) => Contact { distance: Region::FAR, normal: DVec3::ZERO },
        }
    }
}

impl Region {
    /// Calls `visit` for each face that a point on one side of the region feels. A part's face counts only if its nearest point is
    /// on the surface of the whole.
    pub fn contacts(&self, point: DVec3, is_in_region: bool, visit: &mut dyn FnMut(Contact)) {
        let (point, from_inside) = (self.in_own_frame(point), is_in_region != self.outside);
        let rotation = self.placement.as_ref().map(|placement| placement.rotation()).unwrap_or_default();
        let mut visit = |contact: Contact| visit(Contact { normal: rotation * contact.normal, ..contact });
        (0..self.shape.faces(from_inside))
            .for_each(|face| visit(self.shape.contact(point, from_inside, face)));
        let (parts, is_intersection) = (self.parts(), matches!(self.shape, Shape::Intersection(_)));
        for (place, part) in parts.iter().enumerate().filter(|(_, part)| part.contains(point) == from_inside)
        {
            part.contacts(point, from_inside, &mut |contact| {
                let foot = point - contact.distance * contact.normal;
                if (0..parts.len())
                    .all(|other| other == place || parts[other].contains(foot) == is_intersection)
                {
                    visit(contact);
                }
            });
        }
    }
}
