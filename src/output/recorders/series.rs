//! `fix vector`, which keeps some values from every so many steps.

use super::Recorder;
use crate::error::Result;
use crate::expr::Expr;
use crate::measure::{Needs, Reading, Scope};
use crate::output::Log;
use crate::text::Fields;

pub(crate) struct Series {
    pub id: String,
    pub every: i64,
    pub inputs: Vec<Expr>,
    /// The most values that it keeps of each. A further one pushes out the oldest.
    pub most: usize,
    /// How many it has taken, and the step of the latest.
    pub taken: usize,
    pub latest: Option<i64>,
}

impl Recorder for Series {
    fn declare_state(&mut self, fields: &mut Fields<'_>) {
        fields.keep("taken", &mut self.taken);
        fields.keep("latest", &mut self.latest);
    }

    fn start(&mut self, scope: &Scope<'_>, _: bool) -> Result<Needs> {
        scope.names.needs(&self.inputs)
    }

    fn is_due(&self, step: i64) -> bool {
        step % self.every == 0 && self.latest != Some(step)
    }

    /// The values are added to its published reading, which would take ever longer to copy.
    fn record(&mut self, scope: &Scope<'_>, _: &mut Log) -> Result<bool> {
        let values = self.inputs.iter().map(|input| scope.number(input)).collect::<Result<Vec<_>>>()?;
        let extensive = scope.is_extensive(&self.inputs[0])?;
        scope.names.change_average(&self.id, |Reading { vector, columns, extensive_entries, .. }| {
            extensive_entries.resize(if extensive { (self.taken + 1).min(self.most) } else { 0 }, true);
            for (series, value) in
                if values.len() == 1 { std::slice::from_mut(vector) } else { columns }.iter_mut().zip(&values)
            {
                series.truncate(self.taken);
                series.drain(..usize::from(self.taken >= self.most));
                series.push(*value);
            }
        });
        (self.taken, self.latest) = (self.taken + 1, Some(scope.view()?.sample.step));
        Ok(false)
    }

    fn reading(&self) -> Reading {
        match self.inputs.len() {
            1 => Reading { vector: vec![0.0], ..Reading::default() },
            width => Reading { columns: vec![vec![0.0]; width], is_open_ended: true, ..Reading::default() },
        }
    }
}
