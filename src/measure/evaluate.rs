//! Evaluating formulas on the host, for the system or for each of some atoms.

use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::{Attribute, Clock, Keyword, Names, Sample, View, is_property, lookup};
use crate::error::{Result, bail, ensure, error};
use crate::expr::{Expr, OfAtom, Variable};
use crate::potential::ForceField;
use crate::system::{ATOMS_A_THREAD, Region, SplitMix, System};
use crate::text::{self, Files};

/// All that a formula can refer to. A formula must have passed [`Names::survey`], and the sample must hold
/// what that asked for.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub names: &'a Names,
    pub files: &'a dyn Files,
    /// `None` before there is a box.
    view: Option<View<'a>>,
}

/// One value, or one for each of the atoms in question.
pub(super) enum Values {
    One(f64),
    Each(Vec<f64>),
}

impl Values {
    fn at(&self, row: usize) -> f64 {
        match self {
            Self::One(value) => *value,
            Self::Each(values) => values[row],
        }
    }
}

impl<'a> View<'a> {
    pub fn scope(&self) -> Scope<'a> {
        Scope { names: self.names, files: self.files, view: Some(*self) }
    }
}

impl<'a> Scope<'a> {
    pub fn new(names: &'a Names, files: &'a dyn Files) -> Self {
        Self { names, files, view: None }
    }

    pub fn at(self, system: &'a System, sample: &'a Sample, clock: Clock) -> Self {
        Self {
            view: Some(View {
                system,
                sample,
                clock: clock.following(&sample.fixes),
                names: self.names,
                files: self.files,
            }),
            ..self
        }
    }

    /// A force field with the factors of `hybrid/scaled` as they are at a step, if any of them is a variable.
    pub fn rescaled(
        self,
        field: &ForceField,
        system: &System,
        step: i64,
        clock: Clock,
    ) -> Result<Option<ForceField>> {
        field.rescaled(|formula| {
            self.names.check_factor(formula)?;
            self.at(system, &Sample::empty(system, step), clock).number(formula)
        })
    }

    pub fn view(&self) -> Result<&View<'a>> {
        self.view
            .as_ref()
            .ok_or_else(|| error!("the formula needs a box: make one with `create_box` or `read_data` first"))
    }

    /// The system with the sample's atoms.
    pub fn system(&self) -> Result<&'a System> {
        self.view()?.sample.system.as_ref().ok_or_else(|| error!("the atoms have not been sampled"))
    }

    /// A region as it is at this step.
    pub fn region(&self, id: &str) -> Result<Region> {
        let region = self.region_now(lookup(&self.names.regions, "region", id)?);
        region.map_err(|error| error.prefixed(&format!("region {id}: ")))
    }

    pub fn region_now(&self, formulas: &Region<Expr>) -> Result<Region> {
        let mut fault = None;
        let region = formulas.map(&mut |size| {
            self.number(size).map_err(|error| fault.get_or_insert(error).kind()).unwrap_or(0.0)
        });
        fault.or(region.flaw().map(|flaw| error!("{flaw}"))).map_or(Ok(region), Err)
    }

    /// Whether extensive thermo values are divided by the number of atoms.
    pub fn is_per_atom(&self) -> bool {
        self.view.is_some_and(|view| self.names.is_per_atom(view.system.units))
    }

    pub fn number(&self, expr: &Expr) -> Result<f64> {
        self.values(expr, None).map(|values| values.at(0))
    }

    /// The value for each of the atoms at these places in the system.
    pub fn for_atoms(&self, expr: &Expr, atoms: &[usize]) -> Result<Vec<f64>> {
        Ok(match self.values(expr, Some(atoms))? {
            Values::One(value) => vec![value; atoms.len()],
            Values::Each(values) => values,
        })
    }

    /// What `${name}` stands for.
    pub fn text(&self, name: &str) -> Result<String> {
        match self.names.variables.get(name)? {
            vector if vector.is_vector() => {
                let entries: Vec<_> =
                    self.entries(name)?.into_iter().map(|entry| text::general(entry, 15)).collect();
                Ok(format!("[{}]", entries.join(",")))
            }
            Variable::Format(other, format) => Ok(format.apply(self.number(&Expr::variable(other))?)),
            other => {
                other.text().map_or_else(|| Ok(text::general(self.number(&Expr::variable(name))?, 15)), Ok)
            }
        }
    }

    /// A value for each atom, or an error that names what has them if one value is wanted.
    pub(super) fn each(
        &self,
        what: &str,
        atoms: Option<&[usize]>,
        value: impl Fn(&System, usize) -> f64 + Sync,
    ) -> Result<Values> {
        let atoms = atoms
            .ok_or_else(|| error!("{what} has a value for each atom, where a single value is needed"))?;
        let system = self.system()?;
        Ok(Values::Each(
            atoms.par_iter().with_min_len(ATOMS_A_THREAD).map(|&index| value(system, index)).collect(),
        ))
    }

    pub(super) fn values(&self, expr: &Expr, atoms: Option<&[usize]>) -> Result<Values> {
        let all = |arguments: &[Expr]| {
            arguments.iter().map(|argument| self.values(argument, atoms)).collect::<Result<Vec<_>>>()
        };
        if let Some(choice) = expr.as_choice() {
            return self.choice(choice, atoms);
        }
        match expr {
            Expr::Number(value) => Ok(Values::One(*value)),
            // It is known without a box, so that it can name the file which a replica starts from.
            Expr::Name(name) if name == "part" => Ok(Values::One(self.names.surroundings.replica as f64)),
            Expr::Name(name) => match (Keyword::named(name), Attribute::named(name)) {
                (Some(keyword), _) => Ok(Values::One(keyword.value(self.view()?, self.is_per_atom()))),
                (_, Some(attribute)) => self.each(&format!("`{name}`"), atoms, |system, index| {
                    (attribute.get)(system, &system.atoms[index])
                }),
                _ if is_property(name) => self.values(&self.names.property(name)?, atoms),
                _ => bail!("`{name}` is not a supported thermo keyword or atom attribute"),
            },
            Expr::Apply(function, arguments) => {
                let arguments = all(arguments)?;
                let row = |row| {
                    function
                        .apply(&[0, 1, 2, 3].map(|i| arguments.get(i).map_or(0.0, |values| values.at(row))))
                };
                match atoms.filter(|_| arguments.iter().any(|values| matches!(values, Values::Each(_)))) {
                    // If some atom has no value, the first such names the error.
                    Some(atoms) => (0..atoms.len())
                        .into_par_iter()
                        .with_min_len(ATOMS_A_THREAD)
                        .map(row)
                        .map(Result::ok)
                        .collect::<Option<_>>()
                        .map_or_else(|| (0..atoms.len()).map(row).collect(), Ok)
                        .map(Values::Each),
                    None => row(0).map(Values::One),
                }
            }
            Expr::Random { normal, arguments } => {
                let arguments = all(arguments)?;
                let seed = SplitMix::new(self.names.draws.fetch_add(1, Ordering::Relaxed), 0).bits();
                let draw = |row: usize| {
                    let [first, second, given_seed] = [0, 1, 2].map(|i| arguments[i].at(row));
                    let mut random = SplitMix::new(seed ^ given_seed as u64, row as u64);
                    if *normal {
                        first + second * random.gaussian()
                    } else {
                        first + (second - first) * random.uniform()
                    }
                };
                Ok(atoms.map_or_else(
                    || Values::One(draw(0)),
                    |atoms| Values::Each((0..atoms.len()).map(draw).collect()),
                ))
            }
            Expr::Query(name, arguments) => self.query(name, arguments, atoms),
            Expr::Reduce(name, reference) => reduce(name, &self.vector(reference)?).map(Values::One),
            Expr::Reference(reference) => self.reference(reference, atoms),
            Expr::OneAtom(parts) => {
                let sums = self.names.sums_of_atom(parts).values(self)?;
                ensure!(sums[0][1] > 0.0, "there is no atom with the id {}", self.number(&parts[1])?);
                Ok(Values::One(sums[0][0]))
            }
            Expr::Faulty(fault) => Err(fault.clone()),
            Expr::OfAtom(value) => self.of_atom(value, atoms),
            Expr::OfSystem(_) => bail!("a formula for the GPU has reached the host"),
        }
    }

    /// Evaluates each branch of a `ternary` only for the atoms that take it.
    fn choice(&self, [condition, yes, no]: &[Expr; 3], atoms: Option<&[usize]>) -> Result<Values> {
        let (mut values, atoms) = match self.values(condition, atoms)? {
            Values::One(condition) => return self.values(if condition != 0.0 { yes } else { no }, atoms),
            Values::Each(conditions) => (conditions, atoms.unwrap_or_default()),
        };
        let (taking, others): (Vec<_>, Vec<_>) = (0..atoms.len()).partition(|&row| values[row] != 0.0);
        for (branch, rows) in [(yes, taking), (no, others)].into_iter().filter(|(_, rows)| !rows.is_empty()) {
            let found = self.values(branch, Some(&rows.iter().map(|&row| atoms[row]).collect::<Vec<_>>()))?;
            rows.into_iter().enumerate().for_each(|(place, row)| values[row] = found.at(place));
        }
        Ok(Values::Each(values))
    }

    fn of_atom(&self, value: &OfAtom, atoms: Option<&[usize]>) -> Result<Values> {
        let (sample, what) = (self.view()?.sample, "a per-atom compute");
        match *value {
            OfAtom::Member(group) => {
                self.each(what, atoms, |system, index| system.atoms[index].is_in(group).into())
            }
            OfAtom::Coordinate { axis, is_unwrapped: false } => {
                self.each(what, atoms, |system, index| system.atoms[index].position[axis])
            }
            OfAtom::FromCorner(axis) | OfAtom::Coordinate { axis, .. } => {
                self.each(what, atoms, |system, index| system.unwrapped(&system.atoms[index])[axis])
            }
            OfAtom::Energy => self.each(what, atoms, |_, index| sample.energies[index]),
            OfAtom::Virial(component) => self.each(what, atoms, |_, index| sample.virials[index][component]),
            OfAtom::Centroid(component) => {
                self.each(what, atoms, |_, index| sample.centroids[index][component])
            }
            OfAtom::Stored(column, axis) => {
                let vectors = &self.system()?.columns.find(column)?.1.values;
                self.each(what, atoms, |_, index| vectors[index][axis])
            }
            OfAtom::Displacement(column, axis) => {
                let places = &self.system()?.columns.find(column)?.1.values;
                self.each(what, atoms, |system, index| {
                    (system.unwrapped(&system.atoms[index]) - places[index])[axis]
                })
            }
        }
    }

    pub(super) fn variable(&self, name: &str, atoms: Option<&[usize]>) -> Result<Values> {
        let inside = |error: crate::error::Error| error.prefixed(&format!("in variable {name}: "));
        match self.names.variables.get(name)? {
            Variable::Equal(formula) => self.values(formula, None).map_err(inside),
            Variable::Atom(formula) if atoms.is_some() => self.values(formula, atoms).map_err(inside),
            Variable::AtomFile(sets) => self.each(&format!("variable {name}"), atoms, |system, index| {
                sets[0].get(&system.atoms[index].id).copied().unwrap_or(0.0)
            }),
            Variable::Internal(value) => Ok(Values::One(*value)),
            vector if vector.is_vector() => {
                bail!("variable {name} is a vector: name an entry, as in v_{name}[1]")
            }
            Variable::Atom(_) => {
                bail!("variable {name} has a value for each atom, where a single value is needed")
            }
            _ => text::number(self.text(name)?.trim(), &format!("variable {name}")).map(Values::One),
        }
    }
}

fn reduce(name: &str, values: &[f64]) -> Result<f64> {
    let (count, sum) = (values.len() as f64, values.iter().sum::<f64>());
    Ok(match name {
        "sum" => sum,
        "ave" => sum / count,
        "min" => values.iter().copied().fold(f64::INFINITY, f64::min),
        "max" => values.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        "trap" => sum - 0.5 * (values[0] + values[values.len() - 1]),
        _ => {
            ensure!(values.len() > 1, "a slope needs at least two values");
            let moment: f64 =
                values.iter().enumerate().map(|(i, value)| (i as f64 - 0.5 * (count - 1.0)) * value).sum();
            moment * 12.0 / (count * (count * count - 1.0))
        }
    })
}
