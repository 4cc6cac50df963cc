//! `velocity`.

use glam::DVec3;

use super::edit::vectors;
use crate::error::Result;
use crate::expr::Expr;
use crate::script::args::Args;
use crate::script::{Action, Session, awaiting};
use crate::system::velocity::{Creation, Deal};
use crate::system::{Group, Motion, Ramp, Thermometer};

enum Style {
    Create,
    Set(Box<[Option<Expr>; 3]>),
    Scale,
    Ramp(Ramp),
    Zero { angular: bool },
}

/// Scales a group's velocities by the factor that would take a thermometer to a temperature.
async fn scale_to(session: &mut Session, group: Group, target: f64, thermometer: &Thermometer) -> Result<()> {
    let system = session.model.system()?;
    system.check_masses()?;
    let motion = match thermometer.bias.is_local() {
        true => thermometer.motion(session.measured(thermometer.needs_in(&session.names)?).await?.view()?)?,
        false => Motion::of(system, thermometer.group),
    };
    let system = session.model.edit()?;
    system.scale_velocities(group, [thermometer.temperature(&motion, system), target])
}

pub(super) fn velocity(args: &mut Args<'_>) -> Result<Action> {
    let (group, mut creation) = (args.text("a group")?, Creation::new(0.0, 1));
    let style = match args.one_of("style of `velocity`", &["create", "set", "scale", "ramp", "zero"])? {
        "create" => {
            creation = Creation::new(args.non_negative("the temperature")?, args.seed()?);
            Style::Create
        }
        "set" => Style::Set(Box::new(args.components("a velocity", true)?)),
        "ramp" => Style::Ramp(args.ramp("v")?),
        "scale" => {
            creation.temperature = args.non_negative("the temperature")?;
            Style::Scale
        }
        _ => Style::Zero { angular: args.choice("momentum", &[("linear", false), ("angular", true)])? },
    };
    let (mut sum, mut in_lattice_units, mut compute) = (false, true, None);
    while let Some(keyword) = args.keyword(&["dist", "sum", "mom", "rot", "temp", "loop", "units"])? {
        match keyword {
            "dist" => {
                creation.gaussian = args.choice("distribution", &[("uniform", false), ("gaussian", true)])?
            }
            "sum" => sum = args.flag(keyword)?,
            "mom" => creation.zero_momentum = args.flag(keyword)?,
            "rot" => creation.zero_rotation = args.flag(keyword)?,
            "temp" => compute = Some(args.text("a compute's id")?),
            "loop" => {
                creation.deal =
                    args.choice("loop", &[("all", Deal::All), ("local", Deal::Local), ("geom", Deal::Geom)])?
            }
            _ => in_lattice_units = args.in_lattice_units()?,
        }
    }
    awaiting(async move |session| {
        session.sync().await?;
        let (group, system) = (session.model.group(&group)?, session.model.system()?);
        let thermometer = compute.map_or(Ok(Thermometer::of(group)), |id| session.names.temperature(&id))?;
        let atoms = system.indices(group);
        let before: Vec<_> = atoms.iter().map(|&index| system.atoms[index].velocity).collect();
        let mut scale = session.model.scale(in_lattice_units);
        if let Style::Set(formulas) = &style {
            // As in LAMMPS, a variable's value is in box units whatever `units` says.
            let is_number = formulas.each_ref().map(|formula| matches!(formula, Some(Expr::Number(_))));
            scale = DVec3::select(is_number.into(), scale, DVec3::ONE);
        }
        // NaN leaves a component as it was.
        let given = match &style {
            Style::Set(formulas) => vectors(session, formulas, &atoms, scale).await?,
            Style::Create => {
                let plain = if thermometer.bias.is_local() { &Thermometer::of(group) } else { &thermometer };
                session.model.edit()?.create_velocities(group, creation, plain)?;
                if thermometer.bias.is_local() {
                    scale_to(session, group, creation.temperature, &thermometer).await?;
                }
                let system = session.model.system()?;
                atoms.iter().map(|&index| system.atoms[index].velocity).collect()
            }
            Style::Scale => return scale_to(session, group, creation.temperature, &thermometer).await,
            Style::Ramp(ramp) => {
                let velocity = |&index: &usize| {
                    let mut velocity = DVec3::NAN;
                    velocity[ramp.component] = ramp.scaled(scale).at(system.atoms[index].position);
                    velocity
                };
                atoms.iter().map(velocity).collect()
            }
            Style::Zero { angular } => {
                let system = session.model.edit()?;
                return system.check_masses().map(|()| {
                    if *angular { system.zero_rotation(group) } else { system.zero_momentum(group) }
                });
            }
        };
        let system = session.model.edit()?;
        for ((index, old), new) in atoms.into_iter().zip(before).zip(given) {
            system.atoms[index].velocity =
                DVec3::select(new.is_nan_mask(), old, if sum { old + new } else { new });
        }
        Ok(())
    })
}
