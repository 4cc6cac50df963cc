//! The lines that end a run or a minimisation, which parsers of LAMMPS logs look for.

use super::Reporter;
use crate::domain::Census;
use crate::dynamics::Statistics;
use crate::error::Result;
use crate::minimize::Outcome;
use crate::output::{Line, Lost};
use crate::text::general;

/// LAMMPS's lines on the ranks' atoms, and what the halos have cost the rank that they have cost most.
fn domains(census: &[Census]) -> String {
    let most = |number: &dyn Fn(&Census) -> f64| census.iter().map(number).fold(f64::MIN, f64::max);
    let spread = |count: fn(&Census) -> f64| {
        let mean = census.iter().map(count).sum::<f64>() / census.len() as f64;
        format!("{} ave {} max {} min", general(mean, 9), most(&count), -most(&|rank| -count(rank)))
    };
    let [bytes, seconds] = [1, 2].map(|sum| most(&|rank| rank.halos[sum] / rank.halos[0].max(1.0)));
    let migration = most(&|rank| rank.migrations[1] / rank.migrations[0].max(1.0));
    format!(
        "Nlocal: {}\nNghost: {}\nHalo: {:.3} MB and {:.3} ms a step, and {:.3} ms a rebuild",
        spread(|rank| rank.owned),
        spread(|rank| rank.ghosts),
        bytes / 1e6,
        seconds * 1e3,
        migration * 1e3
    )
}

impl Reporter<'_> {
    /// Ends the table, and returns the steps and the seconds that they took.
    fn end_table(&mut self) -> Result<(i64, f64)> {
        self.scribe.finish()?;
        let (steps, seconds, atoms) = (self.last - self.clock.span[0], self.seconds(), self.atoms);
        self.log.observer.progress(None);
        if self.outputs.thermo.line == Line::Yaml {
            self.log.line("...")?;
        }
        self.log.line(&format!(
            "Loop time of {} on {} procs for {steps} steps with {atoms} atoms\n",
            general(seconds, 6),
            self.census.len().max(1)
        ))?;
        if self.lost[1] > self.lost[0] && self.outputs.thermo.lost != Lost::Ignore {
            self.log.line(&format!("Atoms lost in this run = {}", self.lost[1] - self.lost[0]))?;
        }
        Ok((steps, seconds))
    }

    /// Ends a run, and sums it up if given its skin.
    pub fn finish_run(mut self, skin: Option<f64>) -> Result<()> {
        let (steps, seconds) = self.end_table()?;
        if let Some(skin) = skin.filter(|_| steps > 0) {
            let Statistics { rebuilds, stalls, overflows } = self.statistics;
            let rate = steps as f64 / seconds;
            let per_day = (self.clock.time(self.last) - self.first_time) / seconds * 86_400.0;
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
            if !self.census.is_empty() && cfg!(not(target_family = "wasm")) {
                self.log.line(&domains(&self.census))?;
            }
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
        let Outcome {
            reason,
            energies,
            forces: [first, last],
            iterations,
            evaluations: [on_gpu, precise],
            ..
        } = outcome;
        let divisor = if self.scope.names.is_per_atom(self.units) { self.atoms as f64 } else { 1.0 };
        let pair = |index: usize| format!("{} {}", general(first[index], 8), general(last[index], 8));
        let lines = [
            "Minimization stats:".to_owned(),
            format!("  Stopping criterion = {}", reason.text()),
            format!(
                "  Energy initial, next-to-last, final = \n     {}",
                energies.map(|energy| general(energy / divisor, 15)).join("  ")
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
