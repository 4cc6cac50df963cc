//! A run's output from start to end, with the lines that parsers of LAMMPS logs look for.

use web_time::Instant;

use super::{Column, Dump, Log, Progress, Restarts, Thermo, ThermoStyle};
use crate::dynamics::{Receiver, Statistics};
use crate::error::Result;
use crate::io::checkpoint::Checkpoint;
use crate::measure::{Clock, Needs, Sample, Scope};
use crate::minimize::Outcome;
use crate::system::{Atom, System, Units};
use crate::text::general;

/// The output that a script has asked for.
#[derive(Default)]
pub(crate) struct Outputs {
    pub thermo: ThermoStyle,
    /// The steps between thermo rows, or 0 for only a run's first and last.
    pub thermo_every: i64,
    /// By id.
    pub dumps: Vec<(String, Dump)>,
    pub restarts: Restarts,
}

/// Writes the output of one run or minimisation.
pub(crate) struct Reporter<'a> {
    outputs: &'a mut Outputs,
    log: &'a mut Log,
    scope: Scope<'a>,
    columns: Vec<Column>,
    /// Those of a thermo row, and of each dump.
    needs: (Needs, Vec<Needs>),
    units: Units,
    atoms: usize,
    clock: Clock,
    /// The last step, which a stop or a minimum may bring forward.
    last: i64,
    /// The step of a minimum, where every dump and checkpoint is due.
    result: Option<i64>,
    /// The latest step that has been observed.
    received: Option<i64>,
    /// The step that a pause holds the run at.
    held: Option<i64>,
    /// When the first step began.
    started: Option<Instant>,
}

impl<'a> Reporter<'a> {
    pub fn new(
        outputs: &'a mut Outputs,
        (log, scope): (&'a mut Log, Scope<'a>),
        system: &System,
        clock: Clock,
        volume_changes: bool,
    ) -> Result<Self> {
        outputs.dumps.iter_mut().try_for_each(|(_, dump)| dump.open(scope.files))?;
        let columns = outputs.thermo.columns(volume_changes || system.cell.follows_atoms());
        let dumps = outputs.dumps.iter().map(|(_, dump)| dump.needs(scope.names)).collect::<Result<_>>()?;
        let always = Needs::TOTALS | Needs::motion(scope.names.thermometer.group);
        let needs = (Column::needs(&columns, scope.names)? | always, dumps);
        Ok(Self {
            outputs,
            log,
            scope,
            columns,
            needs,
            units: system.units,
            atoms: system.atoms.len(),
            clock,
            last: clock.span[1],
            result: None,
            received: None,
            held: None,
            started: None,
        })
    }

    fn seconds(&self) -> f64 {
        self.started.map_or(0.0, |started| started.elapsed().as_secs_f64())
    }

    fn thermo_is_due(&self, step: i64) -> bool {
        step == self.clock.span[0]
            || step == self.last
            || step.checked_rem(self.outputs.thermo_every) == Some(0)
    }

    fn checkpoint_is_due(&self, step: i64) -> bool {
        step > self.clock.span[0] && self.outputs.restarts.is_due(step, self.result)
    }

    /// Ends the table, and returns the steps and the seconds that they took.
    fn end_table(&mut self) -> Result<(i64, f64)> {
        let (steps, seconds, atoms) = (self.last - self.clock.span[0], self.seconds(), self.atoms);
        self.log.observer.progress(None);
        self.log.line(&format!(
            "Loop time of {} on 1 procs for {steps} steps with {atoms} atoms\n",
            general(seconds, 6)
        ))?;
        Ok((steps, seconds))
    }

    /// Ends a run, and sums it up if given its statistics and its skin.
    pub fn finish_run(mut self, summary: Option<(Statistics, f64)>) -> Result<()> {
        let (steps, seconds) = self.end_table()?;
        if let Some((Statistics { rebuilds, stalls, overflows }, skin)) = summary.filter(|_| steps > 0) {
            let rate = steps as f64 / seconds;
            let per_day = rate * self.clock.timestep * 86_400.0;
            let pace = match self.units.nanoseconds() {
                Some(unit) => {
                    format!("{:.3} ns/day, {:.3} hours/ns", per_day * unit, 24.0 / (per_day * unit))
                }
                None => format!("{per_day:.3} tau/day"),
            };
            self.log.line(&format!(
                "Performance: {pace}, {rate:.3} timesteps/s, {:.3} Matom-step/s",
                rate * self.atoms as f64 / 1e6
            ))?;
            self.log.line(&format!("Neighbor list builds = {rebuilds}"))?;
            self.log.line(&format!(
                "  with a skin of {}, {stalls} stalls and {overflows} enlargements",
                general(skin, 3)
            ))?;
            self.log.line("Dangerous builds = 0")?;
        }
        self.log.flush()
    }

    pub fn finish_minimization(mut self, outcome: &Outcome) -> Result<()> {
        self.end_table()?;
        let Outcome { reason, energies, forces: [first, last], iterations, evaluations: [on_gpu, precise] } =
            outcome;
        let pair = |index: usize| format!("{} {}", general(first[index], 8), general(last[index], 8));
        let lines = [
            "Minimization stats:".to_owned(),
            format!("  Stopping criterion = {reason}"),
            format!(
                "  Energy initial, next-to-last, final = \n     {}",
                energies.map(|energy| general(energy, 15)).join("  ")
            ),
            format!("  Force two-norm initial, final = {}", pair(0)),
            format!("  Force max component initial, final = {}", pair(1)),
            format!("  Iterations, force evaluations = {iterations} {}", on_gpu + precise),
            format!("  Evaluations on the GPU, in double precision = {on_gpu} {precise}\n"),
        ];
        self.log.line(&lines.join("\n"))?;
        self.log.flush()
    }
}

impl Drop for Reporter<'_> {
    fn drop(&mut self) {
        self.log.observer.progress(None);
    }
}

impl Receiver for Reporter<'_> {
    fn needs(&self, step: i64) -> Needs {
        let dumps = self
            .outputs
            .dumps
            .iter()
            .zip(&self.needs.1)
            .map(|((_, dump), &needs)| (dump.is_due(step, self.result), needs));
        let has_row = self.thermo_is_due(step) || self.held == Some(step);
        let all = dumps.chain([(has_row, self.needs.0), (self.checkpoint_is_due(step), Needs::ATOMS)]);
        all.filter(|&(due, _)| due).fold(Needs::NOTHING, |sum, (_, needs)| sum | needs)
    }

    fn receive(&mut self, sample: &Sample, system: &System) -> Result<()> {
        let step = sample.step;
        self.clock.seconds = self.seconds();
        let scope = self.scope.at(system, sample, self.clock);
        let at_step = |error: crate::error::Error| error.prefixed(&format!("at step {step}, "));
        // A minimum may be observed twice: when it is reached, and once it is known to be one.
        let again = self.received.replace(step) == Some(step);
        if self.thermo_is_due(step) && !(again && self.clock.previous_row.0 == step) {
            let row = Thermo::measure(&self.columns, &scope).map_err(at_step)?;
            if self.started.is_none() {
                let memory = general((system.atoms.len() * size_of::<Atom>()) as f64 / f64::from(1 << 20), 4);
                self.log.line(&format!(
                    "Per MPI rank memory allocation (min/avg/max) = {memory} | {memory} | {memory} Mbytes"
                ))?;
                self.log.line(&ThermoStyle::heading(&self.columns))?;
            }
            self.log.line(&self.outputs.thermo.row(&self.columns, &row))?;
            self.log.observer.thermo(&row);
            self.clock.previous_row = (step, self.clock.seconds);
            if self.outputs.thermo.flush {
                self.log.flush()?;
            }
        } else if self.held == Some(step) && sample.holds.covers(self.needs.0) {
            self.log.observer.thermo(&Thermo::measure(&self.columns, &scope).map_err(at_step)?);
        }
        let mut due = self.outputs.dumps.iter_mut().filter(|(_, dump)| dump.is_due(step, self.result));
        due.try_for_each(|(_, dump)| dump.write(&scope)).map_err(at_step)?;
        if self.checkpoint_is_due(step) {
            let (system, continuation, Clock { timestep, epoch, .. }) =
                (scope.system()?.clone(), sample.continuation.clone(), self.clock);
            let checkpoint = Checkpoint { system, step, timestep, epoch, precise: false, continuation };
            self.log.flush()?;
            self.outputs
                .restarts
                .take_paths(step, self.result)
                .iter()
                .try_for_each(|path| checkpoint.save(scope.files, path))?;
        }
        Ok(())
    }

    fn started(&mut self) {
        self.started = Some(Instant::now());
    }

    fn reached(&mut self, step: i64) {
        let [first, last] = self.clock.span;
        let nanoseconds_per_step = self.units.nanoseconds().map(|unit| unit * self.clock.timestep);
        self.log.observer.progress(Some(Progress {
            step,
            atoms: self.atoms,
            steps_done: step.abs_diff(first),
            steps: last.abs_diff(first),
            nanoseconds_per_step,
        }));
    }

    fn holds_at(&mut self, step: i64) {
        self.held = Some(step);
    }

    fn ends_at(&mut self, step: i64, is_result: bool) {
        (self.last, self.result) = (step, is_result.then_some(step));
    }

    fn notice(&mut self, text: &str) -> Result<()> {
        self.log.warn(text)
    }
}
