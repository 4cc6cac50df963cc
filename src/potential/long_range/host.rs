//! The long-range sum in `f64`, on all cores. Its mesh is fine enough for it to count as converged, and its forces are the exact gradient
//! of its energy, which a minimiser needs. Nothing depends on the number of threads.

use std::f64::consts::{PI, TAU};

use glam::{DMat3, DVec2, DVec3};
use rayon::prelude::*;

use super::influences;
use crate::error::{Result, error};
use crate::ops::fft::Direction;
use crate::ops::fft::host::transform;
use crate::potential::host::pairwise_sum;
use crate::potential::terms::{Share, TermEnergy};
use crate::system::{Atom, ORDERS, Splitting, System, Tensor, outer};

const ORDER: usize = ORDERS[1];

/// The charges' waves, for a system as it is.
pub(in crate::potential) struct Spectrum<'a> {
    system: &'a System,
    splitting: Splitting,
    sizes: [usize; 3],
    /// From lengths to fractions of the period.
    inverse: DMat3,
    influences: [Vec<[f64; 2]>; 3],
    amplitudes: Vec<DVec2>,
}

/// The points that a charge is spread over along each axis: the first, each one's weight, and that weight's slope.
struct Stencil {
    first: [usize; 3],
    weights: [DVec3; ORDER],
    slopes: [DVec3; ORDER],
}

impl<'a> Spectrum<'a> {
    pub fn new(system: &'a System) -> Result<Self> {
        let splitting =
            system.splitting.ok_or_else(|| error!("the long-range solver has not been set up"))?;
        let (sizes, inverse) = (splitting.meshes[1], splitting.solver.period(&system.cell).inverse());
        let influences = sizes.map(|size| influences(size, ORDER));
        let mut spectrum = Self { system, splitting, sizes, inverse, influences, amplitudes: Vec::new() };
        spectrum.amplitudes = spectrum.spread();
        transform(&mut spectrum.amplitudes, sizes, Direction::Forward);
        Ok(spectrum)
    }

    fn scale(&self) -> DVec3 {
        DVec3::from(self.sizes.map(|size| size as f64))
    }

    /// The first point of an atom's stencil, and how far beyond a point the atom is.
    fn place(&self, atom: &Atom) -> ([usize; 3], DVec3) {
        let place = (self.inverse * (atom.position - self.system.cell.lo)).fract_gl() * self.scale();
        ([0, 1, 2].map(|axis| place[axis] as usize % self.sizes[axis]), place.fract_gl())
    }

    fn stencil(&self, atom: &Atom) -> Stencil {
        let ((first, rest), mut weights, mut slopes) =
            (self.place(atom), [DVec3::ZERO; ORDER], [DVec3::ZERO; ORDER]);
        weights[0] = DVec3::ONE;
        for degree in 1..ORDER {
            for point in (0..=degree).rev() {
                let (before, own) =
                    (point.checked_sub(1).map_or(DVec3::ZERO, |before| weights[before]), weights[point]);
                slopes[point] = before - own;
                weights[point] = ((rest + (degree - point) as f64) * before
                    + ((point + 1) as f64 - rest) * own)
                    * (degree as f64).recip();
            }
        }
        Stencil { first, weights, slopes }
    }

    /// The places of a stencil's points along an axis.
    fn points(&self, stencil: &Stencil, axis: usize) -> [usize; ORDER] {
        let size = self.sizes[axis];
        std::array::from_fn(|point| stencil.first[axis] + point)
            .map(|place| if place < size { place } else { place - size })
    }

    /// A thread takes some layers of the mesh, and all the atoms that reach into them.
    fn spread(&self) -> Vec<DVec2> {
        let ([along, across, height], atoms) = (self.sizes, &self.system.atoms);
        let lowest: Vec<_> =
            atoms.par_iter().with_min_len(4096).map(|atom| self.place(atom).0[2] as u16).collect();
        let mut mesh = vec![DVec2::ZERO; along * across * height];
        mesh.par_chunks_mut(ORDER * along * across).enumerate().for_each(|(piece, layers)| {
            let own = piece * ORDER..(piece * ORDER + ORDER).min(height);
            let reaches: Vec<_> = (0..height)
                .map(|first| (first..first + ORDER).any(|z| own.contains(&(z % height))))
                .collect();
            for (atom, _) in atoms
                .iter()
                .zip(&lowest)
                .filter(|&(atom, &first)| reaches[usize::from(first)] && atom.charge != 0.0)
            {
                let stencil = self.stencil(atom);
                let [xs, ys, zs] = [0, 1, 2].map(|axis| self.points(&stencil, axis));
                for (z, of_z) in zs.iter().zip(&stencil.weights).filter(|(z, _)| own.contains(z)) {
                    for (y, of_y) in ys.iter().zip(&stencil.weights) {
                        let (row, share) = (
                            &mut layers[((z - own.start) * across + y) * along..][..along],
                            atom.charge * of_z.z * of_y.y,
                        );
                        xs.iter().zip(&stencil.weights).for_each(|(&x, of_x)| row[x].x += share * of_x.x);
                    }
                }
            }
        });
        mesh
    }

    /// For each wave in a row of the mesh: its amplitude, the potential that a unit of that makes, and the virial that goes with a unit
    /// of its energy.
    fn row(&self, row: usize) -> impl Iterator<Item = (DVec2, f64, Tensor)> {
        let (reciprocal, spread) = (TAU * self.inverse.transpose(), (2.0 * self.splitting.damping).powi(-2));
        let strength = 4.0 * PI * self.splitting.solver.constant * self.inverse.determinant();
        let ([y, of_y], [z, of_z]) =
            (self.influences[1][row % self.sizes[1]], self.influences[2][row / self.sizes[1]]);
        self.influences[0].iter().zip(&self.amplitudes[row * self.sizes[0]..]).map(
            move |(&[x, of_x], &amplitude)| {
                let wave = reciprocal * DVec3::new(x, y, z);
                let square = wave.length_squared();
                let (influence, softening) = match square {
                    0.0 => (-spread, 0.0),
                    _ => (
                        of_x * of_y * of_z * (-spread * square).exp() / square,
                        2.0 * (square.recip() + spread),
                    ),
                };
                let virial = outer(wave, -softening * wave);
                (
                    amplitude,
                    strength * influence,
                    std::array::from_fn(|entry| virial[entry] + f64::from(entry < 3)),
                )
            },
        )
    }

    /// The whole energy and virial.
    pub fn totals(&self) -> (TermEnergy, Tensor) {
        let of_row = |row: usize| {
            self.row(row).fold(Share::default(), |sum, (amplitude, influence, virial)| {
                let energy = 0.5 * influence * amplitude.length_squared();
                Share {
                    energy: sum.energy + energy,
                    virial: std::array::from_fn(|i| sum.virial[i] + energy * virial[i]),
                    ..sum
                }
            })
        };
        let rows = (0..self.sizes[1] * self.sizes[2]).into_par_iter().with_min_len(256);
        let (waves, own) = (pairwise_sum(&rows.map(of_row).collect::<Vec<_>>()), self.own_terms());
        let own = pairwise_sum(&self.system.atoms.iter().map(|atom| own(atom).0).collect::<Vec<_>>());
        (TermEnergy { whole: waves.energy + own, parts: DVec2::ZERO }, waves.virial)
    }

    /// An atom's energy and force that are not the waves': its own charge's, and a slab's correction.
    fn own_terms(&self) -> impl Fn(&Atom) -> (f64, DVec3) + Sync {
        let Splitting { solver, damping, .. } = self.splitting;
        let (period, middle) =
            (solver.period(&self.system.cell), self.system.cell.lo.z.midpoint(self.system.cell.hi.z));
        let [net, dipole, second] = self.system.sum(
            |_| solver.slab.is_some(),
            |atom| [0, 1, 2].map(|power| atom.charge * (atom.position.z - middle).powi(power)),
        );
        move |atom| {
            let (z, strength) =
                (atom.position.z - middle, TAU * solver.constant * atom.charge / period.determinant());
            let of_slab = z * dipole - 0.5 * (second + net * z * z) - net * period.z_axis.z.powi(2) / 12.0;
            let of_itself = solver.constant * damping * atom.charge.powi(2) / PI.sqrt();
            (strength * of_slab - of_itself, -2.0 * strength * (dipole - net * z) * DVec3::Z)
        }
    }

    /// Two fields, each the waves' potential times a factor that may depend on a wave's virial. Each atom gets both times its charge, and
    /// the gradient of the first.
    fn fields(&self, factors: impl Fn(Tensor) -> DVec2 + Sync) -> Vec<(DVec2, DVec3)> {
        let mut mesh = vec![DVec2::ZERO; self.amplitudes.len()];
        mesh.par_chunks_mut(self.sizes[0]).enumerate().with_min_len(256).for_each(|(row, points)| {
            for (point, (amplitude, influence, virial)) in points.iter_mut().zip(self.row(row)) {
                *point = influence * amplitude.rotate(factors(virial));
            }
        });
        transform(&mut mesh, self.sizes, Direction::Backward);
        let at_atom = |atom: &Atom| {
            let (stencil, mut values, mut gradient) = (self.stencil(atom), DVec2::ZERO, DVec3::ZERO);
            let ([xs, ys, zs], Stencil { weights, slopes, .. }) =
                ([0, 1, 2].map(|axis| self.points(&stencil, axis)), &stencil);
            for (k, z) in zs.iter().enumerate() {
                for (j, y) in ys.iter().enumerate() {
                    let (row, mut sum, mut slope) =
                        (&mesh[(z * self.sizes[1] + y) * self.sizes[0]..], DVec2::ZERO, 0.0);
                    for (i, &x) in xs.iter().enumerate() {
                        (sum, slope) = (sum + weights[i].x * row[x], slope + slopes[i].x * row[x].x);
                    }
                    let weight = weights[j].y * weights[k].z;
                    values += weight * sum;
                    gradient += DVec3::new(
                        weight * slope,
                        slopes[j].y * weights[k].z * sum.x,
                        weights[j].y * slopes[k].z * sum.x,
                    );
                }
            }
            (atom.charge * values, atom.charge * (self.inverse.transpose() * (gradient * self.scale())))
        };
        self.system.atoms.par_iter().with_min_len(128).map(at_atom).collect()
    }

    /// Each atom's energy and force.
    pub fn energies_and_forces(&self) -> Vec<(f64, DVec3)> {
        let (fields, own) = (self.fields(|_| DVec2::X), self.own_terms());
        // The mesh's slight pull on the whole system would keep a minimiser sliding it along.
        let pull = fields.iter().map(|(_, gradient)| gradient).sum::<DVec3>() / fields.len() as f64;
        let of_atom = |((potential, gradient), (energy, force)): ((DVec2, DVec3), (f64, DVec3))| {
            (energy + 0.5 * potential.x, force + pull - gradient)
        };
        fields.into_iter().zip(self.system.atoms.iter().map(own)).map(of_atom).collect()
    }

    /// The same, with each atom's virial.
    pub fn shares(&self) -> Vec<Share> {
        let virials = [0, 2, 4].map(|first| self.fields(|virial| 0.5 * DVec2::from_slice(&virial[first..])));
        let of_atom = |(index, (energy, force)): (usize, _)| {
            let virial: Tensor = std::array::from_fn(|entry| virials[entry / 2][index].0[entry % 2]);
            Share {
                force,
                energy,
                virial,
                centroid: std::array::from_fn(|entry| virial[if entry < 6 { entry } else { entry - 3 }]),
            }
        };
        self.energies_and_forces().into_iter().enumerate().map(of_atom).collect()
    }
}
