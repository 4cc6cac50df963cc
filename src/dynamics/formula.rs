//! Variables and regions in fixes. What depends only on time is tabulated by the host, what differs from atom
//! to atom becomes WGSL, and anything else makes the run wait for the host at each step.

use super::joining::Joining;
use super::plan::Moment;
use crate::error::{Result, ensure};
use crate::expr::{Expr, Reference, Source, Variable};
use crate::measure::{Lowering, Needs, REGION_ROWS, Scope, Survey, Width};

impl Joining<'_, '_> {
    fn changes_with_state(&self, survey: &Survey) -> bool {
        survey.needs != Needs::NOTHING
            || survey.on_averages
            || (survey.on_cell && (self.plan.cell_changes || self.plan.follows_atoms))
    }

    /// A formula with one value at each step.
    pub fn input(&mut self, expr: &Expr, affects_forces: bool) -> Result<String> {
        self.adjusted_input(expr, affects_forces, Width::Single, |value, _| Ok(value))
    }

    /// The temperature that a thermostat aims for.
    pub fn temperature(&mut self, expr: &Expr, affects_forces: bool) -> Result<String> {
        self.plan.has_thermostat = true;
        self.adjusted_input(expr, affects_forces, Width::Single, |value, moment| {
            ensure!(value >= 0.0, "a thermostat's temperature is negative: {value}");
            Ok(moment.imposed_temperature.unwrap_or(value))
        })
    }

    fn adjusted_input(
        &mut self,
        expr: &Expr,
        affects_forces: bool,
        width: Width,
        adjust: fn(f64, &Moment<'_>) -> Result<f64>,
    ) -> Result<String> {
        let survey = self.scope.names.survey(expr)?;
        ensure!(!survey.per_atom, "its variable must be equal-style, with one value for all atoms");
        ensure!(
            !survey.fickle,
            "its variable depends on chance or on the real time, so the run could not be repeated"
        );
        let place = match expr {
            Expr::Reference(Reference { source: Source::Variable, id, .. }) => format!("in variable {id}: "),
            _ => String::new(),
        };
        let (expr, waits) = (self.simplified(expr)?, self.changes_with_state(&survey));
        if waits {
            self.plan.lockstep = Some(self.plan.lockstep.unwrap_or_default() | survey.needs);
            // Its value was last taken at half-step velocities, so only its form can show that it has not changed.
            self.plan.hash_in(format!("{expr:?}").as_bytes());
        }
        let first = self.tabulate(width.word_count(), affects_forces && !waits, move |moment, words| {
            let value = moment.scope.number(&expr).map_err(|error| error.prefixed(&place))?;
            adjust(value, moment).map(|value| words.extend(width.words(value)))
        });
        Ok(width.read(|word| format!("tick_word({}u)", first + word)))
    }

    /// Replaces the parts that are constant during the run by their values.
    fn simplified(&self, expr: &Expr) -> Result<Expr> {
        let survey = self.scope.names.survey(expr)?;
        Ok(match expr {
            _ if !survey.on_step && !self.changes_with_state(&survey) => {
                // A part without a value is an error only at a step that takes its branch.
                self.scope.number(expr).map_or_else(|_| expr.clone(), Expr::Number)
            }
            Expr::Apply(function, arguments) => Expr::Apply(
                function,
                arguments.iter().map(|argument| self.simplified(argument)).collect::<Result<_>>()?,
            ),
            Expr::Reference(Reference { source: Source::Variable, id, indices }) if indices.is_empty() => {
                match self.scope.names.variables.get(id)? {
                    Variable::Equal(formula) => self.simplified(formula)?,
                    _ => expr.clone(),
                }
            }
            _ => expr.clone(),
        })
    }
}

impl Lowering for Joining<'_, '_> {
    fn scope(&self) -> Scope<'_> {
        self.scope
    }

    fn uniform(&mut self, expr: &Expr, width: Width) -> Result<String> {
        self.adjusted_input(expr, true, width, |value, _| Ok(value))
    }

    fn region_row(&mut self, row: [f32; 4]) -> Option<String> {
        self.plan.region_rows += 1;
        (self.plan.region_rows <= REGION_ROWS).then(|| self.parameters("vec4<f32>", row))
    }
}
