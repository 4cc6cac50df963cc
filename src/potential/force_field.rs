//! A force field: the terms whose energies add up to the potential energy. A plain pair style gives one, and a hybrid one a
//! term for each sub-style.

use std::sync::Arc;

use super::{Potential, Scratch, TermKernels};
use crate::error::Result;
use crate::neighbor::{TermTypes, Usage};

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
    pub kernels: TermKernels,
}

impl Term {
    pub fn new(potential: Arc<dyn Potential>, acts: TypePairs) -> Self {
        Self { kernels: potential.kernels(), potential, acts }
    }

    pub fn usage(&self) -> Usage {
        let TermKernels { cutoff, scratch, fast_path, .. } = &self.kernels;
        Usage {
            cutoff: *cutoff,
            types: Box::new(TermTypes::new(self.potential.elements(), |pair| self.acts.has(pair))),
            visits_triplets: *scratch != Scratch::None,
            stores_scratch: *scratch == Scratch::Stored,
            differs_by_element: fast_path.as_ref().is_some_and(|path| path.differs_by_element),
        }
    }
}

#[derive(Clone)]
pub(crate) struct ForceField {
    pub terms: Vec<Term>,
    /// Each atom type's element, and the elements' names. Unless one term acts on all, each type is an element of its own.
    pub elements: Vec<u32>,
    pub element_names: Vec<String>,
}

impl ForceField {
    /// There must be at least one term.
    pub fn new(mut terms: Vec<Term>) -> Self {
        if let [Term { potential, acts, .. }] = &terms[..]
            && acts.is_full()
        {
            let (elements, element_names) =
                (potential.elements().to_vec(), potential.element_names().to_vec());
            return Self { terms, elements, element_names };
        }
        // The terms add into the same sums, which must have the range for the strongest.
        let sum_scale = terms.iter().map(|term| term.kernels.sum_scale).fold(f64::INFINITY, f64::min);
        for Term { kernels, .. } in &mut terms {
            (kernels.sum_scale, kernels.fast_path) = (sum_scale, None);
        }
        let name_of = |kind: usize| {
            let holders = terms.iter().filter(|term| term.acts.has_type(kind)).map(|term| &term.potential);
            // A style that takes a file knows the chemical element.
            let potential = holders.min_by_key(|potential| potential.coefficients([kind; 2]).is_some());
            let name = potential
                .map(|potential| potential.element_names()[potential.elements()[kind] as usize].clone());
            name.unwrap_or(format!("type {}", kind + 1))
        };
        let types = terms[0].acts.types();
        Self {
            elements: (0..types as u32).collect(),
            element_names: (0..types).map(name_of).collect(),
            terms,
        }
    }

    /// Its only term, if that acts between all types. Atoms then carry its elements, and it may fuse with the step.
    pub fn sole_term(&self) -> Option<&Term> {
        self.terms.first().filter(|term| self.terms.len() == 1 && term.acts.is_full())
    }

    /// The distance beyond which no two atoms interact.
    pub fn cutoff(&self) -> f64 {
        self.terms.iter().map(|term| term.potential.cutoff()).fold(0.0, f64::max)
    }

    /// The kernels of the term that reaches furthest on the GPU, whose cutoff and skin the lists have.
    pub fn longest(&self) -> &TermKernels {
        let kernels = self.terms.iter().map(|term| &term.kernels);
        kernels.fold(
            &self.terms[0].kernels,
            |longest, next| if next.cutoff > longest.cutoff { next } else { longest },
        )
    }

    /// What the GPU multiplies forces and energies by before it sums them as integers.
    pub fn sum_scale(&self) -> f64 {
        self.terms[0].kernels.sum_scale
    }

    pub fn check_strength(&self) -> Result<()> {
        self.terms[0].kernels.check_strength()
    }
}

#[cfg(test)]
impl From<Arc<dyn Potential>> for ForceField {
    fn from(potential: Arc<dyn Potential>) -> Self {
        let acts = TypePairs::new(potential.elements().len(), true);
        Self::new(vec![Term::new(potential, acts)])
    }
}
