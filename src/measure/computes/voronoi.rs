//! `compute voronoi/atom`: the volume and the faces of each atom's cell, on all the host's cores.
//!
//! A cell is a large box, cut by the planes half way to the near neighbours. A corner that is still far out, as at a surface, then asks
//! for the site that is nearest to it, and is cut off if that is another.

use glam::DVec3;
use rayon::prelude::*;

use super::neighbours::{nearer_first, search};
use crate::error::Result;
use crate::expr::Expr;
use crate::measure::{Compute, Reach, Scope, Shape};
use crate::neighbor::SiteTree;
use crate::system::{Cell, Group};

pub(crate) struct Voronoi {
    pub group: Group,
    /// The atoms that have cells.
    pub counted: Group,
    /// The area that a face must pass to count.
    pub least_area: f64,
}

/// Convex, and around the origin. Each face has its corners in turn.
struct Polyhedron {
    faces: Vec<Vec<DVec3>>,
    /// A corner this near to a plane counts as on it.
    slack: f64,
}

/// A vector across a face, twice as long as its area.
fn across(face: &[DVec3]) -> DVec3 {
    face.windows(2).map(|edge| (edge[0] - face[0]).cross(edge[1] - face[0])).sum()
}

impl Polyhedron {
    /// A period each way from a point, as far as the box goes.
    fn around(point: DVec3, cell: &Cell, slack: f64) -> Self {
        let (edges, place, far) =
            (cell.edges(), cell.fractional(point), cell.lengths().element_sum() / cell.widths());
        let ends = [
            DVec3::select(cell.periodic(), -far, -place.max(DVec3::ZERO)),
            DVec3::select(cell.periodic(), far, (1.0 - place).max(DVec3::ZERO)),
        ];
        let face = |(axis, side): (usize, usize)| {
            let corner = |[first, second]: [usize; 2]| {
                let mut sides = [side, first, second];
                sides.rotate_right(axis);
                edges * DVec3::new(ends[sides[0]].x, ends[sides[1]].y, ends[sides[2]].z)
            };
            [[0, 0], [0, 1], [1, 1], [1, 0]].map(corner).to_vec()
        };
        Self { faces: (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]).map(face).collect(), slack }
    }

    fn corners(&self) -> impl Iterator<Item = DVec3> {
        self.faces.iter().flatten().copied()
    }

    /// Cuts off what is nearer to a site than to the origin, and says whether there was any.
    fn cut(&mut self, site: DVec3) -> bool {
        let (normal, distance, slack) = (site.normalize_or_zero(), 0.5 * site.length(), self.slack);
        let height = |corner: DVec3| {
            Some(corner.dot(normal) - distance).filter(|height| height.abs() > slack).unwrap_or(0.0)
        };
        if !self.corners().any(|corner| height(corner) > 0.0) {
            return false;
        }
        let mut rim = Vec::new();
        for face in self.faces.iter_mut().filter(|face| face.iter().any(|&corner| height(corner) >= 0.0)) {
            let mut kept = Vec::with_capacity(face.len() + 1);
            for (&from, &to) in face.iter().zip(face.iter().cycle().skip(1)) {
                let [here, there] = [from, to].map(height);
                let crossing = (here * there < 0.0).then(|| from + (to - from) * (here / (here - there)));
                kept.extend((here <= 0.0).then_some(from).into_iter().chain(crossing));
                rim.extend((here == 0.0).then_some(from).into_iter().chain(crossing));
            }
            *face = kept;
        }
        let (middle, (x, y)) = (rim.iter().sum::<DVec3>() / rim.len() as f64, normal.any_orthonormal_pair());
        let mut rim: Vec<_> = rim
            .into_iter()
            .map(|corner| ((corner - middle).dot(y).atan2((corner - middle).dot(x)), corner))
            .collect();
        rim.sort_by(|one, other| one.0.total_cmp(&other.0));
        rim.dedup_by(|one, other| one.1.distance_squared(other.1) < slack * slack);
        self.faces.push(rim.into_iter().map(|(_, corner)| corner).collect());
        self.faces.retain(|face| face.len() >= 3);
        true
    }
}

impl Compute for Voronoi {
    fn group(&self) -> Group {
        Group(self.group.0 | self.counted.0)
    }

    fn shape(&self) -> Shape {
        Shape::per_atom(2)
    }

    fn inputs(&self) -> Option<Vec<Expr>> {
        Some(Vec::new())
    }

    fn columns(&self, scope: &Scope<'_>) -> Result<Vec<Vec<f64>>> {
        let (system, search, radius) = search(scope, Reach::Own(1.25 * Reach::Nearest.radius(scope)?))?;
        let tree =
            SiteTree::new(&system.cell, system.members(self.counted).map(|atom| (atom.id, atom.position)));
        let row = |atom: usize| {
            if !(system.atoms[atom].is_in(self.group) && system.atoms[atom].is_in(self.counted)) {
                return (0.0, 0.0);
            }
            let (point, mut near) = (search.position(atom), Vec::new());
            search.around(atom, |other, delta| {
                near.extend(system.atoms[other].is_in(self.counted).then_some(delta))
            });
            near.sort_by(nearer_first);
            let mut cell = Polyhedron::around(point, &system.cell, 1e-9 * radius);
            for site in near {
                cell.cut(site);
            }
            let mut checked: Vec<DVec3> = Vec::new();
            loop {
                let is_checked =
                    |corner: &DVec3| checked.iter().any(|known| known.distance(*corner) < cell.slack);
                let Some(corner) =
                    cell.corners().find(|corner| 2.0 * corner.length() > radius && !is_checked(corner))
                else {
                    break;
                };
                let site = corner + tree.nearest(point + corner).1;
                if site.length() < 1e3 * cell.slack || !cell.cut(site) {
                    checked.push(corner);
                }
            }
            let least = self.least_area.max(cell.slack * radius * 1e-3);
            let faces = cell.faces.iter().filter(|face| 0.5 * across(face).length() > least).count();
            (cell.faces.iter().map(|face| face[0].dot(across(face)).abs() / 6.0).sum::<f64>(), faces as f64)
        };
        let (volumes, faces) = (0..system.atoms.len()).into_par_iter().with_min_len(16).map(row).unzip();
        Ok(vec![volumes, faces])
    }
}
