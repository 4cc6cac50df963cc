//! The simulation cell: a parallelepiped in LAMMPS's restricted triclinic form, and its boundaries.

use glam::{BVec3, DMat3, DVec3, IVec3};
use serde::{Deserialize, Serialize};

use super::AXES;
use crate::error::{Result, ensure};

/// The padding of a shrink-wrapped face, as a share of the cell's original length.
const SHRINK_PADDING: f64 = 1e-4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Face {
    #[default]
    Periodic,
    Fixed,
    /// Follows the outermost atom.
    Shrink,
    /// Follows the outermost atom, but never inside its original place.
    ShrinkOutward,
}

impl Face {
    pub const LETTERS: [(char, Self); 4] =
        [('p', Self::Periodic), ('f', Self::Fixed), ('s', Self::Shrink), ('m', Self::ShrinkOutward)];

    pub fn letter(self) -> char {
        Self::LETTERS[self as usize].0
    }

    pub fn follows_atoms(self) -> bool {
        matches!(self, Self::Shrink | Self::ShrinkOutward)
    }
}

/// The lower and upper face of each axis.
pub(crate) type Boundary = [[Face; 2]; 3];

/// The cell's edges are a = (lx, 0, 0), b = (xy, ly, 0) and c = (xz, yz, lz), from the corner `lo`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub lo: DVec3,
    pub hi: DVec3,
    /// xy, xz, yz.
    pub tilt: DVec3,
    /// Whether the cell may have tilts, even if they are zero now.
    pub triclinic: bool,
    pub boundary: Boundary,
    /// `lo` and `hi` as first given, which shrink-wrapping refers to.
    pub original: [DVec3; 2],
    /// Whether the simulation is in two dimensions. No atom then has images along z, and an area takes the place of the volume.
    #[serde(skip)]
    pub is_flat: bool,
}

/// For `#[serde(with)]`: a cell along with [`Cell::is_flat`].
pub(crate) mod with_dimension {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Cell;

    pub fn serialize<S: Serializer>(cell: &Cell, to: S) -> Result<S::Ok, S::Error> {
        (cell, cell.is_flat).serialize(to)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Cell, D::Error> {
        <(Cell, bool)>::deserialize(from).map(|(cell, is_flat)| Cell { is_flat, ..cell })
    }
}

/// The coordinates along a parallelepiped's edges of an offset from its corner.
pub(super) fn fractional(offset: DVec3, length: DVec3, tilt: DVec3) -> DVec3 {
    let z = offset.z / length.z;
    let y = (offset.y - tilt.z * z) / length.y;
    DVec3::new((offset.x - tilt.x * y - tilt.y * z) / length.x, y, z)
}

/// The turn that brings the first of three right-handed edges along x, and the second into the xy plane.
pub(crate) fn upright_turn(edges: DMat3) -> DMat3 {
    let (x, z) = (edges.x_axis.normalize(), edges.x_axis.cross(edges.y_axis).normalize());
    DMat3::from_cols(x, z.cross(x), z).transpose()
}

/// The lowest and highest corner of a parallelepiped's bounding box.
pub(crate) fn bounds(lo: DVec3, hi: DVec3, tilt: DVec3) -> [DVec3; 2] {
    let spread = |tilt: DVec3| DVec3::new(tilt.x + tilt.y, tilt.z, 0.0);
    [lo + spread(tilt.min(DVec3::ZERO)), hi + spread(tilt.max(DVec3::ZERO))]
}

impl Cell {
    /// A cell with the given bounds. Faces that follow the atoms start just outside them.
    pub fn new(lo: DVec3, hi: DVec3, tilt: Option<DVec3>, boundary: Boundary) -> Result<Self> {
        let mut cell = Self {
            lo,
            hi,
            tilt: tilt.unwrap_or_default(),
            triclinic: tilt.is_some(),
            boundary,
            original: [lo, hi],
            is_flat: false,
        };
        cell.check()?;
        let padding = cell.padding();
        for (axis, [lower, upper]) in boundary.into_iter().enumerate() {
            cell.lo[axis] -= if lower == Face::Shrink { padding[axis] } else { 0.0 };
            cell.hi[axis] += if upper == Face::Shrink { padding[axis] } else { 0.0 };
        }
        Ok(cell)
    }

    /// A triclinic cell with edges that [`upright_turn`] has turned.
    pub fn of_edges(
        lo: DVec3,
        DMat3 { x_axis: a, y_axis: b, z_axis: c }: DMat3,
        boundary: Boundary,
    ) -> Result<Self> {
        Self::new(lo, lo + DVec3::new(a.x, b.y, c.z), Some(DVec3::new(b.x, c.x, c.y)), boundary)
    }

    pub fn check(&self) -> Result<()> {
        for [lo, hi] in [[self.lo, self.hi], self.original] {
            for (axis, name) in AXES.iter().enumerate() {
                let (lo, hi) = (lo[axis], hi[axis]);
                ensure!(hi - lo > 1e-30, "the box has no length along {name}: it goes from {lo} to {hi}");
                ensure!(hi - lo < 1e15, "the box is infinite along {name}");
            }
        }
        ensure!(self.tilt.abs().cmplt(DVec3::splat(1e15)).all(), "a tilt of the box is infinite");
        Ok(())
    }

    /// Refuses a place so far away that wrapping it would lose its digits.
    pub fn check_reach(&self, id: u32, point: DVec3) -> Result<()> {
        let is_near = self.fractional(point).abs().cmplt(DVec3::splat(1e6)).all();
        ensure!(is_near, "atom {id} would lie a million boxes away");
        Ok(())
    }

    pub fn lengths(&self) -> DVec3 {
        self.hi - self.lo
    }

    pub fn volume(&self) -> f64 {
        if self.is_flat { self.lengths().with_z(1.0) } else { self.lengths() }.element_product()
    }

    pub fn dimension(&self) -> usize {
        3 - usize::from(self.is_flat)
    }

    /// 1 for each axis that atoms can move along.
    pub fn axes(&self) -> DVec3 {
        DVec3::new(1.0, 1.0, f64::from(!self.is_flat))
    }

    /// The same cell in two dimensions, if `is_flat`.
    pub fn flattened_if(self, is_flat: bool) -> Result<Self> {
        let is_fit = self.periodic().z
            && (self.lo.z..self.hi.z).contains(&0.0)
            && self.tilt.y == 0.0
            && self.tilt.z == 0.0;
        ensure!(
            !is_flat || is_fit,
            "in two dimensions, the box must be periodic along z, hold z = 0, and have no tilt xz or yz"
        );
        Ok(Self { is_flat, ..self })
    }

    /// The edges a, b and c as columns.
    pub fn edges(&self) -> DMat3 {
        let (length, tilt) = (self.lengths(), self.tilt);
        DMat3::from_cols_array(&[length.x, 0.0, 0.0, tilt.x, length.y, 0.0, tilt.y, tilt.z, length.z])
    }

    /// The distances between opposite faces.
    pub fn widths(&self) -> DVec3 {
        let inverse = self.edges().inverse();
        DVec3::from_array([0, 1, 2].map(|axis| inverse.row(axis).length_recip()))
    }

    pub fn periodic(&self) -> BVec3 {
        BVec3::from_array(self.boundary.map(|[lower, _]| lower == Face::Periodic))
            & BVec3::new(true, true, !self.is_flat)
    }

    pub fn follows_atoms(&self) -> bool {
        self.boundary.as_flattened().iter().any(|face| face.follows_atoms())
    }

    /// A point's coordinates along the edges: 0 at `lo`, 1 at the opposite faces.
    pub fn fractional(&self, point: DVec3) -> DVec3 {
        fractional(point - self.lo, self.lengths(), self.tilt)
    }

    pub fn point(&self, fractional: DVec3) -> DVec3 {
        self.edges() * fractional + self.lo
    }

    /// Moves a point into the cell along the periodic axes, counting the moves in `image`.
    pub fn wrap(&self, point: &mut DVec3, image: &mut IVec3) {
        let fractional = self.fractional(*point);
        if (fractional.cmpge(DVec3::ZERO) & fractional.cmplt(DVec3::ONE)).all() {
            return;
        }
        let shift = DVec3::select(self.periodic(), fractional.floor(), DVec3::ZERO);
        if shift != DVec3::ZERO {
            *point -= self.edges() * shift;
            *image = image.saturating_add(shift.as_ivec3());
        }
    }

    pub fn unwrapped(&self, point: DVec3, image: IVec3) -> DVec3 {
        point + self.edges() * image.as_dvec3()
    }

    /// The way between two points' nearest images, as far as rounding along each edge finds them.
    pub fn separation(&self, from: DVec3, to: DVec3) -> DVec3 {
        let periods = fractional(to - from, self.lengths(), self.tilt).round();
        to - from - self.edges() * DVec3::select(self.periodic(), periods, DVec3::ZERO)
    }

    /// The smallest distance between opposite periodic faces.
    pub fn least_period(&self) -> f64 {
        DVec3::select(self.periodic(), self.widths(), DVec3::INFINITY).min_element()
    }

    /// The lowest and highest corner of the bounding box.
    pub fn bounds(&self) -> [DVec3; 2] {
        bounds(self.lo, self.hi, self.tilt)
    }

    /// The values of `lo` or `hi` at which the faces would pass through these fractional coordinates.
    pub fn levels(&self, fractional: DVec3) -> DVec3 {
        self.lo + fractional * self.lengths()
    }

    /// How far outside the atoms the faces that follow them lie.
    pub fn padding(&self) -> DVec3 {
        (self.original[1] - self.original[0]) * SHRINK_PADDING
    }

    /// Moves the faces that follow the atoms, given the atoms' lowest and highest [`Self::levels`].
    pub fn shrink_wrap(&mut self, [lowest, highest]: [DVec3; 2]) {
        let [first_lo, first_hi] = self.original;
        let padding = self.padding();
        let (lo, hi) = (lowest - padding, highest + padding);
        for (axis, [lower, upper]) in self.boundary.into_iter().enumerate() {
            match lower {
                Face::Shrink => self.lo[axis] = lo[axis],
                Face::ShrinkOutward => self.lo[axis] = lo[axis].min(first_lo[axis]),
                Face::Periodic | Face::Fixed => {}
            }
            match upper {
                Face::Shrink => self.hi[axis] = hi[axis],
                Face::ShrinkOutward => self.hi[axis] = hi[axis].max(first_hi[axis]),
                Face::Periodic | Face::Fixed => {}
            }
        }
    }

    /// The part between two fractional coordinates along each edge, which may lie outside.
    pub fn sliced(&self, [start, end]: [DVec3; 2]) -> Self {
        let (shift, scale) = (self.edges() * start, end - start);
        let lo = self.lo + shift;
        let hi = DVec3::select(scale.cmpeq(DVec3::ONE), self.hi + shift, lo + self.lengths() * scale);
        Self { lo, hi, tilt: self.tilt * DVec3::new(scale.y, scale.z, scale.z), ..self.clone() }
    }

    /// The angles α, β and γ between the edges, in degrees.
    pub fn angles(&self) -> [f64; 3] {
        let DMat3 { x_axis: a, y_axis: b, z_axis: c } = self.edges();
        [(b, c), (a, c), (a, b)].map(|(u, v)| (u.dot(v) / (u.length() * v.length())).acos().to_degrees())
    }
}
