//! `fix ave/correlate`: C_ij(τ), the mean of V_i(t) V_j(t + τ).

use super::{Ledger, Recorder};
use crate::error::Result;
use crate::expr::Expr;
use crate::measure::{Needs, Reading, Scope};
use crate::output::Log;
use crate::text::Fields;

/// Whether inputs i and j are correlated.
pub(crate) type Pairing = fn(usize, usize) -> bool;

pub(crate) struct Correlation {
    every: i64,
    lags: usize,
    frequency: i64,
    /// The step before which nothing is sampled.
    pub start: i64,
    /// Whether sums go on past a result.
    pub running: bool,
    pub prefactor: f64,
    ledger: Ledger,
    inputs: Vec<Expr>,
    pairs: Vec<[usize; 2]>,
    /// Each input's samples, the newest last. Old ones are dropped in bulk.
    histories: Vec<Vec<f64>>,
    /// For each pair, the longest lag first, so that a sample adds a slice of a history to it.
    sums: Vec<Vec<f64>>,
    /// The samples in the sums at no lag.
    samples: usize,
    latest: Option<i64>,
    /// The lag in steps, the number of products, and each pair's mean.
    result: Vec<Vec<f64>>,
}

impl Correlation {
    pub fn pairs(inputs: usize, pairing: Pairing) -> Vec<[usize; 2]> {
        (0..inputs * inputs)
            .map(|index| [index / inputs, index % inputs])
            .filter(|&[i, j]| pairing(i, j))
            .collect()
    }

    pub fn new(
        [every, lags, frequency]: [i64; 3],
        inputs: Vec<Expr>,
        pairs: Vec<[usize; 2]>,
        ledger: Ledger,
    ) -> Self {
        let mut correlation = Self {
            every,
            lags: lags as usize,
            frequency,
            start: 0,
            running: false,
            prefactor: 1.0,
            ledger,
            histories: vec![Vec::new(); inputs.len()],
            sums: vec![vec![0.0; lags as usize]; pairs.len()],
            inputs,
            pairs,
            samples: 0,
            latest: None,
            result: Vec::new(),
        };
        correlation.conclude();
        correlation
    }

    fn forget(&mut self) {
        self.histories.iter_mut().for_each(Vec::clear);
        self.sums.iter_mut().for_each(|sums| sums.fill(0.0));
        self.samples = 0;
    }

    fn accumulate(&mut self, values: &[f64]) {
        for (history, &value) in self.histories.iter_mut().zip(values) {
            if history.len() == 2 * self.lags {
                history.drain(..self.lags);
            }
            history.push(value);
        }
        for (&[earlier, later], sums) in self.pairs.iter().zip(&mut self.sums) {
            let (history, reach) = (&self.histories[earlier], self.histories[earlier].len().min(self.lags));
            let products = sums[self.lags - reach..].iter_mut().zip(&history[history.len() - reach..]);
            products.for_each(|(sum, then)| *sum += then * values[later]);
        }
        self.samples += 1;
    }

    fn conclude(&mut self) {
        let counts: Vec<_> = (0..self.lags).map(|lag| self.samples.saturating_sub(lag) as f64).collect();
        let means = |sums: &Vec<f64>| -> Vec<_> {
            sums.iter().rev().zip(&counts).map(|(sum, count)| self.prefactor * sum / count.max(1.0)).collect()
        };
        let lags = (0..self.lags).map(|lag| lag as f64 * self.every as f64).collect();
        self.result = [lags, counts.clone()].into_iter().chain(self.sums.iter().map(means)).collect();
    }
}

impl Recorder for Correlation {
    fn declare_state(&mut self, fields: &mut Fields<'_>) {
        self.ledger.declare_state(fields);
        fields.keep("histories", &mut self.histories);
        fields.keep("sums", &mut self.sums);
        fields.keep("samples", &mut self.samples);
        fields.keep("latest", &mut self.latest);
        fields.keep("result", &mut self.result);
    }

    /// Samples from before a minimisation or a renumbering have no known lag to those after it.
    fn begin(&mut self, scope: &Scope<'_>) -> Result<()> {
        let step = scope.view()?.sample.step;
        if self.latest.take_if(|latest| !(0..self.every).contains(&(step - *latest))).is_some() {
            self.forget();
        }
        Ok(())
    }

    fn start(&mut self, scope: &Scope<'_>, _: bool) -> Result<Needs> {
        scope.names.needs(&self.inputs)
    }

    fn is_due(&self, step: i64) -> bool {
        step % self.every == 0 && step >= self.start && self.latest != Some(step)
    }

    fn record(&mut self, scope: &Scope<'_>, _: &mut Log) -> Result<bool> {
        let step = *self.latest.insert(scope.view()?.sample.step);
        let values = self.inputs.iter().map(|input| scope.number(input)).collect::<Result<Vec<_>>>()?;
        self.accumulate(&values);
        if step % self.frequency != 0 {
            return Ok(false);
        }
        self.conclude();
        let line = |ledger: &Ledger, lag: usize| {
            let start = format!("{} {} {}", lag + 1, self.result[0][lag], self.result[1][lag]);
            ledger.line(start, &[], self.result[2..].iter().map(|column| column[lag]))
        };
        let heading = format!("{step} {}\n", self.lags);
        self.ledger.write(|ledger| (0..self.lags).fold(heading, |text, lag| text + &line(ledger, lag)))?;
        if !self.running {
            self.forget();
            self.accumulate(&values);
        }
        Ok(true)
    }

    fn reading(&self) -> Reading {
        Reading { columns: self.result.clone(), ..Reading::default() }
    }
}
