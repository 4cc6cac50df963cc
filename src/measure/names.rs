//! The table of what a script has named, and what a formula over those names depends on.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::compute::{PotentialEnergy, Pressure};
use super::keywords::Dependence;
use super::{Attribute, Compute, Keyword, Needs};
use crate::error::{Result, ensure, error};
use crate::expr::{Expr, Reference, Source, Variable, Variables};
use crate::system::{Region, Thermometer};

/// The deepest nesting, and the most terms, of a formula with all its variables written out.
const MAX_DEPTH: usize = 1200;
const MAX_TERMS: usize = 100_000;

pub(crate) struct Names {
    pub variables: Variables,
    pub computes: HashMap<String, Arc<dyn Compute>>,
    pub regions: HashMap<String, Region>,
    /// What `temp`, `ke` and `press` go by.
    pub thermometer: Thermometer,
    /// Whether extensive thermo values are per atom. By default they are in reduced units.
    pub per_atom: Option<bool>,
    /// How often `random` and `normal` have been evaluated.
    pub(super) draws: AtomicU64,
}

impl Default for Names {
    fn default() -> Self {
        let computes: [(&str, Arc<dyn Compute>); 3] = [
            ("thermo_temp", Arc::new(Thermometer::default())),
            ("thermo_pe", Arc::new(PotentialEnergy)),
            ("thermo_press", Arc::new(Pressure)),
        ];
        Self {
            variables: Variables::default(),
            computes: computes.into_iter().map(|(id, compute)| (id.to_owned(), compute)).collect(),
            regions: HashMap::new(),
            thermometer: Thermometer::default(),
            per_atom: None,
            draws: AtomicU64::new(0),
        }
    }
}

/// Looks up something that the script has named.
pub(crate) fn lookup<'a, T>(table: &'a HashMap<String, T>, what: &str, id: &str) -> Result<&'a T> {
    table
        .get(id)
        .ok_or_else(|| error!("there is no {what} `{id}`").suggest(id, table.keys().map(String::as_str)))
}

/// Refuses a formula with a bare name that is neither a thermo keyword nor an attribute of atoms.
pub(crate) fn check_names(expr: &Expr) -> Result<()> {
    match expr {
        Expr::Name(name) if Keyword::named(name).is_none() && Attribute::named(name).is_none() => {
            let error = error!("`{name}` is not a supported thermo keyword or atom attribute");
            Err(error
                .help(format!("a variable is written v_{name}"))
                .suggest(name, Keyword::names().chain(Attribute::names())))
        }
        _ => expr.children().iter().try_for_each(check_names),
    }
}

/// What a formula depends on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Survey {
    /// What must be sampled to evaluate it on the host.
    pub needs: Needs,
    /// Whether it has a value for each atom.
    pub per_atom: bool,
    pub on_step: bool,
    pub on_cell: bool,
    /// Whether it can have another value in the same state: by chance, or by the clock on the wall.
    pub fickle: bool,
    terms: usize,
}

impl Names {
    /// Forgets all that `clear` does.
    pub fn clear(&mut self) {
        *self = Self {
            variables: std::mem::take(&mut self.variables),
            draws: std::mem::take(&mut self.draws),
            ..Self::default()
        };
    }

    /// Also finds undefined variables and computes, and formulas that are circular or too large to evaluate.
    pub fn survey(&self, expr: &Expr) -> Result<Survey> {
        let mut survey = Survey::default();
        self.visit(expr, &mut survey, &mut Vec::new(), 0)?;
        Ok(survey)
    }

    fn visit(&self, expr: &Expr, survey: &mut Survey, open: &mut Vec<String>, depth: usize) -> Result<()> {
        survey.terms += 1;
        ensure!(
            depth <= MAX_DEPTH && survey.terms <= MAX_TERMS,
            "with its variables written out, the formula is too large"
        );
        match expr {
            Expr::Number(_) | Expr::Apply(..) => {}
            Expr::Random { .. } => survey.fickle = true,
            Expr::Name(name) => match Keyword::named(name) {
                Some(keyword) => {
                    survey.needs = survey.needs | keyword.needs(self.thermometer);
                    survey.on_step |= keyword.dependence == Dependence::Step;
                    survey.on_cell |= keyword.dependence == Dependence::Cell;
                    survey.fickle |= keyword.dependence == Dependence::WallClock;
                }
                None => (survey.needs.atoms, survey.per_atom) = (true, true),
            },
            Expr::Query(name, arguments) => {
                survey.per_atom |= name.ends_with("mask");
                survey.needs.atoms |= !super::query::is_constant(name, arguments);
            }
            Expr::Reference(reference) | Expr::Reduce(_, reference) => {
                self.visit_reference(reference, survey, open, depth)?
            }
        }
        expr.children().iter().try_for_each(|child| self.visit(child, survey, open, depth + 1))
    }

    fn visit_reference(
        &self,
        Reference { source, id, .. }: &Reference,
        survey: &mut Survey,
        open: &mut Vec<String>,
        depth: usize,
    ) -> Result<()> {
        match source {
            Source::Fix => survey.needs.totals = true,
            Source::Compute => {
                let compute = lookup(&self.computes, "compute", id)?;
                survey.needs = survey.needs | compute.needs(self.thermometer);
                survey.per_atom |= compute.columns().is_some();
            }
            Source::Variable => {
                ensure!(!open.contains(id), "variable {id} is defined in terms of itself");
                open.push(id.clone());
                match self.variables.get(id)? {
                    Variable::Equal(formula) => self.visit(formula, survey, open, depth + 1)?,
                    Variable::Atom(formula) => {
                        (survey.needs.atoms, survey.per_atom) = (true, true);
                        self.visit(formula, survey, open, depth + 1)?;
                    }
                    Variable::Format(other, _) => {
                        self.visit(&Expr::variable(other), survey, open, depth + 1)?
                    }
                    Variable::Index(_) | Variable::Loop { .. } | Variable::String(_) => {}
                }
                open.pop();
            }
        }
        Ok(())
    }
}
