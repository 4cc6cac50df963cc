//! The change of energy when one atom changes its type, in `f64`, from only the centres that see that atom.

use glam::DVec3;

use super::terms::{Terms, View};
use super::{ForceField, Term};
use crate::error::Result;
use crate::neighbor::HostSearch;
use crate::system::System;

/// A centre's density under one term, and its energy besides that of the density.
type Known = [f64; 2];

pub(crate) struct LocalEnergy<'a> {
    field: &'a ForceField,
    system: &'a mut System,
    search: HostSearch,
    /// For each term and each centre, once it has been needed.
    known: Vec<Vec<Option<Known>>>,
    /// What the changes since the last [`Self::settle`] have replaced: atoms' types and charges, and what was known.
    earlier_kinds: Vec<(usize, (u32, f64))>,
    /// If atoms take their new type's charge, that of each type. A long-range solver is not told.
    pub charges: Option<Vec<f64>>,
    earlier_known: Vec<([usize; 2], Known)>,
}

impl<'a> LocalEnergy<'a> {
    pub fn new(field: &'a ForceField, system: &'a mut System) -> Result<Self> {
        Ok(Self {
            search: HostSearch::new(system, field.cutoff())?,
            known: vec![vec![None; system.atoms.len()]; field.terms.len()],
            earlier_kinds: Vec::new(),
            charges: None,
            earlier_known: Vec::new(),
            field,
            system,
        })
    }

    pub fn system(&self) -> &System {
        self.system
    }

    fn element(&self, term: &Term, atom: usize) -> u32 {
        term.potential.elements()[self.system.atoms[atom].kind as usize]
    }

    fn sees(&self, term: &Term, [centre, other]: [usize; 2], delta: DVec3) -> bool {
        term.acts.has([centre, other].map(|atom| self.system.atoms[atom].kind as usize))
            && delta.length_squared() < term.potential.cutoff().powi(2)
            && self.system.lets_see(centre, other)
    }

    fn work_out(&self, term: &Term, centre: usize) -> Known {
        let kind_of = |atom: usize| self.system.atoms[atom].kind as usize;
        let Some(view) = View::new(term, self.system, centre, kind_of(centre)) else { return [0.0; 2] };
        let (mut neighbors, element, cutoff) =
            (Vec::with_capacity(128), self.element(term, centre), term.potential.cutoff());
        self.search.around(centre, |other, delta| {
            if delta.length_squared() < cutoff * cutoff {
                neighbors.extend(view.neighbor(other, kind_of(other), delta));
            }
        });
        if let Some(embedding) = term.potential.as_embedding() {
            let shares = neighbors
                .iter()
                .map(|neighbor| embedding.shares(element, neighbor.element, neighbor.delta.length()));
            return shares.fold([0.0; 2], |sum, share| [sum[0] + share[0], sum[1] + share[1]]);
        }
        [0.0, Terms::for_energy(&neighbors).of(view).energy().whole]
    }

    /// Of some centres, under all terms.
    fn energy(&mut self, centres: &[usize]) -> f64 {
        let mut sum = 0.0;
        for (place, term) in self.field.terms.iter().enumerate() {
            for &centre in centres {
                let known @ [density, energy] =
                    self.known[place][centre].unwrap_or_else(|| self.work_out(term, centre));
                self.known[place][centre] = Some(known);
                let embedding = term
                    .potential
                    .as_embedding()
                    .filter(|_| term.acts.has_type(self.system.atoms[centre].kind as usize));
                let embedded = embedding
                    .map(|embedding| embedding.energy_of_density(self.element(term, centre), density));
                sum += term.factor * (energy + embedded.unwrap_or(0.0));
            }
        }
        sum
    }

    /// Adds an atom's shares, times a sign, to the sums of the centres around it.
    fn share_out(&mut self, atom: usize, around: &[(usize, DVec3)], sign: f64) {
        for (place, term) in self.field.terms.iter().enumerate() {
            let Some(embedding) = term.potential.as_embedding() else { continue };
            for &(centre, delta) in around {
                if self.sees(term, [centre, atom], delta) {
                    let shares = embedding.shares(
                        self.element(term, centre),
                        self.element(term, atom),
                        delta.length(),
                    );
                    self.known[place][centre] =
                        self.known[place][centre].map(|sums| [0, 1].map(|i| sums[i] + sign * shares[i]));
                }
            }
        }
    }

    /// Gives an atom another type, and returns the energy that this adds.
    pub fn change(&mut self, atom: usize, kind: u32) -> f64 {
        let mut around = Vec::with_capacity(128);
        self.search.around(atom, |other, delta| around.push((other, delta)));
        let mut centres: Vec<_> = around.iter().map(|&(other, _)| other).chain([atom]).collect();
        centres.sort_unstable();
        centres.dedup();
        let before = self.energy(&centres);
        for (place, term) in self.field.terms.iter().enumerate() {
            for &centre in &centres {
                let known = &mut self.known[place][centre];
                self.earlier_known.extend(known.map(|known| ([place, centre], known)));
                // The others' sums can be corrected.
                known.take_if(|_| centre == atom || term.potential.as_embedding().is_none());
            }
        }
        self.share_out(atom, &around, -1.0);
        let changed = &mut self.system.atoms[atom];
        self.earlier_kinds.push((atom, (changed.kind, changed.charge)));
        (changed.kind, changed.charge) =
            (kind, self.charges.as_ref().map_or(changed.charge, |charges| charges[kind as usize]));
        self.share_out(atom, &around, 1.0);
        self.energy(&centres) - before
    }

    /// Keeps the changes since the last call, or takes them back.
    pub fn settle(&mut self, keep: bool) {
        for (atom, earlier) in self.earlier_kinds.drain(..).rev().filter(|_| !keep) {
            (self.system.atoms[atom].kind, self.system.atoms[atom].charge) = earlier;
        }
        for ([place, centre], known) in self.earlier_known.drain(..).rev().filter(|_| !keep) {
            self.known[place][centre] = Some(known);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::potential::host;
    use crate::system::SplitMix;
    use crate::testing::{crystal, every_potential, layered};

    /// The thin cell has atoms that see their own images.
    #[test]
    fn changes_add_up_to_the_difference_of_whole_energies() {
        for (name, potential) in every_potential() {
            for cells in [[1, 1, 2], [3; 3]] {
                let (field, mut system) =
                    (potential.clone().into(), layered(crystal(cells, Default::default(), 0.2, 1)));
                let whole = |system: &System| host::energies(&field, system).unwrap()[0].whole;
                let (mut kept, mut random) = (whole(&system), SplitMix::new(1, 0));
                let mut energy = LocalEnergy::new(&field, &mut system).unwrap();
                for trial in 0..12 {
                    let atoms = [0; 2].map(|_| random.below(16));
                    let change: f64 = atoms
                        .map(|atom| energy.change(atom, 1 - energy.system().atoms[atom].kind))
                        .iter()
                        .sum();
                    assert!((kept + change - whole(energy.system())).abs() < 1e-9, "{name}, trial {trial}");
                    energy.settle(trial % 3 == 0);
                    kept += if trial % 3 == 0 { change } else { 0.0 };
                }
            }
        }
    }
}
