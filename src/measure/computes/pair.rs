//! `compute pair`: the energy of one term of the force field.

use crate::error::{Result, ensure};
use crate::measure::{Compute, Names, Needs, Reading, Scope, Shape};
use crate::potential::{TermEnergy, take_term};
use crate::system::Group;

pub(crate) struct PairEnergy {
    /// The term's style, and perhaps which of several it is. The pair style may change after the compute is defined.
    words: Vec<String>,
    /// Whether only the energy of the charges is asked for, or only the rest.
    only_charges: Option<bool>,
    /// The length of its vector.
    parts: usize,
}

impl PairEnergy {
    pub fn new(words: Vec<String>, only_charges: Option<bool>, names: &Names) -> Result<Self> {
        let energy = Self { words, only_charges, parts: 0 };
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
        let term = scope.names.field.iter().flat_map(|field| &field.terms).nth(self.term(scope.names)?);
        let coulomb = term.and_then(|term| term.potential.coulomb()).map_or(0.0, |_| parts.x);
        let scalar =
            Some(self.only_charges.map_or(whole, |charges| if charges { coulomb } else { whole - coulomb }));
        Ok(Reading { scalar, extensive_scalar: true, ..Reading::of(vector, vec![true; self.parts]) })
    }
}
