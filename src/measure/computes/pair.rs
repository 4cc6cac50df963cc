//! `compute pair`: the energy of one term of the force field.

use crate::error::{Result, ensure};
use crate::measure::{Compute, Names, Needs, Reading, Scope, Shape};
use crate::potential::take_term;
use crate::system::Group;

pub(crate) struct PairEnergy {
    /// The term's style, and perhaps which of several it is. The pair style may change after the compute is defined.
    pub words: Vec<String>,
    /// Whether only the Coulomb energy is asked for, which no style has.
    pub coulomb: bool,
}

impl PairEnergy {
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
        Shape { scalar: true, ..Shape::default() }
    }

    fn needs(&self, names: &Names) -> Result<Needs> {
        self.term(names).map(|_| Needs::TOTALS)
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        let energy =
            scope.view()?.sample.term_energies.get(self.term(scope.names)?).filter(|_| !self.coulomb);
        Ok(Reading::of(vec![energy.copied().unwrap_or(0.0)], vec![true]))
    }
}
