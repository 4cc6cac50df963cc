//! `fix`, `unfix` and `fix_modify`, with the table of fixes.

use glam::BVec3;

use super::barostat::{berendsen, box_relax, deform, nose_hoover};
use super::recorders::{self, MakeRecorder};
use super::structure_computes::axis;
use crate::dynamics::fixes::{Exchange, Force, Heat, Langevin, Momentum, Nve, Rescale, Rule};
use crate::dynamics::{Fix, FixEntry};
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::output::recorders::RecorderEntry;
use crate::script::args::Args;
use crate::script::session::no_box;
use crate::script::{Action, Session, plain};
use crate::system::{Group, Thermometer};
use crate::text::choose;

pub(super) type MakeFix = Box<dyn FnOnce(&Session, Group) -> Box<dyn Fix>>;
type FixParser = fn(&mut Args<'_>) -> Result<MakeFix>;

const STYLES: &[(&str, FixParser)] = &[
    ("addforce", |args| force(args, true)),
    ("box/relax", box_relax),
    ("deform", deform),
    ("heat", heat),
    ("langevin", langevin),
    ("momentum", momentum),
    ("nph", |args| nose_hoover(args, false, true)),
    ("npt", |args| nose_hoover(args, true, true)),
    ("nve", |_| made(Nve)),
    ("nvt", |args| nose_hoover(args, true, false)),
    ("press/berendsen", berendsen),
    ("setforce", |args| force(args, false)),
    ("temp/berendsen", |args| {
        rescale(temperature(args)?, Rule::Berendsen { damping: args.positive("the damping time")? })
    }),
    ("temp/csvr", |args| {
        rescale(
            temperature(args)?,
            Rule::Stochastic { damping: args.positive("the damping time")?, seed: args.seed()? },
        )
    }),
    ("temp/rescale", window),
    ("thermal/conductivity", exchange),
];

type RecorderParser = fn(&mut Args<'_>) -> Result<MakeRecorder>;

/// The fixes that change no atom.
const RECORDERS: &[(&str, RecorderParser)] = &[
    ("ave/chunk", recorders::profile),
    ("ave/correlate", recorders::correlation),
    ("ave/time", recorders::time_average),
    ("print", recorders::print),
];

pub(super) fn made<F: Fix + 'static>(make: impl FnOnce(Group) -> F + 'static) -> Result<MakeFix> {
    Ok(Box::new(|_, group| Box::new(make(group))))
}

/// A ramp's two ends, or a variable and a number that is not used.
fn temperature(args: &mut Args<'_>) -> Result<Expr> {
    let variable = args
        .peek()
        .is_some_and(|word| word.starts_with("v_"))
        .then(|| args.value("the temperature"))
        .transpose()?;
    let start = if variable.is_some() { 0.0 } else { args.non_negative("the temperature")? };
    let stop = args.non_negative("the final temperature")?;
    Ok(variable.unwrap_or(Expr::ramp(start, stop)))
}

fn rescale(temperature: Expr, rule: Rule) -> Result<MakeFix> {
    made(move |group| Rescale { group, thermometer: Thermometer::of(group), temperature, rule })
}

fn window(args: &mut Args<'_>) -> Result<MakeFix> {
    let (every, temperature) = (args.integer("the interval", 1..=i64::MAX)?, temperature(args)?);
    rescale(
        temperature,
        Rule::Window {
            every,
            window: args.non_negative("the window")?,
            fraction: args.fraction("the fraction")?,
        },
    )
}

fn langevin(args: &mut Args<'_>) -> Result<MakeFix> {
    let (temperature, damping, seed) = (temperature(args)?, args.positive("the damping time")?, args.seed()?);
    let (mut tally, mut zero) = (false, false);
    while let Some(keyword) = args.keyword(&["tally", "zero"])? {
        *(if keyword == "tally" { &mut tally } else { &mut zero }) = args.flag(keyword)?;
    }
    made(move |group| Langevin {
        group,
        thermometer: Thermometer::of(group),
        temperature,
        damping,
        seed,
        tally,
        zero,
    })
}

fn momentum(args: &mut Args<'_>) -> Result<MakeFix> {
    let every = args.integer("the interval", 1..=i64::MAX)?;
    let (mut linear, mut angular, mut rescale) = (None, false, false);
    while let Some(keyword) = args.keyword(&["linear", "angular", "rescale"])? {
        match keyword {
            "linear" => linear = Some(args.axes("whether a component is zeroed")?),
            "angular" => angular = true,
            _ => rescale = true,
        }
    }
    ensure!(linear.is_some() || angular, "`momentum` needs `linear` or `angular`");
    made(move |group| Momentum { group, every, linear: linear.unwrap_or(BVec3::FALSE), angular, rescale })
}

fn force(args: &mut Args<'_>, adds: bool) -> Result<MakeFix> {
    let components = args.components("a force", !adds)?;
    let (mut region, mut every, mut energy) = (None, 1, None);
    while let Some(keyword) = args.keyword(&["region", "every", "energy"][..if adds { 3 } else { 1 }])? {
        match keyword {
            "region" => region = Some(args.text("a region")?),
            "every" => every = args.integer("the interval", 1..=i64::MAX)?,
            _ => energy = Some(args.value("the energy")?),
        }
    }
    made(move |group| Force { group, region, adds, components, every, energy })
}

fn heat(args: &mut Args<'_>) -> Result<MakeFix> {
    let (every, power) = (args.integer("the interval", 1..=i64::MAX)?, args.value("the rate of heating")?);
    let region = args.keyword(&["region"])?.map(|_| args.text("a region")).transpose()?;
    made(move |group| Heat { group, region, every, power })
}

fn exchange(args: &mut Args<'_>) -> Result<MakeFix> {
    let (every, axis) = (args.integer("the interval", 1..=i64::MAX)?, axis(args)?);
    let layers = args.integer("the number of layers", 4..=1_000_000)?;
    ensure!(layers % 2 == 0, "the number of layers must be even");
    let swaps = args.keyword(&["swap"])?.map_or(Ok(1), |_| args.integer("the number of swaps", 1..=1000))?;
    made(move |group| Exchange { group, every, axis, layers, swaps })
}

fn place_of_recorder(session: &Session, id: &str) -> Option<usize> {
    session.model.outputs.recorders.iter().position(|entry| entry.id == id)
}

/// A fix can take the place of one with its id only if it has its style.
fn check_style(session: &mut Session, id: &str, style: &str) -> Result<()> {
    let recording =
        place_of_recorder(session, id).map(|place| session.model.outputs.recorders[place].style.clone());
    let acting =
        session.model.driver()?.fixes().iter().find(|entry| entry.id == id).map(|entry| entry.style.clone());
    match acting.or(recording) {
        Some(old) if old != style => {
            Err(error!("fix {id} has the style {old}: remove it first, with `unfix`"))
        }
        _ => Ok(()),
    }
}

pub(super) fn fix(args: &mut Args<'_>) -> Result<Action> {
    let (id, group, style) = (args.id("a fix's id")?, args.text("a group")?, args.peek_style().to_owned());
    let names =
        STYLES.iter().map(|(name, _)| (*name, false)).chain(RECORDERS.iter().map(|(name, _)| (*name, true)));
    if args.style("fix style", &names.collect::<Vec<_>>())? {
        let make = choose(&style, "fix style", RECORDERS)?(args)?;
        return plain(move |session| add_recorder(session, [id, group, style], make));
    }
    let make = choose(&style, "fix style", STYLES)?(args)?;
    plain(move |session| {
        check_style(session, &id, &style)?;
        let group = session.model.group(&group)?;
        let fix = make(session, group);
        note_order(session, &id);
        if session.model.driver()?.add_fix(FixEntry::new(&id, &style, group, fix)) {
            session.log.line(&format!("Fix {id} ({style}) goes on from its state in the checkpoint"))?;
        }
        Ok(())
    })
}

fn note_order(session: &mut Session, id: &str) {
    if !session.model.fix_order.iter().any(|known| known == id) {
        session.model.fix_order.push(id.to_owned());
    }
}

/// Gives the fixes the temperatures that they name, as those are now defined, and each recorder its point in the step.
pub(super) fn prepare_for_run(Session { model, names, .. }: &mut Session) -> Result<()> {
    let driver = model.driver.as_mut().ok_or_else(no_box)?;
    driver.update_thermometers(|id| names.temperature(id))?;
    let acts = |id: &&String| driver.fixes().iter().any(|entry| entry.id == **id);
    for entry in &mut model.outputs.recorders {
        entry.fixes_before = model.fix_order.iter().take_while(|&id| *id != entry.id).filter(acts).count();
    }
    Ok(())
}

fn add_recorder(session: &mut Session, [id, name, style]: [String; 3], make: MakeRecorder) -> Result<()> {
    check_style(session, &id, &style)?;
    let (group, recorder) = (session.model.group(&name)?, make(session, &id, &name)?);
    note_order(session, &id);
    session.names.set_average(&id, Some(recorder.reading()));
    let place = place_of_recorder(session, &id);
    let entry = RecorderEntry { id, style, group, precedes: None, fixes_before: 0, recorder };
    match place {
        Some(place) => session.model.outputs.recorders[place] = entry,
        None => session.model.outputs.recorders.push(entry),
    }
    Ok(())
}

pub(super) fn unfix(args: &mut Args<'_>) -> Result<Action> {
    let id = args.text("a fix's id")?;
    plain(move |session| {
        session.model.fix_order.retain(|known| *known != id);
        let Some(place) = place_of_recorder(session, &id) else {
            return session.model.driver()?.remove_fix(&id);
        };
        session.model.outputs.recorders.remove(place);
        session.names.set_average(&id, None);
        Ok(())
    })
}

/// Refuses `fix_modify energy yes` for a style of fix that has none.
pub(in crate::script) fn check_has_energy(id: &str, style: &str) -> Result<()> {
    if ["addforce", "box/relax"].contains(&style) {
        return Ok(());
    }
    Err(error!("fix {id} has no potential energy")
        .about("energy")
        .help("the energy of thermostats and barostats is in the thermo keywords ecouple and econserve"))
}

pub(super) fn fix_modify(args: &mut Args<'_>) -> Result<Action> {
    let (id, mut compute, mut energy) = (args.text("a fix's id")?, None, None);
    while let Some(keyword) = args.keyword(&["temp", "energy"])? {
        match keyword {
            "temp" => compute = Some(args.text("a compute's id")?),
            _ => energy = Some(args.flag(keyword)?),
        }
    }
    plain(move |session| {
        let thermometer = compute.as_ref().map(|id| session.names.temperature(id)).transpose()?;
        let entry = session.model.driver()?.fix_mut(&id)?;
        if let Some(thermometer) = thermometer {
            *entry.fix.thermometer().ok_or_else(|| error!("fix {id} has no temperature to change"))? =
                thermometer;
            entry.temperature = compute.map(|id| (id, thermometer.group));
        }
        if energy == Some(true) {
            check_has_energy(&id, &entry.style)?;
        }
        entry.counts_energy = energy.unwrap_or(entry.counts_energy);
        Ok(())
    })
}
