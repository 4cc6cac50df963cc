//! `delete_atoms`, `displace_atoms` and `set`.

use glam::DVec3;

use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::neighbor::overlapping;
use crate::script::args::{Args, refuse_type_label};
use crate::script::{Action, Session, awaiting, with_atoms};
use crate::system::{Atom, ParkMiller};

/// Picks atoms, by their places in the system.
type Picker = Box<dyn FnOnce(&Session) -> Result<Vec<usize>>>;

fn those(session: &Session, chosen: impl Fn(&Atom) -> bool) -> Result<Vec<usize>> {
    let atoms = &session.model.system()?.atoms;
    Ok((0..atoms.len()).filter(|&index| chosen(&atoms[index])).collect())
}

/// What follows the style `group`, `region`, `atom` or `type`.
fn picker(style: &str, args: &mut Args<'_>) -> Result<Picker> {
    Ok(match style {
        "group" => {
            let name = args.text("a group")?;
            Box::new(move |session| Ok(session.model.system()?.indices(session.model.group(&name)?)))
        }
        "region" => {
            let id = args.text("a region")?;
            Box::new(move |session| {
                session.region(&id).and_then(|region| those(session, |atom| region.contains(atom.position)))
            })
        }
        _ => {
            let by_id = style == "atom";
            let range = if by_id { args.range("the ids")? } else { args.kinds()? };
            Box::new(move |session| {
                those(session, |atom| range.contains(&(if by_id { atom.id } else { atom.kind + 1 } as usize)))
            })
        }
    })
}

pub(super) fn delete_atoms(args: &mut Args<'_>) -> Result<Action> {
    let pick: Picker = match args.one_of("style of `delete_atoms`", &["group", "region", "overlap"])? {
        "overlap" => {
            let (distance, first, second) =
                (args.positive("the distance")?, args.text("a group")?, args.text("a second group")?);
            Box::new(move |Session { model, .. }| {
                let marks =
                    overlapping(model.system()?, distance, [model.group(&first)?, model.group(&second)?])?;
                Ok((0..marks.len()).filter(|&index| marks[index]).collect())
            })
        }
        style => picker(style, args)?,
    };
    let mut compress = true;
    while let Some(keyword) = args.keyword(&["compress"])? {
        compress = args.flag(keyword)?;
    }
    with_atoms(move |session| {
        let (doomed, system) = (pick(session)?, session.model.edit()?);
        // As in LAMMPS, ids stay where molecules might refer to them.
        system.delete(&doomed, compress && !system.style.has_molecule());
        session.log.line(&format!("Deleted {} atoms, new total = {}", doomed.len(), system.atoms.len()))
    })
}

/// Each of some atoms' values of up to three formulas, times a scale. A missing formula gives NaN.
pub(super) async fn vectors(
    session: &mut Session,
    formulas: &[Option<Expr>; 3],
    atoms: &[usize],
    scale: DVec3,
) -> Result<Vec<DVec3>> {
    let mut vectors = vec![DVec3::NAN; atoms.len()];
    for (axis, formula) in
        formulas.iter().enumerate().filter_map(|(axis, formula)| Some((axis, formula.as_ref()?)))
    {
        let values = session.for_atoms(formula, atoms).await?;
        vectors.iter_mut().zip(values).for_each(|(vector, value)| vector[axis] = value * scale[axis]);
    }
    Ok(vectors)
}

pub(super) fn displace_atoms(args: &mut Args<'_>) -> Result<Action> {
    let pick = picker("group", args)?;
    let is_random = args.one_of("style of `displace_atoms`", &["move", "random"])? == "random";
    let (formulas, seed) =
        (args.components("a distance", false)?, is_random.then(|| args.seed()).transpose()?);
    let mut in_lattice_units = true;
    while args.keyword(&["units"])?.is_some() {
        in_lattice_units = args.in_lattice_units()?;
    }
    awaiting(async move |session| {
        session.sync().await?;
        let (atoms, scale) = (pick(session)?, session.model.scale(in_lattice_units));
        let moves = vectors(session, &formulas, &atoms, scale).await?;
        let system = session.model.edit()?;
        let place = |(&index, by): (&usize, DVec3)| {
            let Atom { id, position, .. } = system.atoms[index];
            let share = seed.map_or(DVec3::ONE, |seed| 2.0 * ParkMiller::at(seed, position).centred_cube());
            system.cell.check_reach(id, position + by * share).map(|()| position + by * share)
        };
        let places = atoms.iter().zip(moves).map(place).collect::<Result<Vec<_>>>()?;
        atoms.into_iter().zip(places).for_each(|(index, place)| system.atoms[index].position = place);
        system.settle();
        Ok(())
    })
}

enum Setting {
    Kind(Expr),
    /// A type, for a share of the atoms that a seed picks.
    Fraction(usize, f64, u32),
    Position(usize, Expr),
    Velocity(usize, Expr),
}

pub(super) fn set(args: &mut Args<'_>) -> Result<Action> {
    const KEYWORDS: [&str; 8] = ["x", "y", "z", "vx", "vy", "vz", "type", "type/fraction"];
    let pick = picker(args.one_of("style of `set`", &["atom", "type", "group", "region"])?, args)?;
    let mut settings = Vec::new();
    ensure!(args.peek().is_some(), "`set` needs a keyword here");
    while let Some(keyword) = args.keyword(&KEYWORDS)? {
        let setting = match KEYWORDS.iter().position(|&known| known == keyword).unwrap_or_default() {
            axis @ 0..3 => Setting::Position(axis, args.value(keyword)?),
            axis @ 3..6 => Setting::Velocity(axis - 3, args.value(keyword)?),
            6 => Setting::Kind(refuse_type_label(args.peek()).and_then(|()| args.value("the atom type"))?),
            _ => Setting::Fraction(args.kind()?, args.fraction("the fraction")?, args.seed()?),
        };
        settings.push((keyword, setting));
    }
    awaiting(async move |session| {
        session.sync().await?;
        let picked = pick(session)?;
        for (keyword, setting) in settings {
            let (mut atoms, system) = (picked.clone(), session.model.system()?);
            let values = match &setting {
                Setting::Kind(formula) | Setting::Position(_, formula) | Setting::Velocity(_, formula) => {
                    session.for_atoms(formula, &atoms).await?
                }
                &Setting::Fraction(kind, fraction, seed) => {
                    atoms.retain(|&index| {
                        ParkMiller::at(seed, system.atoms[index].position).uniform() <= fraction
                    });
                    vec![kind as f64; atoms.len()]
                }
            };
            if matches!(setting, Setting::Kind(_) | Setting::Fraction(..)) {
                values.iter().try_for_each(|&kind| session.model.kind(kind as usize).map(drop))?;
            }
            let system = session.model.edit()?;
            if let Setting::Position(axis, _) = setting {
                for (&index, &value) in atoms.iter().zip(&values) {
                    let Atom { id, mut position, .. } = system.atoms[index];
                    position[axis] = value;
                    system.cell.check_reach(id, position)?;
                }
            }
            for (&index, value) in atoms.iter().zip(values) {
                match setting {
                    Setting::Kind(_) | Setting::Fraction(..) => system.atoms[index].kind = value as u32 - 1,
                    Setting::Position(axis, _) => system.atoms[index].position[axis] = value,
                    Setting::Velocity(axis, _) => system.atoms[index].velocity[axis] = value,
                }
            }
            session.log.line(&format!("  {} settings made for {keyword}", atoms.len()))?;
        }
        Ok(())
    })
}
