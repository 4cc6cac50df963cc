//! Variables and regions in fixes.
//!
//! What depends only on time is tabulated by the host, and what differs from atom to atom becomes WGSL. A formula of group
//! functions such as `xcm` becomes sums over atoms and a global hook. Anything else makes the run wait for the host at
//! each step.

use glam::Vec4;

use super::handle::{Argument, Code, Handle, call};
use super::plan::TickContext;
use super::step_builder::StepBuilder;
use crate::error::{Result, ensure};
use crate::expr::{Expr, Reference, Source, Variable};
use crate::gpu::wgsl;
use crate::measure::{GroupSum, Lowering, Needs, REGION_ROWS, Scope, Survey, Width};
use crate::system::Group;

/// A formula of sums over atoms. Its hooks are put in ahead of the first hook that uses its result.
pub(super) struct SummedFormula {
    pub result: String,
    pub gathering: Vec<Code>,
    pub evaluation: Code,
}

impl StepBuilder<'_, '_> {
    fn changes_with_state(&self, survey: &Survey) -> bool {
        survey.needs != Needs::NOTHING
            || survey.on_averages
            || (survey.on_cell && (self.plan.cell_changes || self.plan.follows_atoms))
    }

    /// A formula with one value at each step.
    pub fn input(&mut self, expr: &Expr) -> Result<Handle<f32>> {
        self.uniform(expr, Width::Single).map(Handle::from_text)
    }

    /// A formula that may have a value for each atom, for a hook on atoms.
    pub fn per_atom(&mut self, expr: &Expr) -> Result<Handle<f32>> {
        self.add_formula_sources();
        self.lower(expr).map(Handle::from_text)
    }

    /// Whether the atom is in a group, and in a region if one is named.
    pub fn selected(&mut self, group: Group, region: Option<&String>) -> Result<Handle<bool>> {
        self.add_formula_sources();
        self.selection(group, region).map(Handle::from_text)
    }

    /// The temperature that a thermostat aims for.
    pub fn temperature(&mut self, expr: &Expr) -> Result<Handle<f32>> {
        self.plan.has_thermostat = true;
        let wanted = self.tabulated(expr, Width::Single, |value, tick| {
            ensure!(value >= 0.0, "a thermostat's temperature is negative: {value}");
            Ok(tick.imposed_temperature.unwrap_or(value))
        });
        wanted.map(Handle::from_text)
    }

    fn add_formula_sources(&mut self) {
        self.source(wgsl!("measure/formula"));
        self.source(wgsl!("lib/double"));
    }

    fn survey_of_uniform(&self, expr: &Expr) -> Result<Survey> {
        let survey = self.scope.names.survey(expr)?;
        ensure!(!survey.per_atom, "its variable must be equal-style, with one value for all atoms");
        ensure!(
            !survey.fickle,
            "its variable depends on chance or on the real time, so the run could not be repeated"
        );
        Ok(survey)
    }

    /// Has the host evaluate a formula for each tick.
    fn tabulated(
        &mut self,
        expr: &Expr,
        width: Width,
        adjust: fn(f64, &TickContext<'_>) -> Result<f64>,
    ) -> Result<String> {
        let survey = self.survey_of_uniform(expr)?;
        let place = match expr {
            Expr::Reference(Reference { source: Source::Variable, id, .. }) => format!("in variable {id}: "),
            _ => String::new(),
        };
        let (expr, waits) = (self.simplified(expr)?, self.changes_with_state(&survey));
        let form = format!("{expr:?}");
        let first = self.tabulate(width.word_count(), move |tick, words| {
            let value = tick.scope.number(&expr).map_err(|error| error.prefixed(&place))?;
            adjust(value, tick).map(|value| words.extend(width.words(value)))
        });
        if waits {
            self.plan.lockstep = Some(self.plan.lockstep.unwrap_or_default() | survey.needs);
            // Its value was last taken at half-step velocities, so only its form can show that it has not changed.
            self.only_for_steps();
            self.plan.hash_in(form.as_bytes());
        }
        Ok(width.read(|word| format!("tick_word({}u)", first as usize + word)))
    }

    /// Whether all that a formula takes from the state is group functions that the step can sum.
    fn is_summable(&self, expr: &Expr) -> Result<bool> {
        Ok(match expr {
            _ if !self.changes_with_state(&self.scope.names.survey(expr)?) => true,
            Expr::Query(name, arguments) => GroupSum::of(name, arguments).is_some(),
            Expr::Apply(function, arguments) => match function.written_out(arguments) {
                Some(arithmetic) => self.is_summable(&arithmetic)?,
                None => {
                    let each = arguments.iter().map(|argument| self.is_summable(argument));
                    function.lower(&vec![String::new(); arguments.len()]).is_some()
                        && !each.collect::<Result<Vec<_>>>()?.contains(&false)
                }
            },
            Expr::Reference(Reference { source: Source::Variable, id, indices }) if indices.is_empty() => {
                matches!(self.scope.names.variables.get(id)?, Variable::Equal(formula) if self.is_summable(formula)?)
            }
            _ => false,
        })
    }

    /// Has a global hook evaluate a formula from sums over atoms.
    fn summed(&mut self, expr: &Expr) -> Result<String> {
        self.add_formula_sources();
        let mut kernel = OneThread { step: self, gathering: Vec::new(), sums: Vec::new() };
        let value = kernel.lower(expr)?;
        let OneThread { gathering, sums, .. } = kernel;
        let result = self.parameters(Vec4::ZERO).code().text + ".x";
        let evaluation = Code::of_parts(format!("{result} = {value};"), &sums);
        self.summed.push(SummedFormula { result: result.clone(), gathering, evaluation });
        Ok(result)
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

impl Lowering for StepBuilder<'_, '_> {
    fn scope(&self) -> Scope<'_> {
        self.scope
    }

    fn uniform(&mut self, expr: &Expr, width: Width) -> Result<String> {
        if !self.changes_with_state(&self.survey_of_uniform(expr)?) || !self.is_summable(expr)? {
            return self.tabulated(expr, width, |value, _| Ok(value));
        }
        let value = self.summed(expr)?;
        Ok(if width == Width::Double { format!("double_from_float({value})") } else { value })
    }

    fn region_row(&mut self, row: [f32; 4]) -> Option<String> {
        self.plan.region_rows += 1;
        (self.plan.region_rows <= REGION_ROWS).then(|| self.parameters(Vec4::from(row)).code().text)
    }
}

/// The global kernel, as a formula is lowered into it.
struct OneThread<'s, 'p, 'a> {
    step: &'s mut StepBuilder<'p, 'a>,
    /// The statements for each atom that gather the formula's sums.
    gathering: Vec<Code>,
    sums: Vec<Code>,
}

impl Lowering for OneThread<'_, '_, '_> {
    fn scope(&self) -> Scope<'_> {
        self.step.scope
    }

    fn uniform(&mut self, expr: &Expr, width: Width) -> Result<String> {
        self.step.uniform(expr, width)
    }

    fn region_row(&mut self, row: [f32; 4]) -> Option<String> {
        self.step.region_row(row)
    }

    fn sums_for(&self, survey: &Survey) -> bool {
        self.step.changes_with_state(survey)
    }

    fn sum_over(&mut self, chosen: &str, term: &Expr) -> Result<String> {
        let (term, sum) = (self.step.lower(term)?, self.step.sums(1));
        self.gathering.push(Code::of_parts(
            format!("if {chosen} {{ {}; }}", call!(add_to(sum, 0, Code::new(term))).text),
            &[sum.code()],
        ));
        self.sums.push(sum.code());
        Ok(call!(sum_of(sum, 0)).text)
    }
}
