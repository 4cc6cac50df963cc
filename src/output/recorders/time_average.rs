//! `fix ave/time`.

use super::windows::add_to;
use super::{Averaging, Ledger, Memory, Recorder, Windows};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::measure::{Needs, Reading, Scope};
use crate::output::Log;
use crate::text::Fields;

pub(crate) struct TimeAverage {
    windows: Windows,
    memory: Memory,
    ledger: Ledger,
    inputs: Vec<Expr>,
    /// The length of each input, if they are vectors.
    rows: Option<usize>,
    /// Whether each window has the length that they have at its first sample.
    pub rows_vary: bool,
    /// The inputs, counted from 0, whose latest value stands in for their average.
    unaveraged: Vec<usize>,
    extensive: Vec<bool>,
    /// Both input after input.
    sum: Vec<f64>,
    result: Vec<f64>,
}

impl TimeAverage {
    pub fn new(
        Averaging { windows, memory, ledger }: Averaging,
        inputs: Vec<Expr>,
        rows: Option<usize>,
        unaveraged: Vec<usize>,
    ) -> Self {
        let (result, extensive) = (vec![0.0; inputs.len() * rows.unwrap_or(1)], vec![false; inputs.len()]);
        Self {
            windows,
            memory,
            ledger,
            inputs,
            rows,
            rows_vary: false,
            unaveraged,
            extensive,
            sum: Vec::new(),
            result,
        }
    }

    fn sample(&self, scope: &Scope<'_>) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        for input in &self.inputs {
            match (input, self.rows) {
                (Expr::Reference(reference), Some(rows)) => {
                    let mut vector = scope.vector(reference)?;
                    if self.rows_vary {
                        vector.resize(rows, 0.0);
                    }
                    ensure!(
                        vector.len() == rows,
                        "`{}` has {} rows now, not {rows}",
                        reference.id,
                        vector.len()
                    );
                    values.extend(vector);
                }
                _ => values.push(scope.number(input)?),
            }
        }
        Ok(values)
    }
}

impl Recorder for TimeAverage {
    fn declare_state(&mut self, fields: &mut Fields<'_>) {
        self.windows.declare_state(fields);
        self.memory.declare_state(fields);
        self.ledger.declare_state(fields);
        fields.keep("rows", &mut self.rows);
        fields.keep("extensive", &mut self.extensive);
        fields.keep("sum", &mut self.sum);
        fields.keep("result", &mut self.result);
    }

    fn begin(&mut self, scope: &Scope<'_>) -> Result<()> {
        self.windows.resume(scope.view()?.sample.step);
        Ok(())
    }

    fn start(&mut self, scope: &Scope<'_>, _: bool) -> Result<Needs> {
        scope.names.needs(&self.inputs)
    }

    fn is_due(&self, step: i64) -> bool {
        self.windows.has(step)
    }

    fn record(&mut self, scope: &Scope<'_>, _: &mut Log) -> Result<bool> {
        let step = scope.view()?.sample.step;
        let [begins, ends] = self.windows.take(step);
        if let Expr::Reference(first) = &self.inputs[0]
            && self.rows_vary
            && begins
            && !(self.memory.spans_results() && self.memory.count() > 0)
        {
            self.rows = Some(scope.vector(first)?.len());
        }
        let values = self.sample(scope)?;
        if begins {
            self.sum.clear();
        }
        add_to(&mut self.sum, &values);
        if !ends {
            return Ok(false);
        }
        self.result = self.memory.average(self.sum.iter().map(|sum| sum / self.windows.repeats()).collect());
        let rows = self.rows.unwrap_or(1);
        for entries in self.unaveraged.iter().map(|input| input * rows..(input + 1) * rows) {
            self.result[entries.clone()].copy_from_slice(&values[entries]);
        }
        self.extensive = match (&self.inputs[..], self.rows) {
            (_, None) => self.inputs.iter().map(|input| scope.is_extensive(input)).collect::<Result<_>>()?,
            ([Expr::Reference(sole)], _) if sole.indices.is_empty() => {
                scope.reading(sole)?.extensive_entries.clone()
            }
            _ => Vec::new(),
        };
        let row = |row: usize| self.result[row..].iter().step_by(rows).copied();
        self.ledger.write(|ledger| match self.rows {
            None => ledger.line(step.to_string(), &[], row(0)),
            Some(_) => (0..rows).fold(format!("{step} {rows}\n"), |text, index| {
                text + &ledger.line((index + 1).to_string(), &[], row(index))
            }),
        })?;
        Ok(true)
    }

    fn reading(&self) -> Reading {
        let (vector, extensive_entries) = (self.result.clone(), self.extensive.clone());
        match self.rows {
            None => Reading::of(vector, extensive_entries),
            Some(_) if self.inputs.len() == 1 => Reading { vector, extensive_entries, ..Reading::default() },
            Some(_) => Reading {
                columns: vector.chunks(vector.len() / self.inputs.len()).map(<[f64]>::to_vec).collect(),
                is_open_ended: self.rows_vary,
                ..Reading::default()
            },
        }
    }
}
