//! The vector that is minimised over: the atoms' positions in the starting cell, then the cell's strains.
//!
//! With `fix box/relax` the energy gains p (V − V₀) + ½ V₀ tr(F S Fᵀ − S), where p is the mean target pressure,
//! S the rest of the target, and F the deformation from the reference cell (Parrinello and Rahman, 1981).
//! Along a shrink-wrapped axis, the volumes have the thickness of the latest iteration.

use glam::{DMat3, DVec3, IVec3};
use rayon::prelude::*;

use super::steering::Parameters;
use super::{Norm, Whole, dot, largest};
use crate::dynamics::Upper;
use crate::dynamics::fixes::BoxRelax;
use crate::error::Result;
use crate::measure::Sample;
use crate::system::{ATOMS_A_THREAD, Atom, Cell, System, TILTS, Tensor, contract, symmetric};

#[derive(Clone, Debug)]
pub(super) struct Point {
    pub place: Vec<f64>,
    pub gradient: Vec<f64>,
    /// The gradient's product with itself.
    pub square: f64,
    /// The squares of the atoms' forces by each [`Norm`].
    norms: [f64; 3],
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
    pub reference: DMat3,
    /// The iterations after which the cell becomes the reference again, or 0 if that never changes anything.
    reset_every: u64,
    /// In energy per volume.
    pressure: f64,
    deviator: DMat3,
    /// The [`Point::thickness`] that the target acts on. It stays during a line search, which needs one energy.
    thickness: f64,
    max_move: f64,
    max_strain: f64,
}

/// The components of a vector for each atom, which is given with its index.
fn of_atoms(system: &System, vector: impl Fn(usize, &Atom) -> DVec3 + Sync) -> Vec<f64> {
    let atoms = system.atoms.par_iter().enumerate().with_min_len(ATOMS_A_THREAD);
    atoms.map(|(index, atom)| vector(index, atom).to_array()).collect::<Vec<_>>().into_flattened()
}

impl Coordinates {
    /// Also returns the system's own place.
    pub fn new(system: &System, relax: Option<BoxRelax>, max_move: f64) -> Result<(Self, Vec<f64>)> {
        let (cell, atoms) = (&system.cell, system.atoms.len().max(1) as f64);
        let (target, max_strain, reset_every) =
            relax.map(|relax| (relax.target, relax.max_strain, relax.reset_every)).unwrap_or_default();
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
        let mut place = of_atoms(system, |_, atom| atom.position);
        place.extend(modes.iter().map(|_| 0.0));
        let coordinates = Self {
            start: cell.clone(),
            images: system.atoms.iter().map(|atom| atom.image).collect(),
            modes,
            lever: 0.5 * atoms.sqrt() * (cell.volume() / atoms).cbrt(),
            fixed_point: target.fixed_point.unwrap_or(0.5 * (cell.lo + cell.hi)),
            reference: cell.edges(),
            reset_every: if deviator == [0.0; 6] { 0 } else { reset_every },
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

    /// Whether the cell has coordinates.
    pub fn has_cell(&self) -> bool {
        !self.modes.is_empty()
    }

    /// A vector's part for the atoms, and its part for the cell.
    fn parts<'a>(&self, vector: &'a [f64]) -> (&'a [f64], &'a [f64]) {
        vector.split_at(3 * self.atoms())
    }

    /// What the cell's coordinates add to the starting cell's edges.
    fn change(&self, strains: &[f64]) -> DMat3 {
        self.modes
            .iter()
            .zip(strains)
            .fold(DMat3::ZERO, |sum, (mode, strain)| sum + *mode * (strain / self.lever))
    }

    fn edges(&self, strains: &[f64]) -> DMat3 {
        self.start.edges() + self.change(strains)
    }

    /// The cell at some coordinates, before any face follows the atoms, and the displacement of a point by its offset from
    /// the starting cell's corner.
    fn cell(&self, strains: &[f64]) -> (Cell, DMat3) {
        let (start, change) = (&self.start, self.change(strains));
        let strain = DVec3::new(change.x_axis.x, change.y_axis.y, change.z_axis.z) / start.lengths();
        let [lo, hi] = [start.lo, start.hi].map(|corner| corner + (corner - self.fixed_point) * strain);
        let tilt = start.tilt + DVec3::new(change.y_axis.x, change.z_axis.x, change.z_axis.y);
        (Cell { lo, hi, tilt, ..start.clone() }, change * start.edges().inverse())
    }

    /// Moves the system to a place.
    pub fn put(&self, place: &[f64], system: &mut System) {
        let ((positions, strains), corner) = (self.parts(place), self.start.lo);
        let (cell, displacement) = self.cell(strains);
        let atoms = system.atoms.par_iter_mut().zip(positions.par_chunks(3)).zip(&self.images);
        atoms.with_min_len(ATOMS_A_THREAD).for_each(|((atom, position), &image)| {
            let position = DVec3::from_slice(position);
            (atom.position, atom.image) =
                (position + (cell.lo - corner) + displacement * (position - corner), image);
        });
        system.cell = cell;
        system.settle();
    }

    fn strains_after(&self, place: &[f64], moves: Tensor) -> Vec<f64> {
        self.parts(place).1.iter().zip(moves).map(|(strain, moved)| strain + moved).collect()
    }

    /// The inverse of [`Self::put`], for a system whose cell's coordinates have moved so far from those of a place.
    pub fn place_of(&self, system: &System, earlier: &[f64], moves: Tensor) -> Vec<f64> {
        let strains = self.strains_after(earlier, moves);
        let (cell, displacement) = self.cell(&strains);
        let (back, edges) = ((DMat3::IDENTITY + displacement).inverse(), system.cell.edges());
        let mut place = of_atoms(system, |index, atom| {
            let position = atom.position + edges * atom.image.wrapping_sub(self.images[index]).as_dvec3();
            self.start.lo + back * (position - cell.lo)
        });
        place.extend(strains);
        place
    }

    /// The work against the target pressure, and the stress times the volume that goes with it.
    fn work(&self, edges: DMat3, reference: DMat3) -> (f64, DMat3) {
        let (strain, volume, first_volume) =
            (edges * reference.inverse(), edges.determinant(), reference.determinant());
        let load = strain * self.deviator * strain.transpose() * first_volume;
        let work = self.pressure * (volume - first_volume)
            + 0.5 * contract(load - self.deviator * first_volume, DMat3::IDENTITY);
        (work * self.thickness, (DMat3::IDENTITY * (self.pressure * volume) + load) * self.thickness)
    }

    /// That work, once the cell's coordinates have moved from those of a place, and the GPU has this reference.
    pub fn work_after(&self, place: &[f64], moves: Tensor, reference: DMat3) -> f64 {
        let is_renewed = self.reset_every != 0 && reference.determinant() > 0.0;
        self.work(
            self.edges(&self.strains_after(place, moves)),
            if is_renewed { reference } else { self.reference },
        )
        .0
    }

    /// The point at a place, from the system there with its forces, and its sample and energy.
    pub fn point(&self, place: Vec<f64>, system: &System, sample: &Sample, energy: f64) -> Point {
        let edges = self.edges(self.parts(&place).1);
        let pull_back = (edges * self.start.edges().inverse()).transpose();
        let mut gradient = of_atoms(system, |_, atom| pull_back * -atom.force);
        let by_strains = |stress: DMat3| -> Vec<_> {
            self.modes
                .iter()
                .map(|&mode| contract(mode, stress * edges.inverse().transpose()) / self.lever)
                .collect()
        };
        let (cell_energy, load) = self.work(edges, self.reference);
        let load = by_strains(load);
        gradient.extend(
            load.iter().zip(by_strains(symmetric(sample.totals.virial))).map(|(load, own)| load - own),
        );
        let thickness =
            if sample.cell.follows_atoms() { sample.cell.volume() / edges.determinant() } else { 1.0 };
        let forces =
            system.atoms.par_iter().with_min_len(ATOMS_A_THREAD).map(|atom| atom.force.length_squared());
        let norms = [
            sample.totals.force_norm.powi(2),
            forces.reduce(|| 0.0, f64::max),
            sample.totals.force_max.powi(2),
        ];
        let square = dot(&gradient, &gradient);
        Point { place, gradient, square, norms, energy: energy + cell_energy, cell_energy, load, thickness }
    }

    /// Fills in what the GPU needs to relax the cell from a point, with its forces amplified, after some iterations.
    pub fn describe_cell(
        &self,
        point: &Point,
        amplification: f64,
        iterations: u64,
        parameters: &mut Parameters,
    ) {
        let (strains, slopes) = (self.parts(&point.place).1, self.parts(&point.gradient).1);
        parameters.edges = Upper::of_matrix(self.edges(strains));
        for (mode, &own) in parameters.modes.iter_mut().zip(&self.modes) {
            *mode = Upper::of_matrix(own / self.lever);
        }
        let forces = std::array::from_fn(|mode| slopes.get(mode).map_or(0.0, |slope| -amplification * slope));
        parameters.first_cell_force = Upper::new(forces);
        parameters.deviator = Upper::of_matrix(self.deviator * self.thickness);
        parameters.pressure = (self.pressure * self.thickness) as f32;
        (parameters.fixed_point, parameters.lever) = (self.fixed_point.as_vec3(), self.lever as f32);
        // A larger strain would be taken for a blow-up.
        parameters.max_cell_move =
            if self.has_cell() { (self.max_strain.min(0.02) * self.lever) as f32 } else { 1.0 };
        if amplification == 1.0 && self.reset_every <= i32::MAX as u64 {
            parameters.reset_every = self.reset_every as u32;
            parameters.since_reset = iterations.checked_rem(self.reset_every).unwrap_or(0) as u32;
        }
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

    /// Makes the cell at a place the reference, if that was due in some iterations, and says whether it has.
    pub fn renew_reference(&mut self, place: &[f64], [from, to]: [u64; 2]) -> bool {
        let is_due = from.checked_div(self.reset_every) != to.checked_div(self.reset_every);
        if is_due {
            self.reference = self.edges(self.parts(place).1);
        }
        is_due
    }

    /// As in LAMMPS, the derivatives by the cell's strains count as forces.
    pub fn norm(&self, point: &Point, norm: Norm) -> f64 {
        let of_cell = self.parts(&point.gradient).1.iter().map(|force| (force * self.lever).powi(2));
        let squares = of_cell.chain([point.norms[norm as usize]]);
        if norm == Norm::Two { squares.sum::<f64>() } else { squares.fold(0.0, f64::max) }.sqrt()
    }

    /// The furthest that one iteration may go along a direction.
    pub fn reach(&self, direction: &[f64]) -> f64 {
        let (atoms, cell) = self.parts(direction);
        let by_cell = if cell.is_empty() { f64::MAX } else { self.max_strain * self.lever / largest(cell) };
        (self.max_move / largest(atoms)).min(by_cell)
    }
}

impl Whole for Coordinates {
    async fn sums(&self, own: [f64; 2]) -> Result<[f64; 2]> {
        Ok(own)
    }

    async fn reach(&self, velocity: &[f64]) -> Result<f64> {
        Ok(self.reach(velocity))
    }
}
