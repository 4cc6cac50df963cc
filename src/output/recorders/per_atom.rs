//! The fixes that keep values for each atom: `ave/atom`, `store/state` and `property/atom`. The values are in columns, which
//! the GPU updates itself.

use std::sync::Arc;

use super::{Recorder, Windows};
use crate::error::Result;
use crate::expr::{Expr, OfAtom};
use crate::measure::computes::PerAtom;
use crate::measure::{Compute, Needs, Scope, Update};
use crate::output::Log;
use crate::system::{ColumnId, Group};
use crate::text::Fields;

/// The first so many numbers in some columns.
fn stored(columns: &[ColumnId], count: usize) -> impl Iterator<Item = Expr> {
    (0..count).map(|place| OfAtom::Stored(columns[place / 3], place % 3).into())
}

pub(crate) enum Rule {
    /// The means over each window. As many columns again follow the results', for the means so far.
    Average(Windows),
    /// The latest values at the multiples of an interval, if that is not 0.
    Store {
        every: i64,
        /// Whether those of computes, fixes and variables are yet to be taken, as a run starts, and the step of that.
        is_pending: bool,
        first: Option<i64>,
    },
}

pub(crate) struct Keeper {
    pub group: Group,
    pub inputs: Vec<Expr>,
    pub columns: Vec<ColumnId>,
    pub rule: Rule,
    pub update: Option<Arc<Update>>,
}

fn choose(condition: Expr, yes: Expr, no: Expr) -> Expr {
    Expr::call("ternary", [condition, yes, no])
}

impl Keeper {
    fn formulas(&self) -> Vec<Expr> {
        let inputs = || self.inputs.iter().map(|input| input.clone().within(self.group));
        let results = stored(&self.columns, self.inputs.len());
        match &self.rule {
            Rule::Average(windows) => {
                let (count, half) = (windows.count_formula(), self.columns.len() / 2);
                let is_at = |number: f64| Expr::call("==", [count.clone(), number.into()]);
                let mean = |(input, so_far): (Expr, Expr)| {
                    choose(is_at(1.0), input.clone(), so_far.clone() + (input - so_far) / count.clone())
                };
                let means: Vec<_> =
                    inputs().zip(stored(&self.columns[half..], self.inputs.len())).map(mean).collect();
                let mut formulas: Vec<_> = means
                    .iter()
                    .zip(results)
                    .map(|(mean, old)| choose(is_at(windows.repeats()), mean.clone(), old))
                    .collect();
                formulas.resize(3 * half, 0.0.into());
                [formulas, means].concat()
            }
            Rule::Store { first, .. } => {
                let is_first =
                    Expr::call("==", [Expr::name("step"), first.map_or(-1.0, |step| step as f64).into()]);
                let formula = |((input, new), old)| {
                    if is_taken_late(input) { new } else { choose(is_first.clone(), old, new) }
                };
                self.inputs.iter().zip(inputs()).zip(results).map(formula).collect()
            }
        }
    }
}

/// Whether `store/state` takes a value only once a run starts.
pub(crate) fn is_taken_late(input: &Expr) -> bool {
    matches!(input, Expr::Reference(_))
}

impl Recorder for Keeper {
    fn declare_state(&mut self, fields: &mut Fields<'_>) {
        match &mut self.rule {
            Rule::Average(windows) => windows.declare_state(fields),
            Rule::Store { is_pending, first, .. } => {
                fields.keep("is pending", is_pending);
                fields.keep("first", first);
            }
        }
    }

    fn begin(&mut self, scope: &Scope<'_>) -> Result<()> {
        let step = scope.view()?.sample.step;
        match &mut self.rule {
            Rule::Average(windows) => windows.resume(step),
            Rule::Store { is_pending, first, .. } => *first = std::mem::take(is_pending).then_some(step),
        }
        Ok(())
    }

    fn start(&mut self, scope: &Scope<'_>, _: bool) -> Result<Needs> {
        self.update = None;
        if matches!(self.rule, Rule::Store { every: 0, first: None, .. }) {
            return Ok(Needs::NOTHING);
        }
        Ok(self.update.insert(scope.names.add_update(self.columns.clone(), self.formulas())?).needs())
    }

    fn is_due(&self, step: i64) -> bool {
        match self.rule {
            Rule::Average(ref windows) => windows.has(step),
            Rule::Store { every, first, .. } => first == Some(step) || step.checked_rem(every) == Some(0),
        }
    }

    fn record(&mut self, scope: &Scope<'_>, _: &mut Log) -> Result<bool> {
        if let Rule::Average(windows) = &mut self.rule {
            windows.take(scope.view()?.sample.step);
        }
        Ok(false)
    }

    fn per_atom(&self) -> Option<Arc<dyn Compute>> {
        (!self.inputs.is_empty())
            .then(|| Arc::new(PerAtom::new(Group::ALL, stored(&self.columns, self.inputs.len()))) as _)
    }
}
