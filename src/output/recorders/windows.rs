//! Which steps an average is sampled on, and how its successive results are combined.

use std::collections::VecDeque;

use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::text::Fields;

/// A result at each multiple of `frequency`, from `repeats` samples that lead up to it, `every` steps apart.
#[derive(Clone, Debug)]
pub(crate) struct Windows {
    every: i64,
    repeats: i64,
    frequency: i64,
    /// The step before which there is no result.
    pub start: i64,
    /// The step before which no window begins.
    since: i64,
    /// The latest sample's step.
    latest: Option<i64>,
}

impl Windows {
    pub fn new(every: i64, repeats: i64, frequency: i64) -> Result<Self> {
        ensure!(
            frequency % every == 0,
            "the steps between results must be a multiple of those between samples"
        );
        ensure!(
            repeats <= frequency / every,
            "{repeats} samples {every} steps apart do not fit into {frequency} steps"
        );
        Ok(Self { every, repeats, frequency, start: 0, since: i64::MAX, latest: None })
    }

    pub fn declare_state(&mut self, fields: &mut Fields<'_>) {
        fields.keep("windows since", &mut self.since);
        fields.keep("latest sample", &mut self.latest);
    }

    pub fn repeats(&self) -> f64 {
        self.repeats as f64
    }

    /// Takes in a run's first step. A window that a minimisation or a renumbering has broken into is given up.
    pub fn resume(&mut self, step: i64) {
        let goes_on = |latest: i64| latest <= step && (step - latest < self.every || self.ends_at(latest));
        if !self.latest.is_some_and(goes_on) {
            self.latest = None;
        }
        if self.latest.is_none_or(|latest| self.ends_at(latest)) {
            self.since = step;
        }
    }

    fn ends_at(&self, step: i64) -> bool {
        step % self.frequency == 0
    }

    /// The number of a step's sample within its window, from 0, if it has one.
    fn number(&self, step: i64) -> Option<i64> {
        let to_go = (self.frequency - step % self.frequency) % self.frequency;
        let number = self.repeats - 1 - to_go / self.every;
        let is_in_time =
            || step - number * self.every >= self.since && step.saturating_add(to_go) >= self.start;
        (to_go % self.every == 0 && number >= 0 && is_in_time()).then_some(number)
    }

    /// The number of a sample within its window, from 1, as a formula of the step.
    pub fn count_formula(&self) -> Expr {
        let rest = |value: Expr| Expr::call("%", [value, (self.frequency as f64).into()]);
        Expr::Number(self.repeats())
            - rest(Expr::Number(self.frequency as f64) - rest(Expr::name("step"))) / self.every as f64
    }

    pub fn has(&self, step: i64) -> bool {
        self.number(step).is_some() && self.latest != Some(step)
    }

    /// Notes a sample, and says whether it is the first of its window, and the last.
    pub fn take(&mut self, step: i64) -> [bool; 2] {
        self.latest = Some(step);
        [self.number(step) == Some(0), self.ends_at(step)]
    }
}

/// The results that are averaged in turn.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    /// How many of the latest, if not all.
    length: Option<usize>,
    kept: VecDeque<Vec<f64>>,
    sum: Vec<f64>,
    count: usize,
}

impl Memory {
    pub fn of_latest(length: usize) -> Self {
        Self { length: Some(length), ..Self::default() }
    }

    pub fn of_all() -> Self {
        Self::default()
    }

    pub fn declare_state(&mut self, fields: &mut Fields<'_>) {
        fields.keep("kept results", &mut self.kept);
        fields.keep("sum of results", &mut self.sum);
        fields.keep("count of results", &mut self.count);
    }

    pub fn spans_results(&self) -> bool {
        self.length != Some(1)
    }

    pub fn is_running(&self) -> bool {
        self.length.is_none()
    }

    /// The results in the latest mean.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The results that [`Self::average`] is over, if it keeps them.
    pub fn kept(&self) -> impl Iterator<Item = &Vec<f64>> {
        self.kept.iter()
    }

    /// Takes in a result, and returns the mean.
    pub fn average(&mut self, result: Vec<f64>) -> Vec<f64> {
        if let Some(length) = self.length {
            self.kept.push_back(result);
            self.kept.drain(..self.kept.len().saturating_sub(length));
            // Summing afresh keeps a large early value from leaving its rounding behind.
            (self.sum, self.count) = (Vec::new(), self.kept.len());
            self.kept.iter().for_each(|result| add_to(&mut self.sum, result));
        } else {
            add_to(&mut self.sum, &result);
            self.count += 1;
        }
        self.sum.iter().map(|sum| sum / self.count as f64).collect()
    }
}

/// An empty sum counts as zeros.
pub(super) fn add_to(sum: &mut Vec<f64>, terms: &[f64]) {
    sum.resize(terms.len(), 0.0);
    sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    /// The manual's rule: results at the multiples of the frequency, each from whole windows only.
    #[test]
    fn runs_of_any_length_sample_whole_windows(
        every in 1..5i64, repeats in 1..5i64, spare in 0..3i64, first in 0..40i64,
        runs in proptest::collection::vec(0..30i64, 1..6),
    ) {
        let frequency = every * (repeats + spare);
        let mut windows = Windows::new(every, repeats, frequency).unwrap();
        let (mut step, mut sampled) = (first, Vec::new());
        for length in runs {
            windows.resume(step);
            for step in step..=step + length {
                if windows.has(step) {
                    windows.take(step);
                    sampled.push(step);
                }
            }
            step += length;
        }
        let all = (0..300).map(|window| (0..repeats).rev().map(move |back| window * frequency - back * every));
        let whole = all.filter(|window| window.clone().all(|sample| sample >= first)).flatten();
        assert_eq!(sampled, whole.filter(|&sample| sample <= step).collect::<Vec<_>>());
    }
}
