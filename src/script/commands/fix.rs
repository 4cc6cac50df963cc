//! `fix`, `unfix` and `fix_modify`, with the table of fixes.

use super::barostat::{berendsen, box_relax, deform, nose_hoover};
use super::recorders::{self, MakeRecorder};
use crate::dynamics::{Fix, FixEntry, fixes};
use crate::error::{Result, error};
use crate::output::recorders::RecorderEntry;
use crate::script::args::Args;
use crate::script::session::no_box;
use crate::script::{Action, Session, awaiting, plain};
use crate::system::Group;

pub(super) type MakeFix = Box<dyn FnOnce(&Session, Group) -> Box<dyn Fix>>;

const STYLES: &[(&str, FixStyle)] = &[
    ("addforce", acting(|args| made(fixes::Force::parse(args, true)?)).with_energy().with_atom_variables()),
    ("ave/chunk", recording(recorders::profile)),
    ("ave/correlate", recording(recorders::correlation)),
    ("ave/time", recording(recorders::time_average)),
    ("box/relax", acting(box_relax).with_energy().without_its_vector()),
    ("deform", acting(deform)),
    ("evaporate", acting(|args| made(fixes::Evaporate::parse(args)?))),
    ("heat", acting(|args| made(fixes::Heat::parse(args)?))),
    (
        "langevin",
        acting(|args| made(fixes::Langevin::parse(args)?)).with_atom_variables().without_its_vector(),
    ),
    ("momentum", acting(|args| made(fixes::Momentum::parse(args)?))),
    ("nph", acting(|args| nose_hoover(args, false, true)).without_its_vector()),
    ("npt", acting(|args| nose_hoover(args, true, true)).without_its_vector()),
    ("nve", acting(|_| made(fixes::Nve))),
    ("nvt", acting(|args| nose_hoover(args, true, false)).without_its_vector()),
    ("press/berendsen", acting(berendsen)),
    ("print", recording(recorders::print)),
    ("setforce", acting(|args| made(fixes::Force::parse(args, false)?)).with_atom_variables()),
    ("spring/self", acting(|args| made(fixes::SpringSelf::parse(args)?)).with_energy().with_atom_variables()),
    ("temp/berendsen", acting(|args| made(fixes::Rescale::parse_berendsen(args)?))),
    ("temp/csvr", acting(|args| made(fixes::Rescale::parse_csvr(args)?))),
    ("temp/rescale", acting(|args| made(fixes::Rescale::parse_rescale(args)?))),
    ("thermal/conductivity", acting(|args| made(fixes::Exchange::parse(args)?))),
];

#[derive(Clone, Copy)]
enum Parser {
    Acting(fn(&mut Args<'_>) -> Result<MakeFix>),
    /// For a fix that changes no atom.
    Recording(fn(&mut Args<'_>) -> Result<MakeRecorder>),
}

/// A line of the table, with what `moissan check` must know of the style without running it.
#[derive(Clone, Copy)]
pub(in crate::script) struct FixStyle {
    parser: Parser,
    /// Whether it takes `fix_modify energy yes`.
    has_energy: bool,
    pub takes_atom_variables: bool,
    /// Whether LAMMPS gives it a vector, or a value for each atom, that it lacks here.
    pub lacks_vector: bool,
}

const fn acting(parse: fn(&mut Args<'_>) -> Result<MakeFix>) -> FixStyle {
    FixStyle::new(Parser::Acting(parse))
}

const fn recording(parse: fn(&mut Args<'_>) -> Result<MakeRecorder>) -> FixStyle {
    FixStyle::new(Parser::Recording(parse))
}

impl FixStyle {
    const fn new(parser: Parser) -> Self {
        Self { parser, has_energy: false, takes_atom_variables: false, lacks_vector: false }
    }

    const fn with_energy(self) -> Self {
        Self { has_energy: true, ..self }
    }

    const fn with_atom_variables(self) -> Self {
        Self { takes_atom_variables: true, ..self }
    }

    const fn without_its_vector(self) -> Self {
        Self { lacks_vector: true, ..self }
    }

    pub fn named(name: &str) -> Option<Self> {
        STYLES.iter().find(|(known, _)| *known == name).map(|&(_, style)| style)
    }

    /// Whether the step evaluates its formulas, rather than the host.
    pub fn acts(self) -> bool {
        matches!(self.parser, Parser::Acting(_))
    }
}

pub(super) fn made<F: Fix + 'static>(make: impl FnOnce(Group) -> F + 'static) -> Result<MakeFix> {
    Ok(Box::new(|_, group| Box::new(make(group))))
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
    let make = match args.style("fix style", STYLES)?.parser {
        Parser::Acting(parse) => parse(args)?,
        Parser::Recording(parse) => {
            let make = parse(args)?;
            return plain(move |session| add_recorder(session, [id, group, style], make));
        }
    };
    awaiting(async move |session| {
        check_style(session, &id, &style)?;
        let group = session.model.group(&group)?;
        let fix = make(session, group);
        if fix.column().is_some() {
            session.sync().await?;
        }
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
    if FixStyle::named(style).is_some_and(|style| style.has_energy) {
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
