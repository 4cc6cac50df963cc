//! Sums of formulas over atoms, perhaps in bins: what most global computes and all profiles are made of.
//! During a run the GPU takes them, if it can. Otherwise they are taken here, from the sampled atoms.

use std::sync::Arc;

use super::Scope;
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::system::{Group, Region};

#[derive(Clone, Debug)]
pub(crate) struct Sums {
    pub group: Group,
    /// Each atom's bin, from 1 to `bins`, or 0 to leave it out.
    pub bin: Expr,
    pub bins: usize,
    pub terms: Vec<Expr>,
    /// Whether the largest term takes the place of the sum.
    pub maxima: bool,
    /// What stands for it in [`Needs`](super::Needs), or 0 if it is to be taken on the host.
    pub(super) bit: super::Handles,
}

impl Sums {
    /// What [`Self::maxima`] gives for no atoms.
    pub const LOWEST: f64 = -Region::FAR;

    pub fn new(group: Group, terms: Vec<Expr>) -> Self {
        Self { group, bin: Expr::Number(1.0), bins: 1, terms, maxima: false, bit: 0 }
    }

    pub fn binned(self, bin: Expr, bins: usize) -> Self {
        Self { bin, bins, ..self }
    }

    pub fn of_largest(self, maxima: bool) -> Self {
        Self { maxima, ..self }
    }

    /// Whether a sample can be asked for them.
    pub fn is_registered(&self) -> bool {
        self.bit != 0
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Expr> {
        self.terms.iter().chain([&self.bin])
    }

    /// For each bin, each term's sum.
    pub fn values(&self, scope: &Scope<'_>) -> Result<Arc<Vec<Vec<f64>>>> {
        let sample = scope.view()?.sample;
        let Some((_, taken)) = sample.sums.iter().find(|(bit, _)| *bit == self.bit) else {
            return sample.derived.get(&self.terms[..], || self.take(scope));
        };
        ensure!(
            taken.iter().flatten().all(|sum| sum.is_finite()),
            "a formula has no finite value for some atom"
        );
        Ok(taken.clone())
    }

    fn take(&self, scope: &Scope<'_>) -> Result<Vec<Vec<f64>>> {
        let members = scope.system()?.indices(self.group);
        self.take_in_bins(scope, scope.for_atoms(&self.bin, &members)?, members)
    }

    /// Takes them on the host over some atoms, whose bins are given.
    pub fn take_in_bins(
        &self,
        scope: &Scope<'_>,
        bins: Vec<f64>,
        members: Vec<usize>,
    ) -> Result<Vec<Vec<f64>>> {
        let (atoms, bins): (Vec<_>, Vec<_>) =
            members.into_iter().zip(bins).filter(|&(_, bin)| bin >= 1.0 && bin <= self.bins as f64).unzip();
        let mut sums = vec![vec![if self.maxima { Self::LOWEST } else { 0.0 }; self.terms.len()]; self.bins];
        for (column, term) in self.terms.iter().enumerate() {
            for (&bin, value) in bins.iter().zip(scope.for_atoms(term, &atoms)?) {
                let sum = &mut sums[bin as usize - 1][column];
                *sum = if self.maxima { sum.max(value) } else { *sum + value };
            }
        }
        Ok(sums)
    }
}
