//! Variables and regions in fixes.
//!
//! What depends only on time is tabulated by the host, and what differs from atom to atom becomes WGSL. A formula of the
//! state, such as `temp`, `lx` or `xcm`, becomes sums over atoms and a global hook, if `measure/spelled_out.rs` can put it so.
//! Anything else makes the run wait for the host at each step.

use glam::{Vec3, Vec4};

use super::handle::{Argument, Code, Handle, Sums, call};
use super::plan::TickContext;
use super::shared::Detail;
use super::step_builder::StepBuilder;
use crate::error::{Result, ensure, error};
use crate::expr::{Expr, OfSystem, Reference, Source, Variable};
use crate::gpu::wgsl;
use crate::measure::{LoweredRegion, Lowering, Needs, REGION_ROWS, Sample, Scope, Survey, Width};
use crate::system::{Group, Region};

/// A formula of sums over atoms. Its hooks are put in ahead of the first hook that uses its result.
pub(super) struct SummedFormula {
    form: String,
    /// How many rounds of sums its own terms wait for, as moments wait for the centre of mass.
    pub depth: usize,
    pub result: String,
    pub gathering: Vec<Code>,
    pub evaluation: Code,
}

/// The name of the variable that a formula is, perhaps times a factor.
fn variable_in(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Reference(Reference { source: Source::Variable, id, .. }) => Some(id),
        Expr::Apply(_, parts) if matches!(parts[..], [_, Expr::Number(_)]) => variable_in(&parts[0]),
        _ => None,
    }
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

    /// Four formulas with one value for all atoms.
    pub fn four(&mut self, row: [&Expr; 4]) -> Result<Handle<Vec4>> {
        self.row(row).map(Handle::from_text)
    }

    /// Three that may have a value for each atom. One that is missing is 0.
    pub fn per_atom_vector(&mut self, components: &[Option<Expr>; 3]) -> Result<Handle<Vec3>> {
        let [x, y, z] = components
            .each_ref()
            .map(|given| given.as_ref().map_or(Ok(Handle::zero()), |expr| self.per_atom(expr)));
        Ok([x?, y?, z?].into())
    }

    /// Three with one value for all atoms, likewise.
    pub fn vector(&mut self, components: &[Option<Expr>; 3]) -> Result<Handle<Vec3>> {
        let [x, y, z] = components.each_ref().map(|given| given.as_ref().unwrap_or(&Expr::Number(0.0)));
        Ok(self.four([x, y, z, &0.0.into()])?.member(".xyz", Vec4::truncate))
    }

    /// A region's tests and faces.
    pub fn region(&mut self, region: &Region<Expr>) -> Result<LoweredRegion> {
        self.add_formula_sources();
        self.source(wgsl!("measure/surface"));
        LoweredRegion::new(self, region)
    }

    /// Whether [`Self::per_atom`] can take a formula.
    pub fn can_evaluate(&self, expr: &Expr) -> bool {
        Rehearsal { step: self, is_in_sum: true }.lower(expr).is_ok()
    }

    /// Has the formulas that follow evaluated for the step that is being started, as the phases that move atoms need.
    pub fn look_ahead(&mut self) {
        self.looks_ahead = true;
    }

    /// Sees to it that what the host tabulates for each tick can evaluate a formula, if need be by a wait at each step.
    pub fn needs_on_host(&mut self, expr: &Expr) -> Result<()> {
        let survey = self.survey_of_uniform(expr)?;
        if self.changes_with_state(&survey) {
            self.plan.lockstep = Some(self.plan.lockstep.unwrap_or_default() | survey.needs);
        }
        Ok(())
    }

    /// The temperature that a thermostat aims for.
    pub fn temperature(&mut self, expr: &Expr) -> Result<Handle<f32>> {
        self.plan.has_thermostat = true;
        if self.is_summable(expr)? {
            let (wanted, imposed) = (
                Code::new(self.summed(expr)?),
                self.value(|tick| Ok(tick.imposed_temperature.unwrap_or(0.0))),
            );
            let is_negative = self.failure(error!("a thermostat's temperature is negative"));
            return Ok(Handle::new(call!(aimed_temperature(wanted, imposed, is_negative))));
        }
        let wanted = self.tabulated(expr, Width::Single, |value, tick| {
            ensure!(value >= 0.0, "a thermostat's temperature is negative: {value}");
            Ok(tick.imposed_temperature.unwrap_or(value))
        });
        wanted.map(Handle::from_text)
    }

    fn add_formula_sources(&mut self) {
        self.source(wgsl!("lib/angle"));
        self.source(wgsl!("measure/formula"));
        self.source(wgsl!("measure/region"));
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
        let (form, looks_ahead) = (format!("{expr:?}"), self.looks_ahead);
        let first = self.tabulate(width.word_count(), move |tick, words| {
            let view = tick.scope.view()?;
            let ahead = looks_ahead.then(|| Sample {
                step: tick.next_step,
                ..if waits { view.sample.clone() } else { Sample::empty(view.system, 0) }
            });
            let scope =
                ahead.as_ref().map_or(tick.scope, |sample| tick.scope.at(view.system, sample, tick.clock));
            let value = scope.number(&expr).map_err(|error| error.prefixed(&place))?;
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

    /// Whether a formula changes with the state, and the step can work it out.
    fn is_summable(&self, expr: &Expr) -> Result<bool> {
        let changes = self.changes_with_state(&self.survey_of_uniform(expr)?);
        Ok(changes && Rehearsal { step: self, is_in_sum: false }.lower(expr).is_ok())
    }

    /// Has a global hook evaluate a formula from sums over atoms.
    fn summed(&mut self, expr: &Expr) -> Result<String> {
        let form = format!("{expr:?}");
        if let Some(known) = self.summed.iter().find(|known| known.form == form) {
            return Ok(known.result.clone());
        }
        self.add_formula_sources();
        self.source(wgsl!("dynamics/state_values"));
        let mut kernel = OneThread { step: self, gathering: Vec::new(), sums: Vec::new() };
        let value = kernel.lower(expr)?;
        let OneThread { gathering, sums, .. } = kernel;
        // There is room for only so many messages.
        let failure = self.failure(match variable_in(expr).filter(|_| self.plan.failures.len() < 10) {
            Some(id) => error!("variable {id} has no finite value"),
            None => error!("a fix's formula has no finite value"),
        });
        let value = call!(finite(Code::new(value), failure)).text;
        let result = self.parameters(Vec4::ZERO).code().text + ".x";
        let sums: Vec<_> = sums.into_iter().map(|(_, sum)| sum.code()).collect();
        let evaluation =
            Code { stores: vec![result.clone()], ..Code::of_parts(format!("{result} = {value};"), &sums) };
        let inner =
            self.summed.iter().filter(|inner| gathering.iter().any(|code| code.text.contains(&inner.result)));
        let depth = inner.map(|inner| inner.depth + 1).max().unwrap_or(0);
        self.summed.push(SummedFormula { form, depth, result: result.clone(), gathering, evaluation });
        Ok(result)
    }

    /// Takes the formulas whose results a statement needs, directly or through each other.
    pub(super) fn take_summed(&mut self, statement: &str) -> Vec<SummedFormula> {
        let (mut text, mut taken) = (statement.to_owned(), Vec::new());
        while let Some(place) = self.summed.iter().position(|formula| text.contains(&formula.result)) {
            let formula = taken.push_mut(self.summed.remove(place));
            text.extend(formula.gathering.iter().map(|code| code.text.as_str()));
        }
        taken.sort_by_key(|formula| formula.depth);
        taken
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
        if !self.is_summable(expr)? {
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
    /// Each with the form of what it sums.
    sums: Vec<(String, Sums)>,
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

    fn of_system(&mut self, value: &OfSystem, width: Width) -> Result<String> {
        let step = &mut *self.step;
        let needs_extent =
            step.plan.follows_atoms && matches!(value, OfSystem::Edge(_) | OfSystem::Corner(_));
        if needs_extent || matches!(value, OfSystem::Virial(_) | OfSystem::Energy { .. }) {
            // The extent and the energy are noted with the virial.
            step.need_virial(if matches!(value, OfSystem::Virial(_)) { Detail::Full } else { Detail::Trace });
        }
        let code = match *value {
            OfSystem::Edge(index) if width == Width::Double => call!(exact_box_edge(index as u32)),
            OfSystem::Edge(index) => call!(box_edge(index as u32)),
            OfSystem::Timestep => call!(present_timestep()),
            OfSystem::Time => {
                let looks_ahead = step.looks_ahead;
                let time =
                    call!(time_at(
                        step.count(move |tick| if looks_ahead { tick.next_step } else { tick.step } as u32)
                    ));
                if width == Width::Double { time } else { call!(double_to_float(time)) }
            }
            OfSystem::Corner(axis) => call!(box_corner(axis as u32)),
            OfSystem::Virial(component) => call!(latest_virial(component as u32)),
            OfSystem::Energy { .. } => {
                step.plan.sums_energy = true;
                call!(latest_energy())
            }
            OfSystem::Sum { group, ref region, ref term } => {
                let form = format!("{value:?}");
                if let Some(&(_, sum)) = self.sums.iter().find(|(known, _)| *known == form) {
                    return Ok(call!(sum_of(sum, 0)).text);
                }
                let (chosen, term, sum) =
                    (step.selection(group, region.as_ref())?, step.lower(term)?, step.sums(1));
                let addition = call!(add_to(sum, 0, Code::new(term))).text;
                self.gathering.push(Code::of_parts(format!("if {chosen} {{ {addition}; }}"), &[sum.code()]));
                self.sums.push((form, sum));
                call!(sum_of(sum, 0))
            }
        };
        Ok(code.text)
    }
}

/// Lowers a formula as [`OneThread`] would, but adds nothing to the step: it only finds out whether that can be done.
struct Rehearsal<'s, 'p, 'a> {
    step: &'s StepBuilder<'p, 'a>,
    is_in_sum: bool,
}

impl Lowering for Rehearsal<'_, '_, '_> {
    fn scope(&self) -> Scope<'_> {
        self.step.scope
    }

    fn uniform(&mut self, _: &Expr, _: Width) -> Result<String> {
        Ok(String::new())
    }

    fn region_row(&mut self, _: [f32; 4]) -> Option<String> {
        Some(String::new())
    }

    fn sums_for(&self, survey: &Survey) -> bool {
        !self.is_in_sum && self.step.changes_with_state(survey)
    }

    fn of_system(&mut self, value: &OfSystem, _: Width) -> Result<String> {
        match value {
            OfSystem::Sum { term, .. } => Self { is_in_sum: true, ..*self }.lower(term),
            OfSystem::Energy { with_fixes: true } if self.step.plan.has_energy_of_fixes => {
                Err(error!("fixes' energies are summed only for output"))
            }
            _ => Ok(String::new()),
        }
    }
}
