//! Forces, energies and virials on the host, in `f64`: the oracle that the GPU is tested against.

use glam::DVec2;
use rayon::prelude::*;

use super::long_range::host::Spectrum;
use super::terms::{Neighbor, Share, TermEnergy, Terms, View};
use super::{ForceField, Term};
use crate::error::{Error, Result, error};
use crate::neighbor::HostSearch;
use crate::system::System;

/// A term, and the means to find its centres' neighbours.
struct Finder<'a> {
    term: &'a Term,
    system: &'a System,
    search: HostSearch,
    /// Each atom's type. These stay in the processor's cache, where the atoms would not.
    kinds: Vec<u8>,
}

impl<'a> Finder<'a> {
    fn new(term: &'a Term, system: &'a System) -> Result<Self> {
        let kinds = system.atoms.iter().map(|atom| atom.kind as u8).collect();
        Ok(Self { term, system, search: HostSearch::new(system, term.potential.cutoff())?, kinds })
    }

    /// Finds a centre's neighbours, unless the term does not act on it.
    fn around(&self, centre: usize, neighbors: &mut Vec<Neighbor>) -> Option<View<'a>> {
        let view = View::new(self.term, self.system, centre, self.kinds[centre].into())?;
        neighbors.clear();
        self.search.around(centre, |other, delta| {
            neighbors.extend(view.neighbor(other, self.kinds[other].into(), delta))
        });
        Some(view)
    }

    /// A centre's energy, and any reason why the potential cannot give that.
    fn energy(&self, neighbors: &mut Vec<Neighbor>, centre: usize) -> (TermEnergy, Option<String>) {
        let Some(view) = self.around(centre, neighbors) else { return Default::default() };
        let terms = Terms::for_energy(neighbors).of(view);
        (terms.energy(), terms.objection)
    }
}

/// Each atom's force, energy and virial, and each term's energy. They do not depend on the number of threads.
pub(crate) fn evaluate(field: &ForceField, system: &System) -> Result<(Vec<Share>, Vec<TermEnergy>)> {
    let (mut shares, mut energies) = (vec![Share::default(); system.atoms.len()], Vec::new());
    for term in &field.terms {
        let (of_term, energy) =
            evaluate_term(term, system).map_err(|error| objection(field, system).unwrap_or(error))?;
        energies.push(energy);
        shares.iter_mut().zip(of_term).for_each(|(sum, share)| *sum += share * term.factor);
    }
    if field.solver.is_some() {
        let spectrum = Spectrum::new(system)?;
        energies.push(spectrum.totals().0);
        shares.iter_mut().zip(spectrum.shares()).for_each(|(sum, share)| *sum += share);
    }
    Ok((shares, energies))
}

fn evaluate_term(term: &Term, system: &System) -> Result<(Vec<Share>, TermEnergy)> {
    let finder = Finder::new(term, system)?;
    let around = |neighbors: &mut Vec<Neighbor>, centre: usize| {
        let Some(view) = finder.around(centre, neighbors) else { return Default::default() };
        let mut ends = vec![Share::default(); neighbors.len()];
        let Terms { centre: own, parts, .. } = Terms::for_shares(neighbors, &mut ends).of(view);
        let atoms = neighbors.iter().map(|neighbor| neighbor.atom as usize);
        (atoms.zip(ends).chain([(centre, own)]).collect::<Vec<_>>(), parts)
    };
    const PIECE: usize = 1 << 12;
    let (mut shares, mut parts) = (vec![Share::default(); system.atoms.len()], DVec2::ZERO);
    for first in (0..shares.len()).step_by(PIECE) {
        let centres = (first..shares.len().min(first + PIECE)).into_par_iter().with_min_len(64);
        for (of_atoms, of_centre) in centres.map_init(Vec::new, around).collect::<Vec<_>>() {
            of_atoms.into_iter().for_each(|(atom, share)| shares[atom] += share);
            parts += of_centre;
        }
    }
    let (search, unsound) =
        (&finder.search, (0..shares.len()).filter(|&index| !shares[index].force.is_finite()));
    match unsound.min_by(|&a, &b| nearest(search, a).0.total_cmp(&nearest(search, b).0)) {
        Some(index) => Err(too_close(system, search, index, term.potential.cutoff(), LIKELY_CAUSES)),
        None => {
            let whole = pairwise_sum(&shares).energy;
            Ok((shares, TermEnergy { whole, parts }))
        }
    }
}

/// Each term's energy alone, which takes a fraction of the time. It does not depend on the number of threads either.
pub(crate) fn energies(field: &ForceField, system: &System) -> Result<Vec<TermEnergy>> {
    let of_term = |term| {
        let (finder, centres) =
            (Finder::new(term, system)?, (0..system.atoms.len()).into_par_iter().with_min_len(64));
        let energies = centres.map_init(Vec::new, |neighbors, centre| finder.energy(neighbors, centre).0);
        Ok(pairwise_sum(&energies.collect::<Vec<_>>()))
    };
    let long_range = field.solver.map(|_| Ok(Spectrum::new(system)?.totals().0));
    field.terms.iter().map(of_term).chain(long_range).collect()
}

/// The error for the first atom whose neighbours a potential has [objected](Terms::object) to, if there is one.
pub(crate) fn objection(field: &ForceField, system: &System) -> Option<Error> {
    field.terms.iter().filter(|term| term.potential.may_object()).find_map(|term| {
        let (finder, centres) =
            (Finder::new(term, system).ok()?, (0..system.atoms.len()).into_par_iter().with_min_len(64));
        let of_centre = |neighbors: &mut Vec<Neighbor>, centre: usize| {
            finder
                .energy(neighbors, centre)
                .1
                .map(|reason| error!("atom {} {reason}", system.atoms[centre].id))
        };
        centres.map_init(Vec::new, of_centre).find_map_first(|objection| objection)
    })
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
