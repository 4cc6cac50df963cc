//! `temper` and `temper/npt`: parallel tempering, in which neighbouring temperatures trade replicas.

use serde::{Deserialize, Serialize};

use super::partition::{CAN_MEET, needs_several};
use crate::error::{Result, ensure, error};
use crate::measure::Clock;
use crate::output::{Reporter, RunSoFar, Saver, Thermo};
use crate::script::args::Args;
use crate::script::flow::Rest;
use crate::script::resume::RunParts;
use crate::script::{Action, Session, Work, awaiting, plain};
use crate::system::SplitMix;

/// What must be the same in every replica.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Schedule {
    steps: i64,
    every: i64,
    /// For which pairs are tried, with 0 for each kind in turn, and for whether they swap.
    seeds: [u32; 2],
    pressure: Option<f64>,
}

impl Schedule {
    fn command(&self) -> &'static str {
        if self.pressure.is_some() { "temper/npt" } else { "temper" }
    }
}

struct Tempering {
    schedule: Schedule,
    temperature: f64,
    fix: String,
    index: Option<usize>,
}

/// Which replica is at which temperature.
#[derive(Clone, Serialize, Deserialize)]
struct Ladder {
    /// Boltzmann's constant times each temperature.
    energies: Vec<f64>,
    /// The replica at each.
    holders: Vec<usize>,
    pairs: Option<SplitMix>,
    chances: SplitMix,
    rounds: usize,
}

impl Ladder {
    fn new(energies: Vec<f64>, indices: &[usize], [for_pairs, for_chances]: [u32; 2]) -> Result<Self> {
        let holder = |index| {
            let fault = || error!("each temperature's index must be given once, but no replica has {index}");
            indices.iter().position(|&given| given == index).ok_or_else(fault)
        };
        Ok(Self {
            holders: (0..indices.len()).map(holder).collect::<Result<_>>()?,
            energies,
            pairs: (for_pairs != 0).then(|| SplitMix::new(for_pairs.into(), 0)),
            chances: SplitMix::new(for_chances.into(), 1),
            rounds: 0,
        })
    }

    /// Tries to swap every other pair of neighbours, given each replica's enthalpy.
    fn swap(&mut self, enthalpy: impl Fn(usize) -> f64) {
        let first = self.pairs.as_mut().map_or(self.rounds % 2, |random| random.below(2));
        for lower in (first..self.holders.len() - 1).step_by(2) {
            let [(one, cold), (other, hot)] =
                [lower, lower + 1].map(|at| (self.holders[at], self.energies[at]));
            if self.chances.uniform()
                < libm::exp((cold.recip() - hot.recip()) * (enthalpy(one) - enthalpy(other)))
            {
                self.holders.swap(lower, lower + 1);
            }
        }
        self.rounds += 1;
    }

    /// Each replica's temperature, by its place.
    fn indices(&self) -> Vec<usize> {
        let mut indices = vec![0; self.holders.len()];
        self.holders.iter().enumerate().for_each(|(index, &holder)| indices[holder] = index);
        indices
    }

    fn row(&self, step: i64) -> String {
        self.indices().iter().fold(step.to_string(), |row, index| format!("{row} {index}"))
    }
}

pub(super) fn temper(args: &mut Args<'_>, has_pressure: bool) -> Result<Action> {
    let steps = args.integer("the number of steps", 0..=i64::MAX)?;
    let every = args.integer("the steps between swaps", 1..=i64::MAX)?;
    ensure!(steps % every == 0, "the steps between swaps, {every}, must divide the number of steps, {steps}");
    let (temperature, fix) = (args.positive("the temperature")?, args.id("a fix's id")?);
    let seeds = [
        args.integer("the seed for the pairs", 0..=u32::MAX)?,
        args.integer("the seed for the swaps", 0..=u32::MAX)?,
    ];
    let pressure = has_pressure.then(|| args.number("the pressure")).transpose()?;
    let index = args.peek().map(|_| args.integer("the temperature's index", 0..=usize::MAX)).transpose()?;
    let tempering =
        Tempering { schedule: Schedule { steps, every, seeds, pressure }, temperature, fix, index };
    if !CAN_MEET {
        return plain(move |_| Err(needs_several(tempering.schedule.command())));
    }
    awaiting(async move |session| tempering.run(session).await)
}

impl Tempering {
    fn check_fix(&self, session: &mut Session) -> Result<()> {
        let (command, fix) = (self.schedule.command(), &self.fix);
        let entry = session
            .model
            .driver()?
            .fix_mut(fix)
            .map_err(|error| error.prefixed(&format!("`{command}`: ")))?;
        let fault =
            |what: &str| error!("`{command}` needs {what}, and fix {fix} is {}", entry.style).about(fix);
        match (self.schedule.pressure.is_some(), entry.fix.has_target_temperature(), entry.style == "npt") {
            (true, _, false) => Err(fault("a fix npt")),
            (false, _, true) => Err(fault("a fix at constant volume").help("use `temper/npt`")),
            (_, false, _) => {
                Err(fault("a fix with a target temperature, such as nvt, langevin or temp/berendsen"))
            }
            _ => Ok(()),
        }
    }

    async fn run(&self, session: &mut Session) -> Result<()> {
        let (command, schedule, replica) = (self.schedule.command(), self.schedule, session.replica.clone());
        if replica.count() == 1 {
            return Err(needs_several(command));
        }
        self.check_fix(session)?;
        super::run::prepare(session, false).await?;
        let first = session.model.driver()?.step();
        let last = first
            .checked_add(schedule.steps)
            .ok_or_else(|| error!("the step number would pass {}", i64::MAX))?;
        replica.agree(command, "steps, interval, seeds and pressure", schedule).await?;
        let own = (
            self.temperature,
            self.index.unwrap_or(replica.number),
            session.names.surroundings.is_out_of_time(),
        );
        let given = replica.meet(command, own).await?;
        if given.iter().any(|&(.., is_out_of_time)| is_out_of_time) {
            return Ok(());
        }
        // From here on a job is saved as far as it has come.
        session.resumable.iter().for_each(|job| job.seat.withdraw());
        let (boltzmann, indices) = (
            session.model.system()?.units.boltzmann(),
            Vec::from_iter(given.iter().map(|&(_, index, _)| index)),
        );
        let temperatures: Vec<_> = given.iter().map(|&(temperature, ..)| temperature).collect();
        let ladder = Ladder::new(
            temperatures.iter().map(|temperature| temperature * boltzmann).collect(),
            &indices,
            schedule.seeds,
        )?;
        replica.announce(|| {
            (0..replica.count()).fold("Step".to_owned(), |line, number| format!("{line} T{number}"))
        })?;
        replica.announce(|| ladder.row(first))?;
        let target = self.index.map(|index| temperatures[index]);
        Legs { schedule, fix: self.fix.clone(), span: [first, last], temperatures, ladder, target }
            .go_on(session, None)
            .await
    }
}

/// One replica's tempering, once all have agreed on it. A leg is the steps between two rounds of swaps.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::script) struct Legs {
    schedule: Schedule,
    fix: String,
    /// The first and the last step of them all.
    span: [i64; 2],
    temperatures: Vec<f64>,
    ladder: Ladder,
    /// The thermostat's, once that is no longer its own.
    target: Option<f64>,
}

impl Legs {
    pub fn go_on(self, session: &mut Session, so_far: Option<RunSoFar>) -> Work<'_> {
        match CAN_MEET {
            true => Box::pin(self.take_steps(session, so_far)),
            false => Box::pin(std::future::ready(Err(needs_several(self.schedule.command())))),
        }
    }

    async fn take_steps(mut self, session: &mut Session, so_far: Option<RunSoFar>) -> Result<()> {
        let (schedule, [first, last], replica) = (self.schedule, self.span, session.replica.clone());
        let (command, remote) = (schedule.command(), session.remote.clone());
        if so_far.is_some() {
            super::fix::prepare_for_run(session)?;
        }
        let RunParts { driver, outputs, log, scope, gpu, saver } =
            session.parts_for_run(|| Rest::Temper(self.clone()))?;
        if let Some(target) = self.target {
            driver.fix_mut(&self.fix)?.temper(target);
        }
        let (clock, subject) =
            (driver.clock_for(last, [first, last]), (driver.system(), driver.volume_changes()));
        let mut reporter = Reporter::of_run(
            outputs,
            log,
            scope,
            subject,
            clock,
            so_far,
            saver.as_ref().map(|saver| saver as _),
        )?;
        let (units, mut index, mut left) = (driver.system().units, self.ladder.indices()[replica.number], 0);
        loop {
            let start = driver.step();
            let end = last.min((start - (start - first) % schedule.every).saturating_add(schedule.every));
            reporter.begin_leg([start, end]);
            let leg = Clock { earlier_steps: start - first, ..driver.clock_for(end, [first, last]) };
            let statistics = driver.run(gpu, scope, leg, &mut reporter).await?;
            reporter.statistics += statistics;
            if first == last {
                break;
            }
            let Thermo { potential_energy, volume, .. } = Thermo::measure(&[], &driver.scope(scope))?;
            let enthalpy = potential_energy + schedule.pressure.unwrap_or(0.0) * volume / units.to_pressure();
            let must_end = reporter.ending().is_some()
                || remote.wants_to_stop()
                || scope.names.surroundings.is_out_of_time();
            let all = replica.meet(command, (enthalpy, driver.step() < end, must_end)).await?;
            let must_end = all.iter().any(|&(.., must_end)| must_end);
            if must_end {
                reporter.end_early(&driver.scope(scope))?;
            }
            if !all.iter().any(|&(_, is_short, _)| is_short) {
                self.ladder.swap(|other| all[other].0);
                replica.announce(|| self.ladder.row(end))?;
            }
            let old = std::mem::replace(&mut index, self.ladder.indices()[replica.number]);
            if old != index {
                let new = *self.target.insert(self.temperatures[index]);
                driver.move_to_temperature(&self.fix, [self.temperatures[old], new])?;
            }
            left = last - end;
            if must_end || end == last {
                break;
            }
            if let Some(saver) = &saver {
                saver.set_rest(Rest::Temper(self.clone()));
                // Legs may be too short to have a step inside.
                if saver.is_wanted() {
                    reporter.save(driver.as_it_stands().await?, 0)?;
                }
            }
        }
        let (ending, is_short) = (reporter.ending(), driver.step() < last);
        reporter.finish_run(driver.skin())?;
        drop(saver);
        if is_short && remote.wants_to_stop() {
            let resume = format!(", for {left} steps and with {index} as this replica's index");
            return Err(session.stop(&format!("during this `{command}`"), resume).await);
        }
        super::run::conclude(session, ending)
    }
}

#[cfg(test)]
#[test]
fn two_replicas_share_the_cold_end_by_their_boltzmann_weights() {
    // With fixed enthalpies 0 and 1 at kT of 0.5 and 1, the weights of the two ways round are exp(-1) and exp(-2).
    let mut ladder = Ladder::new(vec![0.5, 1.0], &[1, 0], [7, 9]).unwrap();
    let is_in_order = |_: &u32| {
        ladder.swap(|replica| replica as f64);
        ladder.indices() == [0, 1]
    };
    let share = (0..40_000).filter(is_in_order).count() as f64 / 40_000.0;
    assert!((share - 1.0 / (1.0 + (-1f64).exp())).abs() < 0.01, "{share}");
}
