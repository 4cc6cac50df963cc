//! Lattices, as LAMMPS's `lattice` command defines them.

use glam::{DMat3, DVec3};

use super::Units;
use crate::error::{Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LatticeStyle {
    None,
    Sc,
    Bcc,
    Fcc,
    Hcp,
    Diamond,
    Custom,
    /// These three are for two dimensions.
    Square,
    CentredSquare,
    Hexagonal,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Lattice {
    /// The unit cell's edges, as columns, before scaling and turning.
    pub edges: DMat3,
    /// Sites, as fractions of the edges.
    pub basis: Vec<DVec3>,
    /// The lattice directions that lie along x, y and z.
    pub orient: [DVec3; 3],
    /// The shift of the lattice, in spacings.
    pub origin: DVec3,
    /// If the box is to follow its edges, the turn that has brought the first along x and the second into the xy plane.
    pub general: Option<DMat3>,
    scale: f64,
    /// The length of a lattice unit along each axis.
    spacing: DVec3,
}

impl Default for Lattice {
    fn default() -> Self {
        Self::new(LatticeStyle::None)
    }
}

impl Lattice {
    /// The style's unit cell, to be adjusted and then given its size by [`Self::scaled`].
    pub fn new(style: LatticeStyle) -> Self {
        const FCC: [[f64; 3]; 4] = [[0.0; 3], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]];
        let mut edges = DMat3::IDENTITY;
        let basis = match style {
            LatticeStyle::None | LatticeStyle::Custom => vec![],
            LatticeStyle::Sc | LatticeStyle::Square => vec![[0.0; 3]],
            LatticeStyle::CentredSquare => FCC[..2].to_vec(),
            LatticeStyle::Hexagonal => {
                edges.y_axis.y = 3f64.sqrt();
                FCC[..2].to_vec()
            }
            LatticeStyle::Bcc => vec![[0.0; 3], [0.5; 3]],
            LatticeStyle::Fcc => FCC.to_vec(),
            LatticeStyle::Hcp => {
                edges = DMat3::from_diagonal(DVec3::new(1.0, 3f64.sqrt(), (8.0f64 / 3.0).sqrt()));
                vec![[0.0; 3], [0.5, 0.5, 0.0], [0.5, 5.0 / 6.0, 0.5], [0.0, 1.0 / 3.0, 0.5]]
            }
            LatticeStyle::Diamond => {
                let first = [FCC[0], FCC[3], FCC[2], FCC[1]];
                [first, first.map(|site| site.map(|fraction| fraction + 0.25))].concat()
            }
        };
        let basis = basis.into_iter().map(DVec3::from_array).collect();
        Self {
            edges,
            basis,
            orient: DVec3::AXES,
            origin: DVec3::ZERO,
            general: None,
            scale: 1.0,
            spacing: DVec3::ONE,
        }
    }

    /// Sets the lattice constant, or in reduced units the density. The spacing defaults to the extent of
    /// the turned unit cell along each axis.
    pub fn scaled(
        mut self,
        units: Units,
        dimension: usize,
        size: f64,
        spacing: Option<DVec3>,
    ) -> Result<Self> {
        let [x, y, z] = self.orient;
        let volume = self.edges.determinant().abs();
        ensure!(volume > 0.0, "the lattice's vectors a1, a2 and a3 lie in one plane");
        ensure!(
            [[x, y], [y, z], [x, z]]
                .iter()
                .all(|[a, b]| (0..3).map(|i| a[i] as i128 * b[i] as i128).sum::<i128>() == 0),
            "the `orient` vectors are not orthogonal"
        );
        ensure!(x.cross(y).dot(z) > 0.0, "the `orient` vectors are not right-handed");
        let by_density = units == Units::Lj && !self.basis.is_empty();
        self.scale = if by_density {
            (self.basis.len() as f64 / volume / size).powf(1.0 / dimension as f64)
        } else {
            size
        };
        self.spacing = spacing.map(|spacing| spacing * self.scale).unwrap_or_else(|| {
            let [lowest, highest] =
                span(corners([DVec3::ZERO, DVec3::ONE]).map(|corner| self.turned(corner)));
            highest - lowest
        });
        Ok(self)
    }

    /// A box between multiples of the unit cell's edges, for a general lattice: its corner and its edges. As in LAMMPS, the box is
    /// turned about that corner, so the lattice is shifted to match.
    pub fn span_box(&mut self, [first, last]: [DVec3; 2]) -> Option<(DVec3, DMat3)> {
        let (turn, turned) = (self.general?, self.turned(first));
        self.origin += (turn.transpose() * turned - turned) / self.spacing;
        Some((turn.transpose() * turned, (self.edges * self.scale).mul_diagonal_scale(last - first)))
    }

    pub fn spacing(&self) -> DVec3 {
        self.spacing
    }

    fn rotation(&self) -> DMat3 {
        let [x, y, z] = self.orient.map(|direction| direction / direction.length());
        DMat3::from_cols(x, y, z).transpose()
    }

    fn turned(&self, fractional: DVec3) -> DVec3 {
        self.rotation() * (self.edges * fractional * self.scale)
    }

    /// A function from lattice to box coordinates. `velocity create` hashes the bits of its result, so the
    /// order of these operations is part of "same seed, same numbers".
    pub fn to_box(&self) -> impl Fn(DVec3) -> DVec3 {
        let (rotation, shift) = (self.rotation(), self.spacing * self.origin);
        move |fractional| rotation * (self.edges * fractional * self.scale) + shift
    }

    /// The lowest and highest unit cell that can have a site in a box.
    pub fn cells_covering(&self, bounds: [DVec3; 2]) -> [DVec3; 2] {
        let to_lattice = (self.rotation() * self.edges * self.scale).inverse();
        let [lowest, highest] =
            span(corners(bounds).map(|corner| to_lattice * (corner - self.spacing * self.origin)));
        [lowest.floor() - 1.0, highest.floor() + 1.0]
    }

    pub fn sites_per_volume(&self) -> f64 {
        self.basis.len() as f64 / (self.edges * self.scale).determinant().abs()
    }
}

fn corners(bounds: [DVec3; 2]) -> [DVec3; 8] {
    std::array::from_fn(|i| DVec3::new(bounds[i & 1].x, bounds[i >> 1 & 1].y, bounds[i >> 2].z))
}

fn span(points: [DVec3; 8]) -> [DVec3; 2] {
    points
        .into_iter()
        .fold([points[0]; 2], |[lowest, highest], point| [lowest.min(point), highest.max(point)])
}
