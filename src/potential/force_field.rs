//! A force field: the terms whose energies add up to the potential energy. A plain pair style gives one, and a hybrid one a
//! term for each sub-style.

use std::sync::Arc;

use glam::DVec2;

use super::{Method, Potential, TermEnergy, Walk, Way, ordered_pairs};
use crate::domain::Depths;
use crate::error::{Result, ensure, error, unsupported};
use crate::expr::Expr;
use crate::neighbor::{TermTypes, Usage};
use crate::ops::Lanes;
use crate::system::{Solver, System};

/// A symmetric set of pairs of atom types, which are counted from 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct TypePairs {
    types: usize,
    /// By I × types + J.
    flags: Vec<bool>,
}

impl TypePairs {
    pub fn new(types: usize, has_all: bool) -> Self {
        Self { types, flags: vec![has_all; types * types] }
    }

    pub fn types(&self) -> usize {
        self.types
    }

    pub fn has(&self, [i, j]: [usize; 2]) -> bool {
        self.flags[i * self.types + j]
    }

    /// Every ordered pair of types, whether it has that or not, the second changing fastest.
    pub fn all_pairs(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        ordered_pairs(self.types)
    }

    /// Whether any of its pairs has this type.
    pub fn has_type(&self, i: usize) -> bool {
        (0..self.types).any(|j| self.has([i, j]))
    }

    pub fn is_empty(&self) -> bool {
        !self.flags.contains(&true)
    }

    pub fn is_full(&self) -> bool {
        !self.flags.contains(&false)
    }

    pub fn set(&mut self, [i, j]: [usize; 2], is_member: bool) {
        (self.flags[i * self.types + j], self.flags[j * self.types + i]) = (is_member, is_member);
    }
}

#[derive(Clone)]
pub(crate) struct Term {
    /// Its reference in `f64`.
    pub potential: Arc<dyn Potential>,
    /// The pairs of types that it acts between. It sees no other neighbours, in angles and densities either.
    pub acts: TypePairs,
    pub walks: Arc<[Walk]>,
    /// Whether its energy is a sum of functions of one distance.
    pub is_pairwise: bool,
    /// What `hybrid/scaled` multiplies it by. If there is a formula for that, see [`ForceField::rescaled`].
    pub factor: f64,
    pub formula: Option<Expr>,
}

impl Term {
    pub fn new(potential: Arc<dyn Potential>, acts: TypePairs) -> Self {
        Self {
            walks: potential.walks().into(),
            potential,
            acts,
            is_pairwise: false,
            factor: 1.0,
            formula: None,
        }
    }

    pub fn usage(&self, walk: &Walk, lanes: Lanes) -> Usage {
        Usage {
            cutoff: walk.cutoff,
            types: self.types(),
            type_count: self.acts.types(),
            has_all_types: self.acts.is_full(),
            keeps: walk.way.keeps(),
            lanes,
            differs_by_element: walk.fast_path.as_ref().is_some_and(|path| path.differs_by_element),
        }
    }

    /// How far from a centre one of its walks may put a force, and how far it may look.
    pub(super) fn reach(&self, walk: &Walk) -> [f64; 2] {
        let finder = self.walks.iter().find(|walk| matches!(walk.way, Way::Bonds(_)));
        let bond = finder.map_or(0.0, |finder| finder.cutoff);
        match walk.way {
            Way::Centred(..) | Way::Sites | Way::Bonds(_) => [walk.cutoff; 2],
            Way::Gathered(_) => [bond, walk.cutoff + bond],
            Way::Own(..) => [walk.cutoff.max(bond) + 2.0 * bond; 2],
        }
    }

    pub(super) fn types(&self) -> Box<TermTypes> {
        Box::new(TermTypes::new(self.potential.elements(), |pair| self.acts.has(pair)))
    }
}

#[derive(Clone)]
pub(crate) struct ForceField {
    pub terms: Vec<Term>,
    /// Each atom type's element, and the elements' names. Unless one term acts on all, each type is an element of its own.
    pub elements: Vec<u32>,
    pub element_names: Vec<String>,
    /// What adds the long-range part of Coulomb's law. Its energy follows those of the terms.
    pub solver: Option<Solver>,
}

impl ForceField {
    /// There must be at least one term.
    pub fn new(mut terms: Vec<Term>) -> Self {
        // The walks add into the same sums, which must have the range for the strongest.
        let walks = || terms.iter().flat_map(|term| term.walks.iter());
        let sum_scale = walks().map(|walk| walk.sum_scale).fold(f64::INFINITY, f64::min);
        let is_plain = |term: &Term| term.acts.is_full() && term.factor == 1.0 && term.formula.is_none();
        if walks().count() > 1 || !is_plain(&terms[0]) {
            for walk in terms.iter_mut().flat_map(|term| Arc::make_mut(&mut term.walks)) {
                (walk.sum_scale, walk.fast_path) = (sum_scale, None);
            }
        }
        if let [Term { potential, acts, .. }] = &terms[..]
            && acts.is_full()
        {
            let (elements, element_names) =
                (potential.elements().to_vec(), potential.element_names().to_vec());
            return Self { terms, elements, element_names, solver: None };
        }
        let name_of = |kind: usize| {
            let holders = terms.iter().filter(|term| term.acts.has_type(kind)).map(|term| &term.potential);
            // A style that takes a file knows the chemical element.
            let potential = holders.min_by_key(|potential| potential.element_names()[0].starts_with("type "));
            let name = potential
                .map(|potential| potential.element_names()[potential.elements()[kind] as usize].clone());
            name.unwrap_or(format!("type {}", kind + 1))
        };
        let types = terms[0].acts.types();
        Self {
            elements: (0..types as u32).collect(),
            element_names: (0..types).map(name_of).collect(),
            solver: None,
            terms,
        }
    }

    /// Its only term, if that acts between all types. Atoms then carry its elements.
    pub fn sole_term(&self) -> Option<&Term> {
        self.terms.first().filter(|term| self.terms.len() == 1 && term.acts.is_full())
    }

    /// The distance beyond which no two atoms interact.
    pub fn cutoff(&self) -> f64 {
        self.terms.iter().map(|term| term.potential.cutoff()).fold(0.0, f64::max)
    }

    /// All the terms' walks, in the order in which they run.
    pub fn walks(&self) -> impl Iterator<Item = (&Term, &Walk)> {
        self.terms.iter().flat_map(|term| term.walks.iter().map(move |walk| (term, walk)))
    }

    /// The walk that reaches furthest, which the grid and the skin are chosen for.
    pub fn longest(&self) -> &Walk {
        let first = &self.terms[0].walks[0];
        self.walks()
            .fold(first, |longest, (_, next)| if next.cutoff > longest.cutoff { next } else { longest })
    }

    /// How far a domain's ghosts must reach, for the forces on its own atoms.
    pub fn depths(&self) -> Depths {
        let reaches = || self.walks().map(|(term, walk)| term.reach(walk));
        let outer = reaches().map(|[acts, looks]| acts + looks).fold(0.0, f64::max);
        // Any ghost's bonds may be followed.
        let has_bonds = self.walks().any(|(_, walk)| matches!(walk.way, Way::Bonds(_)));
        Depths {
            inner: if has_bonds { outer } else { reaches().map(|[acts, _]| acts).fold(0.0, f64::max) },
            outer,
        }
    }

    pub fn reads_molecules(&self) -> bool {
        self.walks().any(|(_, walk)| walk.reads_molecules)
    }

    /// What the GPU multiplies forces and energies by before it sums them as integers.
    pub fn sum_scale(&self) -> f64 {
        self.longest().sum_scale
    }

    /// Refuses atoms that lack what it needs.
    pub fn suited_to(self, system: &System) -> Result<Self> {
        let has_tail = self.terms.iter().any(|term| !term.potential.tails().is_empty());
        ensure!(!has_tail || system.cell.dimension() == 3, "`pair_modify tail yes` is for three dimensions");
        let style = system.style.name();
        ensure!(
            system.style.has_molecule() || !self.reads_molecules(),
            "the pair style tells layers apart by their molecule ids, which `atom_style {style}` lacks: use `molecular` or `full`"
        );
        ensure!(
            system.style.has_charge() || !self.has_charges(),
            "the pair style needs the atoms' charges, which `atom_style {style}` lacks: use `charge` or `full`"
        );
        Ok(self)
    }

    pub fn has_charges(&self) -> bool {
        self.terms.iter().any(|term| term.potential.coulomb().is_some())
    }

    /// The terms that leave the long-range part of Coulomb's law to a solver, each with its cutoff for charges.
    pub fn short_range_parts(&self) -> impl Iterator<Item = (&Term, f64)> {
        let coulombs = self.terms.iter().filter_map(|term| Some((term, term.potential.coulomb()?)));
        coulombs
            .filter(|(_, coulomb)| coulomb.method == Method::Long)
            .map(|(term, coulomb)| (term, coulomb.cutoff))
    }

    /// Adds the solver that `kspace_style` has named, if it has, and gives that its cutoff.
    pub fn with_solver(self, solver: Option<Solver>) -> Result<Self> {
        let Some((_, cutoff)) = self.short_range_parts().next() else {
            let unfit = || {
                error!("`kspace_style` needs a pair style with `coul/long` in its name")
                    .help("`kspace_style none` removes it")
            };
            return solver.map_or(Ok(self), |_| Err(unfit()));
        };
        let solver = solver.ok_or_else(|| {
            error!("a `coul/long` pair style needs a long-range solver")
                .help("name one, as in `kspace_style pppm 1e-5`")
        })?;
        for (term, own) in self.short_range_parts() {
            ensure!(
                own == cutoff,
                "the `coul/long` sub-styles must have one Coulomb cutoff, not {cutoff} and {own}"
            );
            if term.factor != 1.0 || term.formula.is_some() {
                return Err(unsupported!(
                    "a factor for a `coul/long` sub-style is not supported, since its solver would have none"
                ));
            }
        }
        Ok(Self { solver: Some(Solver { cutoff, ..solver }), ..self })
    }

    /// Gives a system the splitting that the solver needs, if there is one. It must come before any evaluation of new atoms or a new cell.
    pub fn split(&self, system: &mut System) -> Result<()> {
        system.splitting.take_if(|_| self.solver.is_none());
        self.solver.map_or(Ok(()), |solver| solver.split(system))
    }

    pub fn check_strength(&self) -> Result<()> {
        self.longest().check_strength()
    }

    /// A copy whose factors have the present values of their formulas, unless there are none.
    pub fn rescaled(&self, value: impl Fn(&Expr) -> Result<f64>) -> Result<Option<Self>> {
        let mut rescaled = self.terms.iter().any(|term| term.formula.is_some()).then(|| self.clone());
        for term in rescaled.iter_mut().flat_map(|field| &mut field.terms) {
            term.factor = term.formula.as_ref().map_or(Ok(term.factor), &value)?;
        }
        Ok(rescaled)
    }

    /// The sum of its terms' energies, each times its factor, and the solver's. Then two parts of that: the terms' energy of charges, and
    /// the solver's.
    pub fn energies(&self, of_terms: &[TermEnergy]) -> [f64; 3] {
        let (terms, long_range) = (
            self.terms.iter().zip(of_terms),
            of_terms.get(self.terms.len()).map_or(0.0, |energy| energy.whole),
        );
        let charged = terms.clone().filter(|(term, _)| term.potential.coulomb().is_some());
        let coulomb = charged.fold(0.0, |sum, (term, energy)| sum + term.factor * energy.parts.x);
        [
            terms.map(|(term, energy)| term.factor * energy.whole).sum::<f64>() + long_range,
            coulomb,
            long_range,
        ]
    }

    /// What the pairs beyond the cutoff add to the energy and to each diagonal entry of the virial, times the volume, if
    /// the atoms there are spread evenly. As in LAMMPS, no factor scales it.
    pub fn tail(&self, system: &System) -> DVec2 {
        let tails: Vec<_> = self.terms.iter().flat_map(|term| term.potential.tails()).collect();
        let mut counts = vec![0.0; system.types()];
        if !tails.is_empty() {
            system.atoms.iter().for_each(|atom| counts[atom.kind as usize] += 1.0);
        }
        tails.into_iter().map(|([i, j], tail)| counts[i] * counts[j] * tail).sum()
    }
}

#[cfg(test)]
impl From<Arc<dyn Potential>> for ForceField {
    fn from(potential: Arc<dyn Potential>) -> Self {
        let acts = TypePairs::new(potential.elements().len(), true);
        Self::new(vec![Term::new(potential, acts)])
    }
}
