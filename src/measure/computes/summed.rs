//! The computes that are sums of formulas over a group: `reduce`, `com`, `heat/flux`, `msd` and `vacf`.

use std::sync::Arc;

use super::per_atom::velocity;
use crate::error::Result;
use crate::expr::{Expr, OfAtom};
use crate::measure::spelled_out::{mean, total};
use crate::measure::{Compute, Names, Reading, Scope, Shape, Sums};
use crate::system::{AXES, COMPONENTS, ColumnId, Content, Group, System, Units};

/// From the sums to a compute's values.
type Finish = dyn Fn(&[f64]) -> Vec<f64> + Send + Sync;

pub(crate) struct Summed {
    sums: Arc<Sums>,
    finish: Box<Finish>,
    extensive: bool,
    stored: Option<ColumnId>,
    /// `Some` if its values are simply its sums, or if `true`, their [`means`].
    is_mean: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reduction {
    Sum,
    Mean,
    Least,
    Most,
    /// Of terms that are not negative, and so 0 for no atoms.
    LeastSize,
    MostSize,
}

/// Each sum but the last, divided by the last, or 0 for no atoms.
fn means(sums: &[f64]) -> Vec<f64> {
    let (parts, total) = (&sums[..sums.len() - 1], sums[sums.len() - 1]);
    parts.iter().map(|part| if total > 0.0 { part / total } else { 0.0 }).collect()
}

fn with_total(components: &[f64]) -> Vec<f64> {
    [components, &[components.iter().sum()]].concat()
}

impl Summed {
    fn new(names: &Names, sums: Sums, finish: impl Fn(&[f64]) -> Vec<f64> + Send + Sync + 'static) -> Self {
        Self {
            sums: names.register(sums),
            finish: Box::new(finish),
            extensive: false,
            stored: None,
            is_mean: None,
        }
    }

    /// Over the atoms of a group for which `chosen` is 1.
    pub fn reduction(
        names: &Names,
        group: Group,
        chosen: Expr,
        how: Reduction,
        mut terms: Vec<Expr>,
    ) -> Self {
        let sums = |terms| Sums::new(group, terms).binned(chosen, 1);
        match how {
            Reduction::Sum => Self {
                extensive: true,
                is_mean: Some(false),
                ..Self::new(names, sums(terms), <[f64]>::to_vec)
            },
            Reduction::Mean => {
                terms.push(1.0.into());
                Self { is_mean: Some(true), ..Self::new(names, sums(terms), means) }
            }
            Reduction::Least | Reduction::Most | Reduction::LeastSize | Reduction::MostSize => {
                let sign = if matches!(how, Reduction::Most | Reduction::MostSize) { 1.0 } else { -1.0 };
                let of_sizes = matches!(how, Reduction::LeastSize | Reduction::MostSize);
                let signed = sums(terms.into_iter().map(|term| term * sign).collect());
                Self::new(names, signed.of_largest(true), move |most| {
                    let value =
                        |&most: &f64| if of_sizes && most == Sums::LOWEST { 0.0 } else { 0.0 + sign * most };
                    most.iter().map(value).collect()
                })
            }
        }
    }

    pub fn centre_of_mass(names: &Names, group: Group) -> Self {
        let moments = AXES.map(|axis| Expr::name("mass") * Expr::name(format!("{axis}u")));
        let sums = Sums::new(group, [&moments[..], &[Expr::name("mass")]].concat());
        Self { is_mean: Some(true), ..Self::new(names, sums, means) }
    }

    /// Σ (e v − S v), then its first part alone, from each atom's energy and the six or nine components of its stress.
    pub fn heat_flux(names: &Names, group: Group, units: Units, energy: Expr, stress: &[Expr]) -> Self {
        let component = |row: usize, column: usize| {
            let find = |wanted| COMPONENTS[..stress.len()].iter().position(|&component| component == wanted);
            stress[find([row, column]).or(find([column, row])).unwrap_or(0)].clone()
        };
        let carried = [0, 1, 2].map(|axis| energy.clone() * velocity(axis));
        let work =
            [0, 1, 2].map(|row| Expr::sum((0..3).map(|column| component(row, column) * velocity(column))));
        let finish = move |sums: &[f64]| {
            let total = [0, 1, 2].map(|axis| sums[axis] - sums[3 + axis] / units.to_pressure());
            [&total, &sums[..3]].concat()
        };
        Self { extensive: true, ..Self::new(names, Sums::new(group, [carried, work].concat()), finish) }
    }

    /// From where the atoms are now, less the way that their centre of mass has gone if `without_drift`.
    pub fn mean_square_displacement(
        names: &Names,
        group: Group,
        system: &mut System,
        without_drift: bool,
    ) -> Self {
        let places = system.add_column(Content::Place);
        let moved = [0, 1, 2].map(|axis| Expr::from(OfAtom::Displacement(places, axis)));
        let (terms, finish): (_, &Finish) = if without_drift {
            // The drift's square will cancel, so its part is squared without rounding.
            let whole = moved.clone().map(|way| Expr::call("round", [way]));
            let rest = [0, 1, 2].map(|axis| {
                (moved[axis].clone() - whole[axis].clone()) * (moved[axis].clone() + whole[axis].clone())
            });
            let weighted = moved.clone().map(|way| Expr::name("mass") * way);
            let terms = [&weighted[..], &[Expr::name("mass")], &whole.map(Expr::squared), &rest, &moved];
            (terms.concat(), &|sums| {
                let (drift, mean) = (means(&sums[..4]), means(&sums[4..]));
                let square = |axis: usize| {
                    mean[axis] + mean[3 + axis] - drift[axis] * (2.0 * mean[6 + axis] - drift[axis])
                };
                with_total(&[0, 1, 2].map(|axis| square(axis).max(0.0)))
            })
        } else {
            (moved.map(Expr::squared).into(), &|sums| with_total(&means(sums)))
        };
        let sums = Sums::new(group, [terms, vec![1.0.into()]].concat());
        Self { stored: Some(places), ..Self::new(names, sums, finish) }
    }

    /// With the velocities that the atoms have now.
    pub fn velocity_autocorrelation(names: &Names, group: Group, system: &mut System) -> Self {
        let first = system.add_column(Content::Velocity);
        let products = [0, 1, 2].map(|axis| velocity(axis) * OfAtom::Stored(first, axis));
        let sums = Sums::new(group, [&products[..], &[1.0.into()]].concat());
        Self { stored: Some(first), ..Self::new(names, sums, |sums| with_total(&means(sums))) }
    }

    fn reading(&self, sums: &[f64]) -> Reading {
        let values = (self.finish)(sums);
        let extensive = vec![self.extensive; values.len()];
        Reading::of(values, extensive)
    }
}

impl Compute for Summed {
    fn group(&self) -> Group {
        self.sums.group
    }

    fn shape(&self) -> Shape {
        self.reading(&vec![0.0; self.sums.terms.len()]).shape()
    }

    fn sums(&self) -> Option<&Sums> {
        Some(&self.sums)
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        Ok(self.reading(&self.sums.values(scope)?[0]))
    }

    fn as_formula(&self, _: &Scope<'_>, entry: Option<usize>) -> Result<Option<Expr>> {
        let Sums { group, bin, terms, .. } = &*self.sums;
        let sum = |term: &Expr| total(*group, Expr::call("ternary", [bin.clone(), term.clone(), 0.0.into()]));
        let own = sum(&terms[entry.unwrap_or(0)]);
        Ok(self.is_mean.map(|is_mean| if is_mean { mean(own, sum(&terms[terms.len() - 1])) } else { own }))
    }

    fn stored(&self) -> Option<ColumnId> {
        self.stored
    }
}
