//! Choosing Ewald's g and the meshes for the accuracy that a script asks for. `potential/long_range/` has the method.
//!
//! The estimates are of the root mean square error of a force, among charges at random places: Kolafa and Perram's for the cutoff (Mol.
//! Simul. 9, 351, 1992), and Hockney and Eastwood's for the mesh. Each gets half of the accuracy.
//!
//! A choice is part of the system's state. It is kept until the cell or the charges have changed too much, so neither the ends of runs nor
//! restarts change a bit, and nearby structures' energies have the same errors.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{BVec3, DMat3, DVec3};
use serde::{Deserialize, Serialize};

use super::{AXES, Cell, Face, System, Units};
use crate::error::{Result, ensure, error};
use crate::ops::fft::next_length;

/// The points along each axis that a charge is spread over: on the GPU, as in `wgsl/potential/long_range/stencil.wgsl`, and on the host.
pub(crate) const ORDERS: [usize; 2] = [8, 12];

/// The strength of a wave's aliases in a B-spline's spectrum, squared, as a share of its own. `phase` is half of what the wave
/// advances by from point to point, and is under π/2.
pub(crate) fn aliasing(phase: f64, order: usize) -> f64 {
    [-2.0, -1.0, 1.0, 2.0].map(|alias| (phase / (phase + alias * PI)).powi(2 * order as i32)).iter().sum()
}

/// The most points of a mesh, along an axis and in all.
const LONGEST_MESH: usize = 1 << 15;
const LARGEST_MESH: usize = 1 << 28;
/// Past this many, the host's mesh is made only as fine as the accuracy needs.
const LARGE_HOST_MESH: usize = 1 << 26;

/// The accuracy of the host's mesh, in units of the force between unit charges a unit of length apart.
const HOST_ACCURACY: f64 = 1e-9;
/// What single precision adds to a force's error, as a share of the force between typical charges at their mean distance.
const ROUNDING: f64 = 6e-7;

/// The atoms in a unit of volume of a dense solid, in Å and in reduced units. Errors go by the density around a charge, which in a box with
/// vacuum may be this at any time.
const CONDENSED: [f64; 2] = [0.1, 1.0];

/// How much the cell's edges may shrink and grow before the GPU asks for another choice. The host allows a little more, so that in a
/// run it is always the GPU that does.
const EDGE_RANGE: [f64; 2] = [0.8, 1.05];
const HOST_SLACK: f64 = 1.01;

/// What `kspace_style` and `kspace_modify` ask for, with the pair style's cutoff.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Solver {
    /// As a force.
    pub accuracy: f64,
    /// Coulomb's constant.
    pub constant: f64,
    pub cutoff: f64,
    /// Ewald's g, if it is given.
    pub damping: Option<f64>,
    /// For a slab, how many times taller a box the sum is taken in.
    pub slab: Option<f64>,
}

/// All that a choice is made from. Checkpoints have this.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Occasion {
    solver: Solver,
    /// The lengths of the cell's three edges.
    edges: DVec3,
    atoms: f64,
    /// The mean square of the charges, and the largest magnitude. They are 1 if there are none.
    mean_square: f64,
    strongest: f64,
    /// Of the atoms around a typical one.
    density: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Splitting {
    pub occasion: Occasion,
    pub solver: Solver,
    /// Ewald's g.
    pub damping: f64,
    /// The GPU's mesh, and the host's.
    pub meshes: [[usize; 3]; 2],
    /// What the GPU multiplies charges by, to spread them as integers.
    pub charge_scale: f64,
    /// The errors of a force that are expected from the cutoff, from the GPU's mesh and from single precision.
    pub errors: [f64; 3],
}

fn edge_lengths(cell: &Cell) -> DVec3 {
    DVec3::from([0, 1, 2].map(|edge| cell.edges().col(edge).length()))
}

/// The mean square of the charges, and the largest magnitude.
fn charges(system: &System) -> [f64; 2] {
    let add = |[sum, most]: [f64; 2], charge: f64| [sum + charge * charge, most.max(charge.abs())];
    let [sum, most] = system.atoms.iter().map(|atom| atom.charge).fold([0.0; 2], add);
    if sum > 0.0 { [sum / system.atoms.len() as f64, most] } else { [1.0; 2] }
}

fn too_large() -> crate::error::Error {
    error!("the mesh for the long-range forces would have more than {LARGEST_MESH} points, or {LONGEST_MESH} along an axis")
        .help("lengthen the Coulomb cutoff, ask for less accuracy, or leave less empty space in the box")
}

impl Solver {
    /// The edges of the box that the sum is taken in.
    pub fn period(&self, cell: &Cell) -> DMat3 {
        cell.edges() * DMat3::from_diagonal(self.stretch())
    }

    fn stretch(&self) -> DVec3 {
        DVec3::ONE.with_z(self.slab.unwrap_or(1.0))
    }

    fn check(&self, cell: &Cell) -> Result<()> {
        ensure!(!cell.is_flat, "`kspace_style` is for three dimensions");
        if self.slab.is_some() {
            let fits =
                cell.periodic() == BVec3::new(true, true, false) && cell.boundary[2] == [Face::Fixed; 2];
            ensure!(fits, "`kspace_modify slab` needs `boundary p p f`");
        } else if let Some(axis) = (0..3).find(|&axis| !cell.periodic().test(axis)) {
            return Err(error!(
                "`kspace_style` needs a periodic box, and its boundary along {} is not",
                AXES[axis]
            )
            .help("for a slab, use `boundary p p f` and `kspace_modify slab 3.0`"));
        }
        Ok(())
    }

    /// Gives a system a splitting for this solver, unless the one that it has still serves.
    pub fn split(self, system: &mut System) -> Result<()> {
        self.check(&system.cell)?;
        let ([mean_square, strongest], atoms) = (charges(system), system.atoms.len().max(1) as f64);
        let condensed = CONDENSED[usize::from(system.units == Units::Lj)];
        let density = (atoms / system.cell.volume()).max(condensed);
        let now = Occasion {
            solver: self,
            edges: edge_lengths(&system.cell),
            atoms,
            mean_square,
            strongest,
            density,
        };
        if !system.splitting.is_some_and(|kept| kept.occasion.serves(&now)) {
            system.splitting = Some(Splitting::new(now)?);
        }
        Ok(())
    }
}

impl Occasion {
    fn serves(&self, now: &Self) -> bool {
        let is_within = |ratio: f64, [low, high]: [f64; 2]| (low..=high).contains(&ratio);
        let edges = [EDGE_RANGE[0] / HOST_SLACK, EDGE_RANGE[1] * HOST_SLACK];
        self.solver == now.solver
            && (now.edges / self.edges).to_array().iter().all(|&ratio| is_within(ratio, edges))
            && [now.atoms / self.atoms, now.mean_square / self.mean_square, now.strongest / self.strongest]
                .iter()
                .all(|&ratio| is_within(ratio, [0.7, 1.15]))
    }
}

/// Hockney and Eastwood's Q, for the aliases along one axis of a mesh with this spacing, where g is 1.
fn mesh_variance(spacing: f64, order: usize) -> f64 {
    const STEP: f64 = 0.1;
    let term = |wave: f64| {
        let (phase, exponent) = (0.5 * wave * spacing, 0.5 * wave * wave);
        let excess = aliasing(phase.min(FRAC_PI_2), order);
        let lost = if phase < FRAC_PI_2 { excess * (2.0 + excess) / (1.0 + excess).powi(2) } else { 1.0 };
        // The integral across the axis is an exponential integral, which this is just over.
        lost * (-exponent).exp() * exponent.recip().ln_1p()
    };
    4.0 * STEP * (1..130).map(|step| term(STEP * f64::from(step))).sum::<f64>()
}

impl Splitting {
    pub fn new(occasion: Occasion) -> Result<Self> {
        let Occasion { solver, edges, atoms, mean_square, strongest, density } = occasion;
        let Solver { accuracy, constant, cutoff, .. } = solver;
        let (strength, edges) = (constant * mean_square * density.sqrt(), edges * solver.stretch());
        let undamped = 2.0 * strength / cutoff.sqrt();
        let damping = solver.damping.unwrap_or((undamped / (0.5 * accuracy)).ln().max(4.0).sqrt() / cutoff);
        let rounding = ROUNDING * constant * mean_square * density.cbrt().powi(2);
        let are_sound = [strength, damping, strongest, atoms, accuracy, cutoff, edges.min_element()]
            .iter()
            .all(|number| number.is_normal() && *number > 0.0);
        ensure!(are_sound, "the charges are too large or too small for the long-range solver");

        let variance =
            |spacing: f64, order| strength * strength * damping * mesh_variance(spacing * damping, order);
        let mesh = |error: f64, order: usize, most: usize| {
            let mut spacings = (0..250).map(|step| 0.98f64.powi(step) / damping);
            let spacing = spacings.find(|&spacing| 3.0 * variance(spacing, order) <= error * error)?;
            // One more makes up for the wave that is left out.
            let least = (edges / spacing).ceil().to_array().map(|points| (points + 1.0).min(1e6) as usize);
            let sizes = least.map(|least| next_length(least.max(order)));
            let fits = sizes.iter().all(|&size| size <= LONGEST_MESH)
                && sizes.iter().map(|&size| size as u64).product::<u64>() <= most as u64;
            fits.then_some(sizes)
        };
        let on_gpu = mesh(0.5 * accuracy.max(rounding), ORDERS[0], LARGEST_MESH).ok_or_else(too_large)?;
        let on_host = mesh(
            (HOST_ACCURACY * constant).min(0.1 * accuracy).max(1e-7 * rounding),
            ORDERS[1],
            LARGE_HOST_MESH,
        )
        .or_else(|| mesh(0.1 * accuracy, ORDERS[1], LARGEST_MESH))
        .ok_or_else(too_large)?;
        let spacings = edges / DVec3::from(on_gpu.map(|size| size as f64));
        // A point gets at most a ninth of one charge, and there is room for eight times the usual number of atoms around it.
        let room = strongest * (4.0 + (8.0 * spacings.element_product() * density).min(atoms / 9.0));
        let of_mesh =
            spacings.to_array().iter().map(|&spacing| variance(spacing, ORDERS[0])).sum::<f64>().sqrt();
        Ok(Self {
            occasion,
            solver,
            damping,
            meshes: [on_gpu, on_host],
            charge_scale: (30.0 - room.log2().ceil()).exp2(),
            errors: [undamped * (-(damping * cutoff).powi(2)).exp(), of_mesh, rounding],
        })
    }

    /// The shortest and the longest that the cell's edges may get in a run.
    pub fn edge_range(&self) -> [DVec3; 2] {
        EDGE_RANGE.map(|ratio| ratio * self.occasion.edges)
    }

    /// The error that is expected of a force on the GPU.
    pub fn error(&self) -> f64 {
        DVec3::from(self.errors).length()
    }
}
