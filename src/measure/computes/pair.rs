//! `compute pair`: the energy of one term of the force field.

use crate::error::{Result, ensure};
use crate::measure::{Compute, Names, Needs, Reading, Scope, Shape};
use crate::potential::{TermEnergy, take_term};
use crate::system::Group;

pub(crate) struct PairEnergy {
    /// The term's style, and perhaps which of several it is. The pair style may change after the compute is defined.
    words: Vec<String>,
    /// Whether only the Coulomb energy is asked for, which no style has.
    coulomb: bool,
    /// The length of its vector.
    parts: usize,
}

impl PairEnergy {
    pub fn new(words: Vec<String>, coulomb: bool, names: &Names) -> Result<Self> {
        let energy = Self { words, coulomb, parts: 0 };
        Ok(Self { parts: names.term_parts.get(energy.term(names)?).copied().unwrap_or(0), ..energy })
    }

    fn term(&self, names: &Names) -> Result<usize> {
        let words: Vec<_> = self.words.iter().map(String::as_str).collect();
        let mut rest = &words[..];
        let place = take_term(&names.term_names, &mut rest)?;
        ensure!(matches!(rest, [] | ["1"]), "the pair style has `{}` only once", words[0]);
        Ok(place)
    }
}

impl Compute for PairEnergy {
    fn group(&self) -> Group {
        Group::ALL
    }

    fn shape(&self) -> Shape {
        Shape { scalar: true, vector: self.parts, ..Shape::default() }
    }

    fn needs(&self, names: &Names) -> Result<Needs> {
        self.term(names).map(|_| Needs::TOTALS)
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        let energies = &scope.view()?.sample.term_energies;
        let TermEnergy { whole, parts } = energies.get(self.term(scope.names)?).copied().unwrap_or_default();
        let vector = [whole - parts.element_sum(), parts.x, parts.y][..self.parts].to_vec();
        let scalar = Some(if self.coulomb { 0.0 } else { whole });
        Ok(Reading { scalar, extensive_scalar: true, ..Reading::of(vector, vec![true; self.parts]) })
    }
}
