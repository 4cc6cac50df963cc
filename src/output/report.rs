//! A run's output from start to end, with the lines that parsers of LAMMPS logs look for.

use web_time::Instant;

use super::{Dump, Log, Progress, Thermo};
use crate::dynamics::{Observer, Statistics};
use crate::error::Result;
use crate::measure::{Clock, Keyword, Needs, Sample, View};
use crate::system::{System, Units};
use crate::text::{Files, general};

/// The output that a script has asked for.
#[derive(Default)]
pub(crate) struct Outputs {
    pub thermo: Thermo,
    /// The steps between thermo rows, or 0 for only a run's first and last.
    pub thermo_every: i64,
    /// By id.
    pub dumps: Vec<(String, Dump)>,
}

/// Writes the output of one run.
pub(crate) struct Reporter<'a> {
    outputs: &'a mut Outputs,
    log: &'a mut Log,
    files: &'a dyn Files,
    columns: Vec<Keyword>,
    units: Units,
    clock: Clock,
    /// When the first step began.
    started: Option<Instant>,
}

impl<'a> Reporter<'a> {
    pub fn new(
        outputs: &'a mut Outputs,
        log: &'a mut Log,
        files: &'a dyn Files,
        system: &System,
        clock: Clock,
    ) -> Result<Self> {
        outputs.dumps.iter_mut().try_for_each(|(_, dump)| dump.open(files))?;
        let columns = outputs.thermo.columns(system.cell.follows_atoms());
        Ok(Self { outputs, log, files, columns, units: system.units, clock, started: None })
    }

    pub fn start_clock(&mut self) {
        self.started = Some(Instant::now());
    }

    fn seconds(&self) -> f64 {
        self.started.map_or(0.0, |started| started.elapsed().as_secs_f64())
    }

    fn thermo_is_due(&self, step: i64) -> bool {
        self.clock.span.contains(&step) || step.checked_rem(self.outputs.thermo_every) == Some(0)
    }

    /// Ends the table, and with `statistics` sums the run up.
    pub fn finish(self, atoms: usize, statistics: Option<(Statistics, f64)>) -> Result<()> {
        let (seconds, steps) = (self.seconds(), self.clock.span[1] - self.clock.span[0]);
        self.log.line(&format!(
            "Loop time of {} on 1 procs for {steps} steps with {atoms} atoms\n",
            general(seconds, 6)
        ))?;
        if let (Some((Statistics { rebuilds, stalls, overflows }, skin)), true) = (statistics, steps > 0) {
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
                rate * atoms as f64 / 1e6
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
}

impl Drop for Reporter<'_> {
    fn drop(&mut self) {
        self.log.console.progress(None);
    }
}

impl Observer for Reporter<'_> {
    fn needs(&self, step: i64) -> Needs {
        let thermo = if self.thermo_is_due(step) { Needs::TOTALS } else { Needs::NOTHING };
        self.outputs
            .dumps
            .iter()
            .filter(|(_, dump)| dump.is_due(step))
            .fold(thermo, |needs, (_, dump)| needs | dump.needs())
    }

    fn observe(&mut self, sample: Sample, system: &System) -> Result<()> {
        let step = sample.step;
        if self.started.is_none() {
            let megabytes =
                (system.atoms.capacity() * size_of::<crate::system::Atom>()) as f64 / f64::from(1 << 20);
            let memory = general(megabytes, 4);
            self.log.line(&format!(
                "Per MPI rank memory allocation (min/avg/max) = {memory} | {memory} | {memory} Mbytes"
            ))?;
            self.log.line(&Thermo::heading(&self.columns))?;
        }
        if self.thermo_is_due(step) {
            self.clock.seconds = self.seconds();
            self.log.line(
                &self.outputs.thermo.row(&self.columns, &View { system, sample: &sample, clock: self.clock }),
            )?;
            self.clock.previous_row = (step, self.clock.seconds);
            if self.outputs.thermo.flush {
                self.log.flush()?;
            }
        }
        let mut due = self.outputs.dumps.iter_mut().filter(|(_, dump)| dump.is_due(step));
        due.try_for_each(|(_, dump)| dump.write(self.files, &sample))
    }

    fn reached(&mut self, step: i64) {
        let [first, last] = self.clock.span;
        let nanoseconds_per_step = self.units.nanoseconds().map(|unit| unit * self.clock.timestep);
        self.log.console.progress(Some(Progress {
            steps_done: step.abs_diff(first),
            steps: last.abs_diff(first),
            nanoseconds_per_step,
        }));
    }
}
