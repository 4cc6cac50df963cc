//! `run`, and the commands that set its clock.

use serde::{Deserialize, Serialize};

use crate::driver::Driver;
use crate::error::{Result, ensure, error};
use crate::measure::Clock;
use crate::output::recorders::Ending;
use crate::output::{Lost, Reporter, RunSoFar};
use crate::script::args::Args;
use crate::script::flow::Rest;
use crate::script::resume::{Deed, RunParts};
use crate::script::{Action, Session, awaiting, call, plain};
use crate::system::{Atom, Leaving};

pub(super) fn timestep(args: &mut Args<'_>) -> Result<Action> {
    let timestep = args.positive("the timestep")?;
    plain(move |session| {
        session.model.timestep = Some(timestep);
        if let Some(driver) = &mut session.model.driver {
            driver.set_timestep(timestep);
        }
        Ok(())
    })
}

pub(super) fn reset_timestep(args: &mut Args<'_>) -> Result<Action> {
    let step = args.integer("the step", 0..=i64::MAX)?;
    let time = args.take("time").then(|| args.number("the time")).transpose()?;
    plain(move |session| session.reset_step(step, time))
}

/// What a run and a minimisation do first.
pub(super) async fn prepare(session: &mut Session, minimizes: bool) -> Result<()> {
    super::fix::prepare_for_run(session)?;
    let Session { model, flow, .. } = &mut *session;
    // A typed call that lacks a potential is more likely a mistake.
    let is_idle = model.pair.is_none() && !model.needs_pair_style && flow.place().is_some();
    let leaving = match model.outputs.thermo.lost {
        Lost::Error => Leaving::Fails,
        _ if minimizes => Leaving::Stays,
        _ => Leaving::IsDropped,
    };
    model.driver()?.set_leaving(leaving);
    if is_idle && !model.driver()?.has_force_field() {
        session.log.warn("there is no pair style, so the atoms exert no forces on each other")?;
        let definition = session.begin_definition();
        session.do_without_pair_style()?;
        session.end_definition(definition, || Deed::Command(call!("pair_style", "none")));
    }
    session.announce_solver()?;
    super::chunks::begin_new_computes(session).await?;
    let has_stresses = session.names.computes.values().any(|compute| compute.as_stress().is_some());
    if has_stresses && session.names.surroundings.has_virial_of_fixes {
        session.log.warn("the stress of each atom lacks the virial of fixes, which only the pressure has")?;
    }
    Ok(())
}

/// What they do last, given what a fix that has ended them asks for.
pub(super) fn conclude(session: &mut Session, ending: Option<Ending>) -> Result<()> {
    if ending.is_none() && session.names.surroundings.is_out_of_time() {
        session.log.warn("Wall time limit reached: later runs are skipped, until `timer timeout off`")?;
    }
    if ending == Some(Ending::Soft) {
        session.names.surroundings.deadline = Some(web_time::Instant::now());
    }
    Ok(())
}

/// A `run` command, or what is left of one. `every` cuts it into parts.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::script) struct Run {
    /// The steps from the start of the present part, or else of the next.
    left: i64,
    every: i64,
    /// The commands that follow each part.
    between: Vec<String>,
    /// What `start` and `stop` give.
    ramp: [Option<i64>; 2],
    /// Whether each part is summed up, or only the last.
    summary: bool,
}

impl Run {
    /// Runs the next part, or the rest of the present one, and leaves what follows to the script's flow.
    pub async fn go_on(mut self, session: &mut Session, so_far: Option<RunSoFar>) -> Result<()> {
        if so_far.is_none() && session.names.surroundings.is_out_of_time() {
            return Ok(());
        }
        let (step, [start, stop]) = (session.model.driver()?.step(), self.ramp);
        let (first, steps) = (so_far.map_or(step, |so_far| so_far.first), self.left.min(self.every));
        let (last, end) = (first.saturating_add(steps), first.saturating_add(self.left));
        let ramp = [start.unwrap_or(first), stop.unwrap_or(last)];
        ensure!(
            ramp[0] <= first && stop.is_none_or(|stop| end <= stop),
            "`start` and `stop` must enclose the run's steps, {first} to {end}"
        );
        let is_whole = self.run_part(session, last, ramp, so_far).await?;
        self.left -= steps;
        let between = self.between.clone();
        if is_whole && self.left > 0 {
            session.flow.postpone(Rest::Run(self));
        }
        if between.is_empty() { Ok(()) } else { session.flow.branch(between) }
    }

    /// Runs up to a step, and says whether it has got there.
    async fn run_part(
        &self,
        session: &mut Session,
        last: i64,
        ramp: [i64; 2],
        so_far: Option<RunSoFar>,
    ) -> Result<bool> {
        match so_far {
            None => prepare(session, false).await?,
            // A resumed job has had the rest of that.
            Some(_) => super::fix::prepare_for_run(session)?,
        }
        let RunParts { driver, outputs, log, scope, gpu, saver } =
            session.parts_for_run(|| Rest::Run(self.clone()))?;
        if let Some(warning) =
            integration_warning(driver).filter(|_| driver.step() < last && so_far.is_none())
        {
            log.warn(warning)?;
        }
        let (clock, subject) = (driver.clock_for(last, ramp), (driver.system(), driver.volume_changes()));
        let mut reporter = Reporter::of_run(
            outputs,
            log,
            scope,
            subject,
            clock,
            so_far,
            saver.as_ref().map(|saver| saver as _),
        )?;
        let earlier_steps = so_far.map_or(0, |so_far| driver.step() - so_far.first);
        let statistics = driver.run(gpu, scope, Clock { earlier_steps, ..clock }, &mut reporter).await?;
        reporter.statistics += statistics;
        let (ending, is_short) = (reporter.ending(), driver.step() < last);
        let summary = self.summary || (self.left <= self.every && self.every < i64::MAX);
        reporter.census = driver.census().await?;
        reporter.finish_run(driver.skin().filter(|_| summary))?;
        drop(saver);
        if is_short && session.remote.wants_to_stop() {
            let resume = format!(", as `run {last} upto start {} stop {}`", ramp[0], ramp[1]);
            return Err(session.stop("during this run", resume).await);
        }
        conclude(session, ending).map(|()| ending.is_none() && !is_short)
    }
}

pub(super) fn run(args: &mut Args<'_>) -> Result<Action> {
    let steps = args.integer("the number of steps", 0..=i64::MAX)?;
    let (mut upto, mut start, mut stop, mut summary, mut every, mut between) =
        (false, None, None, true, i64::MAX, Vec::new());
    while let Some(keyword) = args.keyword(&["upto", "start", "stop", "pre", "post", "every"])? {
        match keyword {
            "upto" => upto = true,
            "start" => start = Some(args.integer("the ramp's first step", 0..=i64::MAX)?),
            "stop" => stop = Some(args.integer("the ramp's last step", 0..=i64::MAX)?),
            "post" => summary = args.flag(keyword)?,
            "every" => {
                (every, between) =
                    (args.integer("the interval", 1..=i64::MAX)?, args.texts("a command, or NULL")?)
            }
            // A run sets up only what has changed.
            _ => drop(args.flag(keyword)?),
        }
    }
    between.retain(|command| command != "NULL");
    awaiting(async move |session| {
        let first = session.model.driver()?.step();
        let last = if upto {
            steps
        } else {
            first.checked_add(steps).ok_or_else(|| error!("the step number would pass {}", i64::MAX))?
        };
        ensure!(first <= last, "the run cannot go up to step {last}: it is at step {first} already");
        Run { left: last - first, every, between, ramp: [start, stop], summary }.go_on(session, None).await
    })
}

fn integration_warning(driver: &Driver) -> Option<&'static str> {
    let groups: Vec<_> =
        driver.fixes().iter().filter(|entry| entry.fix.integrates()).map(|entry| entry.group).collect();
    let is_in_several = |atom: &Atom| groups.iter().filter(|&&group| atom.is_in(group)).count() > 1;
    match groups.len() {
        0 => Some("no fix integrates the atoms, so they will not move"),
        1 => None,
        _ => driver
            .system()
            .atoms
            .iter()
            .any(is_in_several)
            .then_some("some atoms are time integrated more than once"),
    }
}
