//! `run`, and the commands that set its clock.

use crate::driver::Driver;
use crate::error::{Result, ensure, error};
use crate::measure::Scope;
use crate::output::Reporter;
use crate::script::args::Args;
use crate::script::session::no_box;
use crate::script::{Action, Session, awaiting, plain};
use crate::system::Atom;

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
    plain(move |session| {
        let model = &mut session.model;
        model.first_step = step;
        model.outputs.dumps.iter_mut().for_each(|(_, dump)| dump.forget_steps());
        if let Some(driver) = &mut model.driver {
            driver.reset_step(step, time);
        }
        Ok(())
    })
}

pub(super) fn run(args: &mut Args<'_>) -> Result<Action> {
    let steps = args.integer("the number of steps", 0..=i64::MAX)?;
    let (mut upto, mut start, mut stop, mut summary) = (false, None, None, true);
    while let Some(keyword) = args.keyword(&["upto", "start", "stop", "pre", "post"])? {
        match keyword {
            "upto" => upto = true,
            "start" => start = Some(args.integer("the ramp's first step", 0..=i64::MAX)?),
            "stop" => stop = Some(args.integer("the ramp's last step", 0..=i64::MAX)?),
            "post" => summary = args.flag(keyword)?,
            // A run sets up only what has changed.
            _ => drop(args.flag(keyword)?),
        }
    }
    awaiting(async move |session| {
        super::fix::prepare_for_run(session)?;
        super::structure_computes::freeze_new_chunks(session).await?;
        let Session { model, log, names, files, gpu, .. } = &mut *session;
        let driver = model.driver.as_mut().ok_or_else(no_box)?;
        let first = driver.step();
        let last = if upto {
            steps
        } else {
            first.checked_add(steps).ok_or_else(|| error!("the step number would pass {}", i64::MAX))?
        };
        let ramp = [start.unwrap_or(first), stop.unwrap_or(last)];
        ensure!(first <= last, "the run cannot go up to step {last}: it is at step {first} already");
        ensure!(
            ramp[0] <= first && last <= ramp[1],
            "`start` and `stop` must enclose the run's steps, {first} to {last}"
        );
        if let Some(warning) = integration_warning(driver).filter(|_| first < last) {
            log.warn(warning)?;
        }
        let (scope, clock) = (Scope::new(names, &**files), driver.clock_for(last, ramp));
        let volume_changes = driver.fixes().iter().any(|entry| entry.fix.changes_cell().contains(&true));
        let mut reporter =
            Reporter::new(&mut model.outputs, log, scope, driver.system(), clock, volume_changes)?;
        reporter.start_recorders(driver.system(), volume_changes)?;
        let statistics = driver.run(gpu, scope, clock, &mut reporter).await?;
        reporter.finish_run(
            driver.engine().filter(|_| summary).map(|engine| (statistics, engine.lists().skin)),
        )?;
        if driver.step() < last {
            let resume = format!(", as `run {last} upto start {} stop {}`", ramp[0], ramp[1]);
            return Err(session.stop("during this run", resume).await);
        }
        Ok(())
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
