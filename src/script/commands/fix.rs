//! `fix`, `unfix` and `fix_modify`.

use std::sync::Arc;

use super::fix_styles::{FixStyle, Parser};
use super::recorders::MakeRecorder;
use crate::dynamics::{Definition, FixEntry};
use crate::error::{Result, ensure, error};
use crate::measure::Compute;
use crate::measure::computes::{PerAtom, Pressure};
use crate::output::recorders::RecorderEntry;
use crate::script::args::Args;
use crate::script::session::no_box;
use crate::script::{Action, Session, awaiting, plain};
use crate::system::Thermometer;

impl Session {
    fn place_of_recorder(&self, id: &str) -> Option<usize> {
        self.model.outputs.recorders.iter().position(|entry| entry.id == id)
    }

    /// A fix can take the place of one with its id only if it has its style.
    fn check_style(&mut self, id: &str, style: &str) -> Result<()> {
        let recording =
            self.place_of_recorder(id).map(|place| self.model.outputs.recorders[place].style.clone());
        let acting =
            self.model.driver()?.fixes().iter().find(|entry| entry.id == id).map(|entry| entry.style.clone());
        match acting.or(recording) {
            Some(old) if old != style => {
                Err(error!("fix {id} has the style {old}: remove it first, with `unfix`"))
            }
            _ => Ok(()),
        }
    }

    fn note_order(&mut self, id: &str) {
        if self.names.surroundings.fixes.insert(id.to_owned()) {
            self.model.fix_order.push(id.to_owned());
        }
    }

    /// Tells formulas what the fixes mean for them.
    fn follow_fixes(&mut self) -> Result<()> {
        let (driver, names) = (self.model.driver.as_ref().ok_or_else(no_box)?, &mut self.names);
        let (fixes, around) = (|| driver.fixes().iter(), &mut names.surroundings);
        around.dynamic_groups = fixes()
            .filter_map(|entry| Some(driver.system().groups.name(entry.fix.fills_group()?).to_owned()))
            .collect();
        around.timestep_varies = fixes().any(|entry| entry.fix.sets_timestep());
        around.has_virial_of_fixes = fixes().any(|entry| entry.counts_virial);
        let shown = |entry: &FixEntry| {
            let values: Arc<dyn Compute> =
                Arc::new(PerAtom::stored(entry.group, entry.column?, entry.fix.column()?));
            Some((entry.id.clone(), values))
        };
        names.of_fixes = fixes().filter(|entry| entry.fix.shows_column()).filter_map(shown).collect();
        let recorders = self.model.outputs.recorders.iter();
        names
            .of_fixes
            .extend(recorders.filter_map(|entry| Some((entry.id.clone(), entry.recorder.per_atom()?))));
        Ok(())
    }

    /// If the fix keeps a column, the system must be in sync.
    pub(super) fn add_fix(&mut self, entry: FixEntry) -> Result<()> {
        let (id, style) = (entry.id.clone(), entry.style.clone());
        self.check_style(&id, &style)?;
        self.note_order(&id);
        if self.model.driver()?.add_fix(entry) {
            self.log.line(&format!("Fix {id} ({style}) goes on from its state in the checkpoint"))?;
        }
        self.follow_fixes()
    }

    pub(super) fn remove_fix(&mut self, id: &str) -> Result<()> {
        if let Some(place) = self.place_of_recorder(id) {
            self.model.outputs.recorders.remove(place);
            self.names.set_average(id, None);
            self.model.property_fixes.retain(|fix| fix.id != id);
            self.names.properties.retain(|_, (owner, _)| owner != id);
            self.model.driver()?.for_columns().columns.remove_owner(&super::per_atom_fixes::as_owner(id));
        } else {
            self.model.driver()?.remove_fix(id)?;
        }
        self.model.fix_order.retain(|known| known != id);
        self.names.surroundings.fixes.remove(id);
        self.remove_own_computes(id);
        self.follow_fixes()
    }

    fn remove_own_computes(&mut self, id: &str) {
        self.model
            .own_computes
            .extract_if(.., |_, fix| fix == id)
            .for_each(|(compute, _)| drop(self.names.remove_compute(&compute)));
    }

    /// Defines the computes that LAMMPS makes for a fix, unless the script has some of those names.
    fn define_own_computes(&mut self, entry: &mut FixEntry) -> Result<()> {
        let [temperature, pressure] = ["temp", "press"].map(|kind| format!("{}_{kind}", entry.id));
        if self.names.computes.contains_key(&temperature) || self.names.computes.contains_key(&pressure) {
            return Ok(());
        }
        let thermometer = entry.fix.thermometer().cloned().unwrap_or_default();
        entry.temperature = entry.fix.thermometer().map(|own| (temperature.clone(), own.group));
        let mut computes: Vec<(_, Arc<dyn Compute>)> = vec![(temperature.clone(), Arc::new(thermometer))];
        if entry.fix.pressure().is_some() || entry.fix.relaxes_cell().is_some() {
            computes.push((
                pressure,
                Arc::new(Pressure { temperature: Some(temperature), ..Pressure::OF_THERMO }),
            ));
        }
        for (id, compute) in computes {
            self.model.own_computes.insert(id.clone(), entry.id.clone());
            self.names.define_compute(id, compute, None)?;
        }
        Ok(())
    }

    /// If a compute is a fix's own, gives its id up to the script. The fix keeps the temperature that it has.
    pub(super) fn disown_compute(&mut self, id: &str) -> Result<()> {
        if let Some(fix) = self.model.own_computes.remove(id) {
            self.model.driver()?.fix_mut(&fix)?.temperature.take_if(|(name, _)| name == id);
        }
        Ok(())
    }
}

pub(super) fn fix(args: &mut Args<'_>) -> Result<Action> {
    let (id, group, name) = (args.id("a fix's id")?, args.text("a group")?, args.peek_style().to_owned());
    let style = FixStyle::parse(args)?;
    let make = match style.parser {
        Parser::Acting(parse) => parse(args)?,
        Parser::Recording(parse) => {
            let make = parse(args)?;
            return awaiting(async move |session| {
                if style.may_precede_box && session.model.driver.is_none() {
                    return make(session, &id, &group).map(drop);
                }
                if style.adds_columns {
                    session.sync().await?;
                }
                add_recorder(session, [id, group, name], make)
            });
        }
    };
    awaiting(async move |session| {
        session.check_style(&id, &name)?;
        let (group, system) = (session.model.group(&group)?, session.model.system()?);
        let fix = make(Definition {
            group,
            system,
            lattice_spacing: session.model.lattice.spacing(),
            files: &*session.files,
        })?;
        if fix.column().is_some() {
            session.sync().await?;
        }
        let mut entry =
            FixEntry { counts_virial: style.virial == Some(true), ..FixEntry::new(&id, &name, group, fix) };
        session.remove_own_computes(&id);
        if style.has_own_computes {
            session.define_own_computes(&mut entry)?;
        }
        session.add_fix(entry)
    })
}

/// Gives the fixes the computes that they name, as those are now defined, and each recorder its point in the step.
pub(super) fn prepare_for_run(Session { model, names, .. }: &mut Session) -> Result<()> {
    let driver = model.driver.as_mut().ok_or_else(no_box)?;
    driver.follow_computes(names)?;
    for FixEntry { id, style, group, .. } in driver.fixes() {
        let may_be_dynamic = FixStyle::named(style).is_none_or(|style| style.takes_dynamic_groups);
        ensure!(
            may_be_dynamic || driver.system().dynamic_groups & group.0 == 0,
            "fix {id} ({style}) cannot act on a dynamic group"
        );
    }
    let acts = |id: &&String| driver.fixes().iter().any(|entry| entry.id == **id);
    for entry in &mut model.outputs.recorders {
        entry.fixes_before = model.fix_order.iter().take_while(|&id| *id != entry.id).filter(acts).count();
    }
    Ok(())
}

pub(super) fn add_recorder(
    session: &mut Session,
    [id, name, style]: [String; 3],
    make: MakeRecorder,
) -> Result<()> {
    session.check_style(&id, &style)?;
    let (group, recorder) = (session.model.group(&name)?, make(session, &id, &name)?);
    session.note_order(&id);
    session.names.set_average(&id, Some(recorder.reading()));
    let place = session.place_of_recorder(&id);
    let entry = RecorderEntry { id, style, group, precedes: None, fixes_before: 0, recorder };
    match place {
        Some(place) => session.model.outputs.recorders[place] = entry,
        None => session.model.outputs.recorders.push(entry),
    }
    session.follow_fixes()
}

pub(super) fn unfix(args: &mut Args<'_>) -> Result<Action> {
    let id = args.text("a fix's id")?;
    awaiting(async move |session| {
        // A dynamic group keeps the members that it has.
        if session
            .model
            .driver()?
            .fixes()
            .iter()
            .any(|entry| entry.id == id && entry.fix.fills_group().is_some())
        {
            session.sync().await?;
        }
        session.remove_fix(&id)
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

fn set_temperature(session: &mut Session, id: &str, compute: String) -> Result<()> {
    let (thermometer, entry): (Thermometer, _) =
        (session.names.temperature(&compute)?, session.model.driver()?.fix_mut(id)?);
    let own = entry.fix.thermometer().ok_or_else(|| error!("fix {id} has no temperature to change"))?;
    entry.temperature = Some((compute.clone(), thermometer.group));
    *own = thermometer;
    // As in LAMMPS, its pressure follows.
    let own = Some(format!("{id}_press")).filter(|name| session.model.own_computes.contains_key(name));
    own.map_or(Ok(()), |name| {
        session.names.define_compute(
            name,
            Arc::new(Pressure { temperature: Some(compute), ..Pressure::OF_THERMO }),
            None,
        )
    })
}

pub(super) fn fix_modify(args: &mut Args<'_>) -> Result<Action> {
    let (id, mut temperature, mut pressure, mut energy, mut virial) =
        (args.text("a fix's id")?, None, None, None, None);
    while let Some(keyword) = args.keyword(&["temp", "press", "energy", "virial"])? {
        match keyword {
            "temp" => temperature = Some(args.text("a compute's id")?),
            "press" => pressure = Some(args.text("a compute's id")?),
            "energy" => energy = Some(args.flag(keyword)?),
            _ => virial = Some(args.flag(keyword)?),
        }
    }
    plain(move |session| {
        temperature.map_or(Ok(()), |compute| set_temperature(session, &id, compute))?;
        pressure.iter().try_for_each(|compute| session.names.pressure(compute).map(drop))?;
        let entry = session.model.driver()?.fix_mut(&id)?;
        ensure!(pressure.is_none() || entry.fix.pressure().is_some(), "fix {id} has no pressure to change");
        let has_virial = FixStyle::named(&entry.style).is_some_and(|style| style.virial.is_some());
        ensure!(has_virial || virial != Some(true), "fix {id} has no virial");
        if energy == Some(true) {
            check_has_energy(&id, &entry.style)?;
        }
        entry.pressure = pressure.or(entry.pressure.take());
        (entry.counts_energy, entry.counts_virial) =
            (energy.unwrap_or(entry.counts_energy), virial.unwrap_or(entry.counts_virial));
        session.follow_fixes()
    })
}
