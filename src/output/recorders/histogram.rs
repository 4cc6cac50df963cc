//! `fix ave/histo` and `ave/histo/weight`.

use std::sync::Arc;

use super::{Averaging, Recorder};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::measure::{Needs, Reading, Scope, Sums};
use crate::output::Log;
use crate::system::Group;
use crate::text::{Fields, general};

/// What becomes of a value outside the bounds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Beyond {
    Ignored,
    /// It counts in the first or the last bin.
    End,
    /// It counts in one more bin at each end.
    Extra,
}

pub(crate) struct HistogramSettings {
    pub group: Group,
    pub bounds: [f64; 2],
    pub bins: usize,
    pub beyond: Beyond,
    /// Each value, with its weight.
    pub inputs: Vec<[Expr; 2]>,
    /// Whether an input that has no value for each atom is a vector.
    pub takes_vectors: bool,
}

pub(crate) struct Histogram {
    settings: HistogramSettings,
    averaging: Averaging,
    /// For each input that has values for each atom: their weights in each place, and their extremes.
    sums: Vec<Option<[Arc<Sums>; 2]>>,
    /// The weights below the bins, in each and above them; then the largest value, and that of the values' negatives.
    gathered: Vec<f64>,
    result: Vec<f64>,
}

impl HistogramSettings {
    /// A value's place among the weights that are gathered, from 1.
    fn place(&self, value: &Expr) -> Expr {
        let ([lo, hi], bins) = (self.bounds, self.bins as f64);
        // In single precision, a whole number on the edge of a bin could otherwise fall below it.
        let bin = Expr::call("floor", [(value.clone() - lo) * (bins / (hi - lo) * (1.0 + 2e-7))]);
        bin.clamped([-1.0, bins - 1.0]) + Expr::call(">", [value.clone(), hi.into()]) + 2.0
    }

    /// Each bin's middle and its weight, and the weight that is in none.
    fn bins(&self, gathered: &[f64]) -> (Vec<[f64; 2]>, f64) {
        let ([lo, hi], [below, above]) = (self.bounds, [gathered[0], gathered[self.bins + 1]]);
        let middle = |bin: usize| lo + (bin as f64 + 0.5) * (hi - lo) / self.bins as f64;
        let mut bins: Vec<_> = (0..self.bins).map(|bin| [middle(bin), gathered[bin + 1]]).collect();
        match self.beyond {
            Beyond::Ignored => return (bins, below + above),
            Beyond::End => {
                bins[0][1] += below;
                bins[self.bins - 1][1] += above;
            }
            Beyond::Extra => bins = [vec![[lo, below]], bins, vec![[hi, above]]].concat(),
        }
        (bins, 0.0)
    }
}

impl Histogram {
    pub fn new(averaging: Averaging, settings: HistogramSettings) -> Self {
        Self {
            result: vec![0.0; settings.bins + 4],
            settings,
            averaging,
            sums: Vec::new(),
            gathered: Vec::new(),
        }
    }

    fn gather(&mut self, scope: &Scope<'_>) -> Result<()> {
        let (weights, extremes) = self.gathered.split_at_mut(self.settings.bins + 2);
        let mut raise =
            |new: [f64; 2]| extremes.iter_mut().zip(new).for_each(|(most, new)| *most = most.max(new));
        for (input, sums) in self.settings.inputs.iter().zip(&self.sums) {
            if let Some([places, most]) = sums {
                weights
                    .iter_mut()
                    .zip(places.values(scope)?.iter())
                    .for_each(|(sum, place)| *sum += place[0]);
                raise(most.values(scope).map(|most| [most[0][0], most[0][1]])?);
                continue;
            }
            let [values, given] = input.each_ref().map(|formula| match formula {
                Expr::Reference(reference) if self.settings.takes_vectors => scope.vector(reference),
                _ => scope.number(formula).map(|value| vec![value]),
            });
            let (values, given) = (values?, given?);
            ensure!(
                given.len() == values.len() || matches!(input[1], Expr::Number(_)),
                "the values and their weights differ in number"
            );
            for (value, weight) in values.into_iter().zip(given.iter().cycle()) {
                weights[scope.number(&self.settings.place(&value.into()))? as usize - 1] += weight;
                raise([value, -value]);
            }
        }
        Ok(())
    }

    /// As in LAMMPS, the results that are averaged in turn are added up.
    fn conclude(&mut self, step: i64) -> Result<()> {
        let (memory, first) = (&mut self.averaging.memory, self.settings.bins + 2);
        let earlier = (memory.is_running() && memory.count() > 0).then(|| self.result.clone());
        let means = memory.average(self.gathered.clone());
        self.result = means.iter().map(|mean| mean * memory.count() as f64).collect();
        for place in first..first + 2 {
            let results = memory.kept().chain(&earlier).chain([&self.gathered]);
            self.result[place] = results.map(|result| result[place]).fold(Sums::LOWEST, f64::max);
        }
        let Reading { vector, columns, .. } = self.reading();
        let [total, missing, least, most] = [0, 1, 2, 3].map(|entry| general(vector[entry], 15));
        self.averaging.ledger.write(|ledger| {
            let heading = format!("{step} {} {total} {missing} {least} {most}\n", columns[0].len());
            let line = |row: usize| {
                ledger.line((row + 1).to_string(), &[], columns.iter().map(|column| column[row]))
            };
            heading + &(0..columns[0].len()).map(line).collect::<String>()
        })
    }
}

impl Recorder for Histogram {
    fn declare_state(&mut self, fields: &mut Fields<'_>) {
        self.averaging.declare_state(fields);
        fields.keep("gathered", &mut self.gathered);
        fields.keep("result", &mut self.result);
    }

    fn begin(&mut self, scope: &Scope<'_>) -> Result<()> {
        self.averaging.windows.resume(scope.view()?.sample.step);
        Ok(())
    }

    fn start(&mut self, scope: &Scope<'_>, _: bool) -> Result<Needs> {
        self.sums.clear();
        let (mut needs, HistogramSettings { group, bins, inputs, .. }) = (Needs::NOTHING, &self.settings);
        for input @ [value, weight] in inputs {
            let sums = scope.names.survey(value)?.per_atom.then(|| {
                let places =
                    Sums::new(*group, vec![weight.clone()]).binned(self.settings.place(value), bins + 2);
                let extremes = Sums::new(*group, vec![value.clone(), value.clone() * -1.0]).of_largest(true);
                [places, extremes].map(|sums| scope.names.register(sums))
            });
            needs = needs
                | sums.as_ref().map_or_else(
                    || scope.names.needs(input),
                    |[one, other]| Ok(scope.names.needs_of(one)? | scope.names.needs_of(other)?),
                )?;
            self.sums.push(sums);
        }
        Ok(needs)
    }

    fn is_due(&self, step: i64) -> bool {
        self.averaging.windows.has(step)
    }

    fn record(&mut self, scope: &Scope<'_>, _: &mut Log) -> Result<bool> {
        let step = scope.view()?.sample.step;
        let [begins, ends] = self.averaging.windows.take(step);
        if begins || self.gathered.is_empty() {
            self.gathered = [vec![0.0; self.settings.bins + 2], vec![Sums::LOWEST; 2]].concat();
        }
        self.gather(scope)?;
        ends.then(|| self.conclude(step)).transpose().map(|done| done.is_some())
    }

    /// The vector has the weights in the bins and in none, and the least and the most value. A row has a bin's middle, its weight and its share.
    fn reading(&self) -> Reading {
        let ((bins, missing), extremes) =
            (self.settings.bins(&self.result), &self.result[self.settings.bins + 2..]);
        let [middles, weights]: [Vec<_>; 2] =
            [0, 1].map(|column| bins.iter().map(|bin| bin[column]).collect());
        let total: f64 = weights.iter().sum();
        let shares = weights.iter().map(|weight| if total != 0.0 { weight / total } else { 0.0 }).collect();
        Reading {
            vector: vec![total, missing, 0.0 - extremes[1], extremes[0]],
            columns: vec![middles, weights, shares],
            ..Reading::default()
        }
    }
}
