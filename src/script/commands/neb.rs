//! `neb`: a minimum energy path, by a nudged elastic band with a replica for each image.

use std::sync::Arc;

use glam::DVec3;

use super::partition::{CAN_MEET, needs_several};
use crate::driver::Band;
use crate::dynamics::fixes::Springs;
use crate::error::{Result, bail, ensure, error};
use crate::measure::Scope;
use crate::minimize::band::COMMAND;
use crate::minimize::{Goal, Stop};
use crate::output::Reporter;
use crate::output::band_table::{Verbosity, heading};
use crate::script::args::Args;
use crate::script::session::no_box;
use crate::script::{Action, Session, awaiting, plain};
use crate::system::{MAX_ID, System};
use crate::text::{Reader, integer, number};

/// Where the images' first positions come from.
enum Start {
    /// A file has the last image's, and the others lie on the way there.
    Final(String),
    /// Each image but the first has a file.
    Each(String),
    AsTheyAre,
}

/// What must be the same in every replica.
#[derive(Clone, Copy, PartialEq)]
struct Stages {
    /// Of the energy, and of the force.
    tolerances: [f64; 2],
    /// Before an image climbs, and after.
    iterations: [u64; 2],
    every: u64,
    verbosity: Verbosity,
}

pub(super) fn neb(args: &mut Args<'_>) -> Result<Action> {
    let tolerances = [args.non_negative("the energy tolerance")?, args.non_negative("the force tolerance")?];
    let mut count = |what, least| args.integer(what, least..=i64::MAX as u64);
    let iterations =
        [count("the most iterations of the first stage", 0)?, count("the most iterations of climbing", 0)?];
    let every = count("the iterations between rows", 1)?;
    ensure!(
        iterations.iter().all(|most| most % every == 0),
        "the iterations between rows, {every}, must divide the most iterations of both stages"
    );
    let start = match args.one_of("source of the images", &["final", "each", "none"])? {
        "final" => Start::Final(args.text("a file")?),
        "each" => Start::Each(args.text("a file")?),
        _ => Start::AsTheyAre,
    };
    let mut verbosity = Verbosity::Default;
    while let Some(keyword) = args.keyword(&["verbosity", "verbose"])? {
        let levels =
            [("terse", Verbosity::Terse), ("default", Verbosity::Default), ("verbose", Verbosity::Verbose)];
        verbosity =
            if keyword == "verbose" { Verbosity::Verbose } else { args.choice("verbosity", &levels)? };
    }
    if !CAN_MEET {
        return plain(|_| Err(needs_several(COMMAND)));
    }
    awaiting(async move |session| {
        run(session, Stages { tolerances, iterations, every, verbosity }, start).await
    })
}

/// A count, and that many lines of an id and a position. Returns the atoms' places in the system, with the positions.
fn positions(reader: &mut Reader, system: &System) -> Result<Vec<(usize, DVec3)>> {
    ensure!(
        reader.advance_to_content()?,
        "{} is empty: it should start with a number of atoms",
        reader.name()
    );
    let (count, mut rows) =
        (integer(reader.content(), "the number of atoms", 0..=system.atoms.len())?, Vec::new());
    for row in 0..count {
        ensure!(reader.advance_to_content()?, "{} ends after {row} of its {count} atoms", reader.name());
        let [id, x, y, z, ..] = reader.content().split_whitespace().collect::<Vec<_>>()[..] else {
            bail!("a line has an atom's id, and its x, y and z")
        };
        let id = integer(id, "the atom id", 1..=MAX_ID)?;
        let position = DVec3::new(number(x, "x")?, number(y, "y")?, number(z, "z")?);
        system.cell.check_reach(id, position)?;
        rows.push((system.index_of(id).ok_or_else(|| error!("there is no atom {id}"))?, position));
    }
    rows.sort_by_key(|&(index, _)| index);
    match rows.array_windows().find(|[(one, _), (next, _)]| one == next) {
        Some([(index, _), _]) => {
            Err(error!("{} lists atom {} twice", reader.name(), system.atoms[*index].id))
        }
        None => Ok(rows),
    }
}

/// Moves this replica's atoms to where its image starts.
async fn place_image(session: &mut Session, start: &Start) -> Result<()> {
    let replica = session.replica.clone();
    let read = |path: &str| {
        let mut reader = Reader::open(&*session.files, path)?;
        positions(&mut reader, session.model.system()?).map_err(|error| reader.locate(error))
    };
    let (rows, share) = match start {
        Start::Final(path) => {
            let rows = Arc::new(if replica.number == 0 { read(path)? } else { Vec::new() });
            (
                replica.meet(COMMAND, rows).await?[0].clone(),
                replica.number as f64 / (replica.count() - 1) as f64,
            )
        }
        Start::Each(path) if replica.number > 0 => (Arc::new(read(path)?), 1.0),
        Start::Each(_) | Start::AsTheyAre => return Ok(()),
    };
    let system = session.model.edit()?;
    for &(index, position) in rows.iter() {
        let way = system.cell.separation(system.atoms[index].position, position);
        system.atoms[index].position += share * way * system.cell.axes();
    }
    Ok(())
}

/// Those of the one `fix neb`.
fn springs(session: &mut Session) -> Result<Springs> {
    let fixes = session.model.driver()?.fixes();
    ensure!(
        !fixes.iter().any(|entry| entry.fix.relaxes_cell().is_some()),
        "`neb` cannot go with `fix box/relax`"
    );
    match fixes.iter().filter_map(|entry| entry.fix.springs()).collect::<Vec<_>>()[..] {
        [springs] => Ok(*springs),
        [] => Err(error!("`neb` needs a `fix neb`").help("define one first, as in `fix band all neb 1.0`")),
        _ => Err(error!("there can be only one `fix neb` at a time")),
    }
}

async fn run(session: &mut Session, stages: Stages, start: Start) -> Result<()> {
    let (replica, settings) = (session.replica.clone(), session.model.minimizer);
    if replica.count() == 1 {
        return Err(needs_several(COMMAND));
    }
    let springs = springs(session)?;
    if !settings.style.is_damped_dynamics() {
        return Err(error!(
            "`neb` needs damped dynamics, since the band's forces are not the gradient of an energy"
        )
        .help("choose `min_style quickmin` or `min_style fire` first"));
    }
    session.sync().await?;
    let system = session.model.system()?;
    let atoms: Vec<_> = system.atoms.iter().map(|atom| (atom.id, atom.is_in(springs.group))).collect();
    ensure!(!atoms.is_empty(), "`neb` needs atoms");
    // Faces that follow the atoms may differ.
    let periods = system.cell.edges() * glam::DMat3::from_diagonal(system.cell.periodic().into());
    let arguments = (stages, std::mem::discriminant(&start), settings);
    replica.agree(COMMAND, "arguments, `min_style` and `min_modify`", arguments).await?;
    session.resumable.iter().for_each(|job| job.seat.pin_common_output());
    replica.agree(COMMAND, "cell", periods).await?;
    let help = |error: crate::Error| error.help("`delete_atoms` keeps the ids with `compress no`");
    replica
        .agree(COMMAND, "atom ids, and the same of them in the group of `fix neb`,", atoms)
        .await
        .map_err(help)?;
    if replica.meet(COMMAND, session.names.surroundings.is_out_of_time()).await?.contains(&true) {
        return Ok(());
    }
    place_image(session, &start).await?;

    let Stages { tolerances: [energy_tolerance, force_tolerance], every, verbosity, .. } = stages;
    let mut band = Band {
        replica: replica.clone(),
        springs,
        settings,
        verbosity,
        every,
        climber: None,
        highest: 0,
        first_energy: None,
    };
    for (iterations, climbs) in stages.iterations.into_iter().zip([false, true]) {
        if climbs {
            band.climber = Some(band.highest);
            replica.announce(|| format!("Climbing replica = {}", band.highest + 1))?;
        }
        replica.announce(|| heading(replica.count(), verbosity))?;
        super::run::prepare(session, true).await?;
        let Session { model, log, names, files, gpu, .. } = &mut *session;
        let driver = model.driver.as_mut().ok_or_else(no_box)?;
        let span = [driver.step(), driver.step().saturating_add(iterations as i64)];
        let (scope, clock) = (Scope::new(names, &**files), driver.clock_for(span[1], span));
        let goal = Goal {
            energy_tolerance,
            force_tolerance,
            iterations: span[1].abs_diff(span[0]),
            evaluations: u64::MAX,
        };
        let mut reporter = Reporter::new(&mut model.outputs, log, scope, driver.system(), clock, false)?;
        reporter.start_recorders(driver.system(), false, true)?;
        let outcome = driver.relax_band(gpu, scope, clock, goal, &mut band, &mut reporter).await?;
        let ending = reporter.ending();
        reporter.finish_minimization(&outcome)?;
        let left = (iterations - outcome.iterations).next_multiple_of(every);
        if model.minimum.insert(outcome).reason == Stop::Interrupted {
            let [first, second] = if climbs { [0, left] } else { [left, stages.iterations[1]] };
            let resume = format!(", with {first} and {second} iterations, and `none` in place of its file");
            return match session.remote.wants_to_stop() {
                true => Err(session.stop("during this `neb`", resume).await),
                false => super::run::conclude(session, ending),
            };
        }
    }
    Ok(())
}
