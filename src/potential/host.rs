//! Forces, energies and virials on the host, in `f64`: the oracle that the GPU is tested against.

use glam::DVec3;
use rayon::prelude::*;

use super::{ForceField, Term};
use crate::error::{Error, Result, error};
use crate::neighbor::HostSearch;
use crate::system::{COMPONENTS, System, Tensor, outer};

/// A neighbour of a centre, within the potential's cutoff.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neighbor {
    pub element: u32,
    /// From the centre to the neighbour.
    pub delta: DVec3,
}

/// One atom's share of the result.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Share {
    pub force: DVec3,
    pub energy: f64,
    /// Its share of Σ r ⊗ f.
    pub virial: Tensor,
    /// Σ (r − c) ⊗ f over its terms, where c is the mean place of a term's energy, in the order of [`COMPONENTS`].
    pub centroid: [f64; 9],
}

impl std::ops::AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        self.force += other.force;
        self.energy += other.energy;
        self.virial = std::array::from_fn(|i| self.virial[i] + other.virial[i]);
        self.centroid = std::array::from_fn(|i| self.centroid[i] + other.centroid[i]);
    }
}

/// Collects the terms of one centre.
pub(crate) struct Terms<'a> {
    neighbors: &'a [Neighbor],
    centre: Share,
    wanted: Wanted<'a>,
}

/// What is gathered for each neighbour. Unless that is its share, the centre gets all the energy.
enum Wanted<'a> {
    Nothing,
    Gradients(&'a mut [DVec3]),
    Shares(&'a mut [Share]),
}

/// A neighbour's part in a term.
#[derive(Clone, Copy, Debug)]
pub(crate) struct End {
    pub neighbor: usize,
    /// The term's derivative by the vector to the neighbour.
    pub gradient: DVec3,
    /// The shares of the term's energy and of its virial that go to the neighbour.
    pub shares: [f64; 2],
}

impl<'a> Terms<'a> {
    /// Sums the gradient by each neighbour's vector into `gradients`, which it first clears.
    pub fn for_gradients(neighbors: &'a [Neighbor], gradients: &'a mut Vec<DVec3>) -> Self {
        gradients.clear();
        gradients.resize(neighbors.len(), DVec3::ZERO);
        Self { neighbors, centre: Share::default(), wanted: Wanted::Gradients(gradients) }
    }

    /// Only sums the energy.
    pub fn for_energy(neighbors: &'a [Neighbor]) -> Self {
        Self { neighbors, centre: Share::default(), wanted: Wanted::Nothing }
    }

    pub fn energy(&self) -> f64 {
        self.centre.energy
    }

    /// Adds a term. The centre gets what its ends do not.
    #[inline]
    pub fn add(&mut self, energy: f64, ends: &[End]) {
        match &mut self.wanted {
            Wanted::Shares(_) => return self.share_out(energy, ends),
            Wanted::Gradients(gradients) => {
                ends.iter().for_each(|end| gradients[end.neighbor] += end.gradient)
            }
            Wanted::Nothing => {}
        }
        self.centre.energy += energy;
    }

    fn share_out(&mut self, energy: f64, ends: &[End]) {
        let Wanted::Shares(of_ends) = &mut self.wanted else { return };
        let (mut virial, mut centroid, mut pull, mut rest) = ([0.0; 6], DVec3::ZERO, DVec3::ZERO, [1.0; 2]);
        for &End { neighbor, gradient, shares } in ends {
            let (delta, part) =
                (self.neighbors[neighbor].delta, outer(self.neighbors[neighbor].delta, -gradient));
            virial = std::array::from_fn(|i| virial[i] + part[i]);
            (centroid, pull) = (centroid + shares[0] * delta, pull + gradient);
            rest = [rest[0] - shares[0], rest[1] - shares[1]];
        }
        let of_atom = |place: DVec3, force: DVec3, shares: [f64; 2]| Share {
            force,
            energy: shares[0] * energy,
            virial: virial.map(|component| shares[1] * component),
            centroid: COMPONENTS.map(|[row, column]| (place - centroid)[row] * force[column]),
        };
        self.centre += of_atom(DVec3::ZERO, pull, rest);
        for &End { neighbor, gradient, shares } in ends {
            of_ends[neighbor] += of_atom(self.neighbors[neighbor].delta, -gradient, shares);
        }
    }
}

/// Each atom's type. These stay in the processor's cache, where the atoms would not.
fn kinds(system: &System) -> Vec<u8> {
    system.atoms.iter().map(|atom| atom.kind as u8).collect()
}

/// Calls `visit` with each neighbour that a term sees from a centre, and says whether the term acts on the centre at all.
fn neighbours(
    term: &Term,
    system: &System,
    kinds: &[u8],
    search: &HostSearch,
    centre: usize,
    mut visit: impl FnMut(usize, Neighbor),
) -> bool {
    let (elements, kind) = (term.potential.elements(), usize::from(kinds[centre]));
    let is_centre = term.acts.has_type(kind);
    if is_centre {
        search.around(centre, |other, delta| {
            let other_kind = usize::from(kinds[other]);
            if term.acts.has([kind, other_kind]) && system.lets_see(centre, other) {
                visit(other, Neighbor { element: elements[other_kind], delta });
            }
        });
    }
    is_centre
}

/// Each atom's force, energy and virial, and each term's energy. They do not depend on the number of threads.
pub(crate) fn evaluate(field: &ForceField, system: &System) -> Result<(Vec<Share>, Vec<f64>)> {
    let (mut shares, mut energies) = (Vec::new(), Vec::new());
    for term in &field.terms {
        let of_term = evaluate_term(term, system)?;
        energies.push(pairwise_sum(&of_term).energy);
        if shares.is_empty() {
            shares = of_term;
        } else {
            shares.iter_mut().zip(of_term).for_each(|(sum, share)| *sum += share);
        }
    }
    Ok((shares, energies))
}

fn evaluate_term(term @ Term { potential, .. }: &Term, system: &System) -> Result<Vec<Share>> {
    let search = HostSearch::new(system, potential.cutoff())?;
    let kinds = kinds(system);
    let element = |atom: usize| potential.elements()[usize::from(kinds[atom])];
    let around = |centre: usize| {
        let (mut atoms, mut neighbors) = (Vec::new(), Vec::new());
        let is_centre = neighbours(term, system, &kinds, &search, centre, |other, neighbor| {
            atoms.push(other);
            neighbors.push(neighbor);
        });
        if !is_centre {
            return Vec::new();
        }
        let mut ends = vec![Share::default(); neighbors.len()];
        let mut terms =
            Terms { neighbors: &neighbors, centre: Share::default(), wanted: Wanted::Shares(&mut ends) };
        potential.centre_terms(element(centre), &neighbors, &mut terms);
        let own = terms.centre;
        atoms.into_iter().zip(ends).chain([(centre, own)]).collect::<Vec<_>>()
    };
    const PIECE: usize = 1 << 14;
    let mut shares = vec![Share::default(); system.atoms.len()];
    for first in (0..shares.len()).step_by(PIECE) {
        let centres = (first..shares.len().min(first + PIECE)).into_par_iter().with_min_len(64);
        for (atom, share) in centres.map(around).collect::<Vec<_>>().into_iter().flatten() {
            shares[atom] += share;
        }
    }
    let unsound = (0..shares.len()).filter(|&index| !shares[index].force.is_finite());
    match unsound.min_by(|&a, &b| nearest(&search, a).0.total_cmp(&nearest(&search, b).0)) {
        Some(index) => Err(too_close(system, &search, index, potential.cutoff(), LIKELY_CAUSES)),
        None => Ok(shares),
    }
}

/// Each term's energy alone, which takes a fraction of the time. It does not depend on the number of threads either.
pub(crate) fn energies(field: &ForceField, system: &System) -> Result<Vec<f64>> {
    field.terms.iter().map(|term| energy_of_term(term, system)).collect()
}

fn energy_of_term(term @ Term { potential, .. }: &Term, system: &System) -> Result<f64> {
    let search = HostSearch::new(system, potential.cutoff())?;
    let kinds = kinds(system);
    let of_centre = |neighbors: &mut Vec<Neighbor>, centre: usize| {
        neighbors.clear();
        if !neighbours(term, system, &kinds, &search, centre, |_, neighbor| neighbors.push(neighbor)) {
            return 0.0;
        }
        let mut terms = Terms::for_energy(neighbors);
        potential.centre_terms(potential.elements()[usize::from(kinds[centre])], neighbors, &mut terms);
        terms.centre.energy
    };
    let energies: Vec<_> =
        (0..kinds.len()).into_par_iter().with_min_len(64).map_init(Vec::new, of_centre).collect();
    Ok(pairwise_sum(&energies))
}

/// Its rounding grows with the logarithm of the count, so that large systems keep their last digits.
pub(crate) fn pairwise_sum<T: Copy + Default + std::ops::AddAssign>(terms: &[T]) -> T {
    let (left, right) = terms.split_at(terms.len() / 2);
    if left.is_empty() {
        return right.first().copied().unwrap_or_default();
    }
    let mut sum = pairwise_sum(left);
    sum += pairwise_sum(right);
    sum
}

/// The distance to an atom's nearest neighbour, and its index.
fn nearest(search: &HostSearch, index: usize) -> (f64, usize) {
    let mut nearest = (f64::INFINITY, index);
    search.around(index, |other, delta| {
        if delta.length() < nearest.0 {
            nearest = (delta.length(), other);
        }
    });
    nearest
}

/// The error for an atom whose force is out of range, which names its nearest neighbour.
pub(crate) fn too_close(
    system: &System,
    search: &HostSearch,
    index: usize,
    cutoff: f64,
    advice: &str,
) -> Error {
    let (atom, (distance, other)) = (&system.atoms[index], nearest(search, index));
    let (id, other) = (atom.id, system.atoms[other].id);
    if distance < 1e-5 * cutoff {
        let cause = error!(
            "atoms {} and {} are in the same place, at {:.6}",
            id.min(other),
            id.max(other),
            atom.position
        );
        return cause.help("an atom on a periodic face may have been given twice, once for each side");
    }
    let neighbour =
        if distance.is_finite() { format!("; atom {other} is {distance:.4} away") } else { String::new() };
    error!("the force or energy of atom {id} is out of range{neighbour}").help(advice)
}

pub(crate) const LIKELY_CAUSES: &str =
    "look for overlapping atoms at the start, a timestep that is too long, and values in the wrong units";
