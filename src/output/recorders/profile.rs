//! `fix ave/chunk`.

use std::sync::Arc;

use super::windows::add_to;
use super::{Averaging, Ledger, Memory, Recorder, Windows};
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::measure::computes::{Chunks, Layout};
use crate::measure::{Compute, Names, Needs, Reading, Scope, Sums, View};
use crate::output::Log;
use crate::system::{AXES, Bias, Group, Thermometer};
use crate::text::{Fields, general};

/// What is averaged over a chunk's atoms.
#[derive(Clone, Debug)]
pub(crate) enum Profiled {
    Value(Expr),
    NumberDensity,
    MassDensity,
    Temperature,
}

/// When a value is divided by the number of atoms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Norm {
    /// Once for all samples of a result.
    All,
    Sample,
    None,
}

pub(crate) struct ProfileSettings {
    pub group: Group,
    /// The ids of the computes that `chunks` and `bias` are, as of the latest run.
    pub sources: (String, Option<String>),
    pub chunks: Arc<Chunks>,
    pub values: Vec<Profiled>,
    pub norm: Norm,
    /// Says which part of the velocity is thermal.
    pub bias: Thermometer,
    /// The degrees of freedom of each atom, and of each chunk.
    pub freedom: [f64; 2],
}

pub(crate) struct Profile {
    settings: ProfileSettings,
    windows: Windows,
    memory: Memory,
    ledger: Ledger,
    /// The present chunks, and the sums over each: 1, then the terms of each value.
    layout: Option<Layout>,
    sums: Option<Arc<Sums>>,
    /// Whether each window has chunks of its own.
    is_laid_out_anew: bool,
    /// For each chunk, the number of atoms and then each value, summed over the window so far.
    gathered: Vec<f64>,
    /// Columns: the chunks' coordinates, the number of atoms, and the values.
    result: Vec<Vec<f64>>,
}

impl ProfileSettings {
    /// The chunks and the bias that some computes are.
    pub fn look_up(
        names: &Names,
        (id, bias): &(String, Option<String>),
    ) -> Result<(Arc<Chunks>, Thermometer)> {
        let chunks = Arc::new(names.chunks(id)?.clone());
        let bias = bias.as_ref().map(|id| names.temperature(id)).transpose()?.unwrap_or_default();
        if matches!(bias.bias, Bias::Profile { .. } | Bias::Flow) {
            return Err(crate::error::unsupported!(
                "the bias of `temp/profile` or `temp/deform` is not supported in `ave/chunk`"
            ));
        }
        Ok((chunks, bias))
    }

    fn terms(&self, value: &Profiled) -> Vec<Expr> {
        let (mass, velocity) = (|| Expr::name("mass"), |axis: usize| Expr::name(format!("v{}", AXES[axis])));
        match value {
            Profiled::Value(expr) => vec![expr.clone()],
            Profiled::NumberDensity => vec![1.0.into()],
            Profiled::MassDensity => vec![mass()],
            Profiled::Temperature => {
                // Atoms outside the thermometer's group keep their whole velocity.
                let (group, without_drift) = (self.bias.group, self.bias.bias == Bias::Drift);
                let thermal = (0..3).map(|axis| {
                    self.bias
                        .known_bias(axis)
                        .into_iter()
                        .fold(velocity(axis), |whole, bias| whole - bias.within(group))
                        .squared()
                });
                let mut terms = vec![mass() * Expr::sum(thermal)];
                if without_drift {
                    let momentum = (0..3).map(|axis| mass() * velocity(axis));
                    terms.extend(momentum.chain([mass()]).map(|term| term.within(group)));
                }
                terms
            }
        }
    }

    /// A chunk's number of atoms and the total of each value, from its sums.
    fn totals(&self, mut sums: impl Iterator<Item = f64>, view: &View<'_>) -> Vec<f64> {
        let mut next = || sums.next().unwrap_or_default();
        let mut totals = vec![next()];
        for value in &self.values {
            let mut total = next();
            if matches!(value, Profiled::Temperature) && self.bias.bias == Bias::Drift {
                let motion = view.sample.motion(self.bias.group);
                let drift = motion.momentum / motion.mass.max(f64::MIN_POSITIVE);
                total -= 2.0 * drift.dot([next(), next(), next()].into());
                total += drift.length_squared() * next();
            }
            totals.push(total);
        }
        totals
    }

    /// Turns a chunk's totals over some samples into its means.
    fn normalise(
        &self,
        totals: &mut [f64],
        samples: f64,
        (layout, chunk): (&Layout, usize),
        view: &View<'_>,
    ) {
        let (atoms, units, volume) =
            (totals[0], view.system.units, self.chunks.volume(layout, chunk, &view.sample.cell));
        for (total, value) in totals[1..].iter_mut().zip(&self.values) {
            let divisor = match value {
                Profiled::Value(_) if self.norm == Norm::None => samples,
                Profiled::Value(_) => atoms,
                Profiled::NumberDensity => samples * volume,
                Profiled::MassDensity => samples * volume / units.to_density(),
                Profiled::Temperature => {
                    (self.freedom[0] * atoms + self.freedom[1] * samples) * units.boltzmann()
                        / units.mvv_to_energy()
                }
            };
            *total = if divisor > 0.0 { *total / divisor } else { 0.0 };
        }
        totals[0] /= samples;
    }
}

impl Profile {
    pub fn new(Averaging { windows, memory, ledger }: Averaging, settings: ProfileSettings) -> Self {
        let result = vec![Vec::new(); settings.chunks.dimensions() + 1 + settings.values.len()];
        Self {
            settings,
            windows,
            memory,
            ledger,
            layout: None,
            sums: None,
            is_laid_out_anew: false,
            gathered: Vec::new(),
            result,
        }
    }

    /// Forgets chunks that may have changed since the last run, and refuses those that no longer suit the average so far.
    fn follow_computes(&mut self, scope: &Scope<'_>) -> Result<()> {
        let (chunks, _) = ProfileSettings::look_up(scope.names, &self.settings.sources)?;
        let id = &self.settings.sources.0;
        if !(chunks.follows_atoms() && self.settings.chunks.follows_atoms()) {
            let layout = (!chunks.follows_atoms()).then(|| chunks.layout(scope)).transpose()?;
            let goes_on = self.memory.spans_results() || !self.gathered.is_empty();
            let has_as_many =
                self.layout.as_ref().is_none_or(|old| Some(old.count) == layout.map(|layout| layout.count));
            ensure!(
                (chunks.dimensions(), chunks.compresses)
                    == (self.settings.chunks.dimensions(), self.settings.chunks.compresses)
                    && (has_as_many || !goes_on),
                "compute {id} now has chunks of another number or kind than the average so far: define the fix again"
            );
            self.layout = None;
        }
        Ok(())
    }

    /// Sums that may change in mid-run cannot be asked of the GPU ahead of time.
    fn lay_out(&mut self, scope: &Scope<'_>) -> Result<Arc<Sums>> {
        let (view, ProfileSettings { group, chunks, values, .. }) = (scope.view()?, &self.settings);
        self.sums = None;
        let layout = self.layout.take().map_or_else(|| chunks.layout(scope), Ok)?;
        let terms =
            [1.0.into()].into_iter().chain(values.iter().flat_map(|value| self.settings.terms(value)));
        let sums = Sums::new(*group, terms.collect())
            .binned(chunks.formula(&layout, &view.sample.cell), layout.count);
        let sums = if self.is_laid_out_anew || chunks.follows_atoms() || !chunks.has_formula() {
            Arc::new(sums)
        } else {
            scope.names.register(sums)
        };
        self.layout = Some(layout);
        Ok(self.sums.insert(sums).clone())
    }

    fn conclude(&mut self, layout: &Layout, view: &View<'_>) -> Result<()> {
        let (mut means, width) = (std::mem::take(&mut self.gathered), 1 + self.settings.values.len());
        for (index, chunk) in means.chunks_mut(width).enumerate() {
            match self.settings.norm {
                Norm::All => self.settings.normalise(chunk, self.windows.repeats(), (layout, index), view),
                Norm::Sample | Norm::None => chunk.iter_mut().for_each(|sum| *sum /= self.windows.repeats()),
            }
        }
        let means = self.memory.average(means);
        let row = |(index, chunk): (usize, &[f64])| [&layout.coordinates(index), chunk].concat();
        let rows: Vec<_> = means.chunks(width).enumerate().map(row).collect();
        self.result =
            (0..self.result.len()).map(|column| rows.iter().map(|row| row[column]).collect()).collect();

        // As in LAMMPS, the total is over all the results in the average.
        let total = means.iter().step_by(width).sum::<f64>() * self.memory.count() as f64;
        let heading = format!("{} {} {}\n", view.sample.step, layout.count, general(total, 15));
        self.ledger.write(|ledger| {
            rows.iter().zip(1..).fold(heading, |text, (row, number): (_, usize)| {
                let original = if self.settings.chunks.compresses {
                    format!(" {}", layout.original_id(number - 1))
                } else {
                    String::new()
                };
                let (labels, values) = row.split_at(row.len() + 1 - width);
                text + &ledger.line(format!("  {number}{original}"), labels, values.iter().copied())
            })
        })
    }
}

impl Recorder for Profile {
    fn declare_state(&mut self, fields: &mut Fields<'_>) {
        self.windows.declare_state(fields);
        self.memory.declare_state(fields);
        self.ledger.declare_state(fields);
        fields.keep("layout", &mut self.layout);
        fields.keep("gathered", &mut self.gathered);
        fields.keep("result", &mut self.result);
    }

    fn begin(&mut self, scope: &Scope<'_>) -> Result<()> {
        self.windows.resume(scope.view()?.sample.step);
        self.follow_computes(scope)
    }

    fn start(&mut self, scope: &Scope<'_>, cell_changes: bool) -> Result<Needs> {
        (self.settings.chunks, self.settings.bias) =
            ProfileSettings::look_up(scope.names, &self.settings.sources)?;
        let ProfileSettings { chunks, bias, .. } = &self.settings;
        let drift = if bias.bias == Bias::Drift { Needs::motion(bias.group) } else { Needs::NOTHING };
        self.is_laid_out_anew = ((cell_changes && chunks.follows_cell()) || chunks.follows_atoms())
            && !self.memory.spans_results();
        if chunks.follows_atoms() {
            let terms: Vec<_> =
                self.settings.values.iter().flat_map(|value| self.settings.terms(value)).collect();
            return Ok(scope.names.needs(terms.iter().chain(chunks.inputs().iter().flatten()))?
                | Needs::ATOMS
                | drift);
        }
        let sums = self.lay_out(scope)?;
        Ok(scope.names.needs_of(&sums)? | drift)
    }

    fn is_due(&self, step: i64) -> bool {
        self.windows.has(step)
    }

    fn record(&mut self, scope: &Scope<'_>, _: &mut Log) -> Result<bool> {
        let view = scope.view()?;
        let [begins, ends] = self.windows.take(view.sample.step);
        if begins {
            self.gathered.clear();
        }
        self.layout.take_if(|_| begins && self.is_laid_out_anew);
        if self.layout.is_none() || self.sums.is_none() {
            self.lay_out(scope)?;
        }
        let (layout, sums) = self
            .layout
            .clone()
            .zip(self.sums.clone())
            .ok_or_else(|| error!("the chunks have not been laid out"))?;
        let (mut sample, ProfileSettings { group, chunks, .. }) = (Vec::new(), &self.settings);
        let values = if chunks.has_formula() && sums.is_registered() {
            sums.values(scope)?
        } else {
            let atoms = scope.system()?.indices(*group);
            Arc::new(sums.take_in_bins(scope, chunks.assign(&layout, scope, &atoms)?, atoms)?)
        };
        for (index, sums) in values.iter().enumerate() {
            let mut totals = self.settings.totals(sums.iter().copied(), view);
            if self.settings.norm != Norm::All {
                self.settings.normalise(&mut totals, 1.0, (&layout, index), view);
            }
            sample.extend(totals);
        }
        add_to(&mut self.gathered, &sample);
        if ends {
            self.conclude(&layout, view)?;
        }
        Ok(ends)
    }

    fn reading(&self) -> Reading {
        Reading { columns: self.result.clone(), is_open_ended: true, ..Reading::default() }
    }
}
