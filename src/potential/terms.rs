//! What a potential is given of one centre on the host, and where it puts that centre's terms.

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::{Potential, TOTALS, Term};
use crate::system::{COMPONENTS, System, Tensor, outer};

/// A neighbour of a centre, within the potential's cutoff.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neighbor {
    pub element: u32,
    /// Its place in the system. In a thin cell, several neighbours are images of one atom.
    pub atom: u32,
    /// From the centre to the neighbour.
    pub delta: DVec3,
}

/// A term's energy, before any factor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TermEnergy {
    pub whole: f64,
    /// The second and the third entry of the vector of `compute pair`. The first is the rest. Under a style with charges, the
    /// second is their energy.
    pub parts: DVec2,
}

impl TermEnergy {
    pub fn of_totals([scaled, .., taken_off, second, third, _]: [f64; TOTALS]) -> Self {
        Self { whole: scaled + taken_off, parts: DVec2::new(second, third) }
    }
}

impl std::ops::AddAssign for TermEnergy {
    fn add_assign(&mut self, other: Self) {
        (self.whole, self.parts) = (self.whole + other.whole, self.parts + other.parts);
    }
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

impl std::ops::Mul<f64> for Share {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            force: factor * self.force,
            energy: factor * self.energy,
            virial: self.virial.map(|entry| factor * entry),
            centroid: self.centroid.map(|entry| factor * entry),
        }
    }
}

/// The system as one term sees it from one centre.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    term: &'a Term,
    system: &'a System,
    elements: &'a [u32],
    follows_bonds: bool,
    centre: usize,
    kind: usize,
}

impl<'a> View<'a> {
    /// There is none from an atom of a type that the term does not act on.
    pub fn new(term: &'a Term, system: &'a System, centre: usize, kind: usize) -> Option<Self> {
        let (elements, follows_bonds) = (term.potential.elements(), term.potential.follows_bonds());
        term.acts.has_type(kind).then_some(Self { term, system, elements, follows_bonds, centre, kind })
    }

    /// What the potential is given of an atom in range, if anything.
    #[inline]
    pub fn neighbor(&self, atom: usize, kind: usize, delta: DVec3) -> Option<Neighbor> {
        let is_seen = self.term.acts.has([self.kind, kind]) && self.system.lets_see(self.centre, atom);
        let is_given = is_seen || (self.follows_bonds && self.term.acts.has_type(kind));
        is_given.then(|| Neighbor { element: self.elements[kind], atom: atom as u32, delta })
    }

    /// The centre's place in the system.
    pub fn centre(&self) -> u32 {
        self.centre as u32
    }

    /// Whether the term acts between two atoms.
    pub fn joins(&self, atoms: [u32; 2]) -> bool {
        self.term.acts.has(atoms.map(|atom| self.system.atoms[atom as usize].kind as usize))
            && self.system.lets_see(atoms[0] as usize, atoms[1] as usize)
    }

    pub fn shares_molecule(&self, neighbor: &Neighbor) -> bool {
        self.system.atoms[self.centre].molecule == self.system.atoms[neighbor.atom as usize].molecule
    }
}

/// Collects the terms of one centre.
pub(crate) struct Terms<'a> {
    neighbors: &'a [Neighbor],
    pub(super) centre: Share,
    /// The potential adds here what it also adds as terms. See [`TermEnergy::parts`].
    pub parts: DVec2,
    pub(super) objection: Option<String>,
    wanted: Wanted<'a>,
    /// There is none for a lone pair.
    view: Option<View<'a>>,
    /// That has these.
    lone: Charges,
}

/// The charges of two atoms, and Ewald's g if there is a long-range solver.
#[derive(Clone, Copy, Default)]
pub(crate) struct Charges {
    pub product: f64,
    pub damping: f64,
}

impl Charges {
    pub fn new(product: f64, system: &System) -> Self {
        Self { product, damping: system.splitting.map_or(0.0, |splitting| splitting.damping) }
    }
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
    fn new(neighbors: &'a [Neighbor], wanted: Wanted<'a>) -> Self {
        Self {
            neighbors,
            centre: Share::default(),
            parts: DVec2::ZERO,
            objection: None,
            wanted,
            view: None,
            lone: Charges::default(),
        }
    }

    /// Sums the gradient by each neighbour's vector into `gradients`, which it first clears.
    pub fn for_gradients(neighbors: &'a [Neighbor], gradients: &'a mut Vec<DVec3>) -> Self {
        gradients.clear();
        gradients.resize(neighbors.len(), DVec3::ZERO);
        Self::new(neighbors, Wanted::Gradients(gradients))
    }

    /// Only sums the energy.
    pub fn for_energy(neighbors: &'a [Neighbor]) -> Self {
        Self::new(neighbors, Wanted::Nothing)
    }

    /// Adds to each neighbour's share.
    pub(super) fn for_shares(neighbors: &'a [Neighbor], shares: &'a mut [Share]) -> Self {
        Self::new(neighbors, Wanted::Shares(shares))
    }

    /// Has a term's potential add all of a centre's terms.
    pub fn of(mut self, view: View<'a>) -> Self {
        self.view = Some(view);
        view.term.potential.centre_terms(view.elements[view.kind], self.neighbors, &mut self);
        self
    }

    pub fn view(&self) -> Option<View<'a>> {
        self.view
    }

    /// Those of the centre and a neighbour, or of the centre and itself. A lone pair has no energy of the latter kind.
    pub fn charges(&self, other: Option<&Neighbor>) -> Charges {
        let Some(View { system, centre, .. }) = self.view else {
            return other.map_or_else(Charges::default, |_| self.lone);
        };
        let other = other.map_or(centre, |neighbor| neighbor.atom as usize);
        Charges::new(system.atoms[centre].charge * system.atoms[other].charge, system)
    }

    pub fn energy(&self) -> TermEnergy {
        TermEnergy { whole: self.centre.energy, parts: self.parts }
    }

    /// Whether gradients would be dropped.
    pub fn wants_only_energy(&self) -> bool {
        matches!(self.wanted, Wanted::Nothing)
    }

    /// Says that the potential has no value here, for a reason that follows the words "atom 7". There must be a neighbour.
    pub fn object(&mut self, reason: String) {
        self.add(f64::NAN, &[End { neighbor: 0, gradient: DVec3::NAN, shares: [0.0; 2] }]);
        self.objection = Some(reason);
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

    /// Adds a term whose energy is all the centre's, and whose virial is half a neighbour's.
    #[inline]
    pub fn add_pair(&mut self, neighbor: usize, energy: f64, gradient: DVec3) {
        self.add(energy, &[End { neighbor, gradient, shares: [0.0, 0.5] }]);
    }

    /// The same, where the neighbour's half of the virial is made symmetric. That of all the centre's terms is so already.
    pub fn add_symmetric_pair(&mut self, neighbor: usize, energy: f64, gradient: DVec3) {
        self.add_pair(neighbor, energy, gradient);
        let Wanted::Shares(of_ends) = &mut self.wanted else { return };
        let delta = self.neighbors[neighbor].delta;
        for (component, (upper, lower)) in
            outer(delta, gradient).into_iter().zip(outer(gradient, delta)).enumerate()
        {
            of_ends[neighbor].virial[component] += 0.25 * (upper - lower);
            self.centre.virial[component] -= 0.25 * (upper - lower);
        }
    }

    /// Says that a gradient which has been added with no share of energy for any end is that of an energy whose mean place is
    /// not the centre, but this far from it. Only the heat current depends on that.
    pub fn move_centroid(&mut self, way: DVec3, neighbor: usize, gradient: DVec3) {
        let Wanted::Shares(of_ends) = &mut self.wanted else { return };
        for (component, [row, column]) in COMPONENTS.into_iter().enumerate() {
            of_ends[neighbor].centroid[component] += way[row] * gradient[column];
            self.centre.centroid[component] -= way[row] * gradient[column];
        }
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

/// The energy of two atoms of some types under a pairwise potential, and its gradient by the vector between them.
pub(crate) fn lone_pair(
    potential: &dyn Potential,
    kinds: [usize; 2],
    charges: Charges,
    delta: DVec3,
) -> (f64, DVec3) {
    let ([centre, element], mut gradients) = (kinds.map(|kind| potential.elements()[kind]), Vec::new());
    let neighbor = [Neighbor { element, atom: 0, delta }];
    let mut terms = Terms { lone: charges, ..Terms::for_gradients(&neighbor, &mut gradients) };
    if delta.length() < potential.cutoff() {
        potential.centre_terms(centre, &neighbor, &mut terms);
    }
    // A centre has half of each pair.
    (2.0 * terms.centre.energy, 2.0 * gradients[0])
}
