//! `run`, and the commands that set its clock.

use crate::error::{Result, error};
use crate::measure::Clock;
use crate::output::Reporter;
use crate::script::args::Args;
use crate::script::{Action, awaiting, plain};

pub(super) fn timestep(args: &mut Args<'_>) -> Result<Action> {
    let timestep = args.positive("the timestep")?;
    plain(move |session| {
        session.model.timestep = Some(timestep);
        if let Some(simulation) = &mut session.model.simulation {
            simulation.set_timestep(timestep);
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
        if let Some(simulation) = &mut model.simulation {
            simulation.reset_step(step, time);
        }
        Ok(())
    })
}

pub(super) fn run(args: &mut Args<'_>) -> Result<Action> {
    let steps = args.integer("the number of steps", 0..=i64::MAX)?;
    awaiting(async move |session| {
        let model = &mut session.model;
        model.simulation()?;
        let (Some(simulation), outputs) = (&mut model.simulation, &mut model.outputs) else { return Ok(()) };
        let first = simulation.step;
        let last =
            first.checked_add(steps).ok_or_else(|| error!("the step number would pass {}", i64::MAX))?;
        let clock = Clock {
            span: [first, last],
            timestep: simulation.timestep(),
            start_time: simulation.time(),
            seconds: 0.0,
            previous_row: (first, 0.0),
        };
        if simulation.fixes.is_empty() && steps > 0 {
            session.log.warn("no fix integrates the atoms, so they will not move")?;
        }
        let mut reporter =
            Reporter::new(outputs, &mut session.log, &*session.files, simulation.system(), clock)?;
        simulation.set_up(&session.gpu, &mut reporter).await?;
        reporter.start_clock();
        let statistics = simulation.run(&session.gpu, steps, &mut reporter).await?;
        reporter.finish(simulation.system().atoms.len(), simulation.skin().map(|skin| (statistics, skin)))
    })
}
