//! The vector that is minimised over: the atoms' positions in the starting cell, then the cell's strains.
//!
//! With `fix box/relax` the energy gains p (V − V₀) + ½ V₀ tr(F S Fᵀ − S), where p is the mean target pressure,
//! S the rest of the target, and F the deformation from the reference cell (Parrinello and Rahman, 1981).
//! Along a shrink-wrapped axis, the volumes have the thickness of the latest iteration.

use glam::{DMat3, DVec3, IVec3};

use super::{Norm, largest};
use crate::dynamics::fixes::BoxRelax;
use crate::error::Result;
use crate::measure::Sample;
use crate::system::{Cell, System, TILTS, contract, symmetric};

#[derive(Clone, Debug)]
pub(super) struct Point {
    pub place: Vec<f64>,
    pub gradient: Vec<f64>,
    pub energy: f64,
    /// The part of it that is work against the target pressure.
    pub cell_energy: f64,
    /// That work's part of the gradient by the strains.
    load: Vec<f64>,
    /// The cell's volume over what it would be had no face followed the atoms.
    thickness: f64,
}

pub(super) struct Coordinates {
    start: Cell,
    images: Vec<IVec3>,
    /// What a unit of each strain adds to the cell's edges.
    modes: Vec<DMat3>,
    /// A strain's coordinate is this length times it, which makes it about as stiff as an atom's.
    lever: f64,
    fixed_point: DVec3,
    reference: DMat3,
    /// In energy per volume.
    pressure: f64,
    deviator: DMat3,
    /// The [`Point::thickness`] that the target acts on. It stays during a line search, which needs one energy.
    thickness: f64,
    max_move: f64,
    max_strain: f64,
}

impl Coordinates {
    /// Also returns the system's own place.
    pub fn new(system: &System, relax: Option<BoxRelax>, max_move: f64) -> Result<(Self, Vec<f64>)> {
        let (cell, atoms) = (&system.cell, system.atoms.len().max(1) as f64);
        let (target, max_strain) = relax.map(|relax| (relax.target, relax.max_strain)).unwrap_or_default();
        target.check_cell(cell)?;
        let entry = |row: usize, column: usize, value: f64| {
            let mut matrix = DMat3::ZERO;
            matrix.col_mut(column)[row] = value;
            matrix
        };
        let stretch = |axis: usize| {
            let scaled = (0..3).filter(|&tilt| TILTS[tilt][1] == axis && target.scales()[tilt]);
            scaled.fold(entry(axis, axis, cell.lengths()[axis]), |mode, tilt| {
                mode + entry(TILTS[tilt][0], axis, cell.tilt[tilt])
            })
        };
        let (coupled, free): (Vec<_>, Vec<_>) =
            (0..3).filter(|&axis| target.controlled[axis]).partition(|&axis| target.coupled.test(axis));
        let shears = (0..3).filter(|&tilt| target.controlled[3 + tilt]).map(|tilt| TILTS[tilt]);
        let mut modes = Vec::from_iter(coupled.into_iter().map(stretch).reduce(|sum, mode| sum + mode));
        modes.extend(free.into_iter().map(stretch));
        modes.extend(shears.map(|[row, column]| entry(row, column, cell.lengths()[column])));

        let (pressure, deviator) = target.split(0.0);
        let place = system
            .atoms
            .iter()
            .flat_map(|atom| atom.position.to_array())
            .chain(modes.iter().map(|_| 0.0))
            .collect();
        let coordinates = Self {
            start: cell.clone(),
            images: system.atoms.iter().map(|atom| atom.image).collect(),
            modes,
            lever: 0.5 * atoms.sqrt() * (cell.volume() / atoms).cbrt(),
            fixed_point: target.fixed_point.unwrap_or(0.5 * (cell.lo + cell.hi)),
            reference: cell.edges(),
            pressure: pressure / system.units.to_pressure(),
            deviator: symmetric(deviator) / system.units.to_pressure(),
            thickness: 1.0,
            max_move,
            max_strain,
        };
        Ok((coordinates, place))
    }

    pub fn atoms(&self) -> usize {
        self.images.len()
    }

    /// A vector's part for the atoms, and its part for the cell.
    fn parts<'a>(&self, vector: &'a [f64]) -> (&'a [f64], &'a [f64]) {
        vector.split_at(3 * self.atoms())
    }

    /// What the place's strains add to the starting cell's edges.
    fn change(&self, place: &[f64]) -> DMat3 {
        self.modes
            .iter()
            .zip(self.parts(place).1)
            .fold(DMat3::ZERO, |sum, (mode, strain)| sum + *mode * (strain / self.lever))
    }

    /// Moves the system to a place.
    pub fn put(&self, place: &[f64], system: &mut System) {
        let (start, change) = (&self.start, self.change(place));
        let strain = DVec3::new(change.x_axis.x, change.y_axis.y, change.z_axis.z) / start.lengths();
        let [lo, hi] = [start.lo, start.hi].map(|corner| corner + (corner - self.fixed_point) * strain);
        system.cell = Cell {
            lo,
            hi,
            tilt: start.tilt + DVec3::new(change.y_axis.x, change.z_axis.x, change.z_axis.y),
            ..start.clone()
        };
        let displacement = change * start.edges().inverse();
        for ((atom, position), &image) in
            system.atoms.iter_mut().zip(place.chunks_exact(3).map(DVec3::from_slice)).zip(&self.images)
        {
            (atom.position, atom.image) =
                (position + (lo - start.lo) + displacement * (position - start.lo), image);
        }
        system.settle();
    }

    /// The point at a place, from the sample and the energy of the system there.
    pub fn point(&self, place: Vec<f64>, sample: &Sample, energy: f64) -> Point {
        let edges = self.start.edges() + self.change(&place);
        let pull_back = (edges * self.start.edges().inverse()).transpose();
        let atoms = sample.system.iter().flat_map(|system| &system.atoms);
        let mut gradient: Vec<_> = atoms.flat_map(|atom| (pull_back * -atom.force).to_array()).collect();

        let (strain, volume, first_volume) =
            (edges * self.reference.inverse(), edges.determinant(), self.reference.determinant());
        let load = strain * self.deviator * strain.transpose() * first_volume;
        let work = self.pressure * (volume - first_volume)
            + 0.5 * contract(load - self.deviator * first_volume, DMat3::IDENTITY);
        let by_strains = |stress: DMat3| -> Vec<_> {
            self.modes
                .iter()
                .map(|&mode| contract(mode, stress * edges.inverse().transpose()) / self.lever)
                .collect()
        };
        let load = by_strains((DMat3::IDENTITY * (self.pressure * volume) + load) * self.thickness);
        gradient.extend(
            load.iter().zip(by_strains(symmetric(sample.totals.virial))).map(|(load, own)| load - own),
        );
        let thickness = if sample.cell.follows_atoms() { sample.cell.volume() / volume } else { 1.0 };
        let cell_energy = work * self.thickness;
        Point { place, gradient, energy: energy + cell_energy, cell_energy, load, thickness }
    }

    /// Has the target act on the cell as thick as it is at a point, and brings that point up to date.
    pub fn follow_thickness(&mut self, point: &mut Point) {
        let growth = point.thickness / std::mem::replace(&mut self.thickness, point.thickness) - 1.0;
        point.energy += growth * point.cell_energy;
        point.cell_energy += growth * point.cell_energy;
        for (slope, load) in point.gradient[3 * self.atoms()..].iter_mut().zip(&mut point.load) {
            *slope += growth * *load;
            *load += growth * *load;
        }
    }

    /// Makes the cell at a place the reference, and says whether that changes the forces on it.
    pub fn renew_reference(&mut self, place: &[f64]) -> bool {
        let matters = self.deviator != DMat3::ZERO;
        if matters {
            self.reference = self.start.edges() + self.change(place);
        }
        matters
    }

    /// As in LAMMPS, the derivatives by the cell's strains count as forces.
    pub fn norm(&self, point: &Point, norm: Norm) -> f64 {
        let (atoms, cell) = self.parts(&point.gradient);
        let squares =
            atoms.chunks(if norm == Norm::Infinity { 1 } else { 3 }).map(|force| super::dot(force, force));
        let squares = squares.chain(cell.iter().map(|force| (force * self.lever).powi(2)));
        if norm == Norm::Two { squares.sum::<f64>() } else { squares.fold(0.0, f64::max) }.sqrt()
    }

    /// The furthest that one iteration may go along a direction.
    pub fn reach(&self, direction: &[f64]) -> f64 {
        let (atoms, cell) = self.parts(direction);
        let by_cell = if cell.is_empty() { f64::MAX } else { self.max_strain * self.lever / largest(cell) };
        (self.max_move / largest(atoms)).min(by_cell)
    }
}
