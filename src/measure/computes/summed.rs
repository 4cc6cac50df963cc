//! The computes that are sums of formulas over a group: `reduce`, `com`, `gyration`, `heat/flux`, `msd` and `vacf`.

use std::sync::Arc;

use super::on_host::with_non_gaussian;
use super::per_atom::velocity;
use crate::error::Result;
use crate::expr::{Expr, OfAtom};
use crate::measure::spelled_out::{mean, total};
use crate::measure::{Compute, Names, Needs, Reading, Scope, Shape, Sums, Update};
use crate::system::{AXES, COMPONENTS, ColumnId, Content, Group, System, Units};

/// From the sums to a compute's values.
type Finish = dyn Fn(&[f64]) -> Vec<f64> + Send + Sync;

pub(crate) struct Summed {
    sums: Arc<Sums>,
    finish: Box<Finish>,
    extensive: bool,
    stored: Vec<ColumnId>,
    /// What brings those columns up to date whenever it is sampled.
    update: Option<Arc<Update>>,
    /// Whether its first value is a scalar beside the vector of the rest.
    has_both: bool,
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
            stored: Vec::new(),
            update: None,
            has_both: false,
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

    /// The radius of gyration, and the six components of its tensor.
    pub fn gyration(names: &Names, group: Group) -> Self {
        let (mass, arm) = (Expr::name("mass"), [0, 1, 2].map(|axis| Expr::from(OfAtom::FromCorner(axis))));
        let second = COMPONENTS[..6].iter().map(|&[i, j]| arm[i].clone() * arm[j].clone());
        let terms = second.chain(arm.clone()).map(|term| mass.clone() * term).chain([mass.clone()]);
        let finish = |sums: &[f64]| {
            let means = means(sums);
            let tensor: Vec<_> = COMPONENTS[..6]
                .iter()
                .zip(&means)
                .map(|(&[i, j], second)| second - means[6 + i] * means[6 + j])
                .collect();
            [vec![tensor[..3].iter().sum::<f64>().max(0.0).sqrt()], tensor].concat()
        };
        Self { has_both: true, ..Self::new(names, Sums::new(group, terms.collect()), finish) }
    }

    /// From where the atoms are now.
    pub fn non_gaussian(names: &Names, group: Group, system: &mut System) -> Self {
        let places = system.add_column(Content::Place);
        let square = Expr::sum((0..3).map(|axis| Expr::from(OfAtom::Displacement(places, axis)).squared()));
        let sums = Sums::new(group, vec![square.clone(), square.squared(), 1.0.into()]);
        Self {
            stored: vec![places],
            ..Self::new(names, sums, |sums| with_non_gaussian([0, 1].map(|power| means(sums)[power])))
        }
    }

    /// From where the atoms are now or, `about_means`, from each one's mean place over that and all samples. It is less the way that
    /// their centre of mass has gone if `without_drift`.
    pub fn mean_square_displacement(
        names: &Names,
        group: Group,
        system: &mut System,
        [without_drift, about_means]: [bool; 2],
    ) -> Result<Self> {
        let (mut stored, mut update) = (vec![system.add_column(Content::Place)], None);
        let mut moved = [0, 1, 2].map(|axis| Expr::from(OfAtom::Displacement(stored[0], axis)));
        if about_means {
            let columns @ [means, samples] = [Content::Written; 2].map(|content| system.add_column(content));
            let [mean, count] =
                [means, samples].map(|column| move |axis| Expr::from(OfAtom::Stored(column, axis)));
            moved = [0, 1, 2].map(|axis| moved[axis].clone() - mean(axis));
            let new_means = (0..3).map(|axis| mean(axis) + moved[axis].clone() / (count(0) + 2.0));
            update = Some(names.add_update(columns.into(), new_means.chain([count(0) + 1.0]).collect())?);
            stored.extend(columns);
        }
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
        Ok(Self { stored, update, ..Self::new(names, sums, finish) })
    }

    /// With the velocities that the atoms have now.
    pub fn velocity_autocorrelation(names: &Names, group: Group, system: &mut System) -> Self {
        let first = system.add_column(Content::Velocity);
        let products = [0, 1, 2].map(|axis| velocity(axis) * OfAtom::Stored(first, axis));
        let sums = Sums::new(group, [&products[..], &[1.0.into()]].concat());
        Self { stored: vec![first], ..Self::new(names, sums, |sums| with_total(&means(sums))) }
    }

    fn reading(&self, sums: &[f64]) -> Reading {
        let mut values = (self.finish)(sums);
        let scalar = self.has_both.then(|| values.remove(0));
        let reading = Reading::of(values.clone(), vec![self.extensive; values.len()]);
        Reading { scalar: scalar.or(reading.scalar), ..reading }
    }
}

impl Compute for Summed {
    fn group(&self) -> Group {
        self.sums.group
    }

    fn shape(&self) -> Shape {
        self.reading(&vec![0.0; self.sums.terms.len()]).shape()
    }

    fn needs(&self, _: &Names) -> Result<Needs> {
        Ok(self.update.as_ref().map_or(Needs::NOTHING, |update| update.needs()))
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

    fn stored(&self) -> &[ColumnId] {
        &self.stored
    }
}
