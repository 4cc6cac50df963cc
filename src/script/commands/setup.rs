//! Units, boundaries, masses, labels, and what is said of neighbour lists.

use crate::error::{Result, ensure, error};
use crate::io::data::Settings;
use crate::script::args::Args;
use crate::script::{Action, plain, with_atoms};
use crate::system::{AtomStyle, Boundary, Exclusion, Face, Units};

fn before_the_box(change: impl FnOnce(&mut Settings) + 'static) -> Result<Action> {
    plain(|session| {
        session.model.check_no_box()?;
        change(&mut session.model.settings);
        Ok(())
    })
}

pub(super) fn units(args: &mut Args<'_>) -> Result<Action> {
    let units = args.choice("system of units", &Units::NAMES)?;
    plain(move |session| {
        let model = &mut session.model;
        model.check_no_box()?;
        (model.settings.units, model.timestep) = (units, None);
        Ok(())
    })
}

pub(super) fn dimension(args: &mut Args<'_>) -> Result<Action> {
    let dimension = args.choice("dimension", &[("2", 2), ("3", 3)])?;
    plain(move |session| {
        session.model.check_no_box()?;
        (session.model.settings.is_flat, session.names.surroundings.dimension) = (dimension == 2, dimension);
        Ok(())
    })
}

pub(super) fn boundary(args: &mut Args<'_>) -> Result<Action> {
    let boundary = faces(args)?;
    before_the_box(move |settings| settings.boundary = Some(boundary))
}

/// Three words, each a letter for both faces of an axis or one for each.
pub(super) fn faces(args: &mut Args<'_>) -> Result<Boundary> {
    let mut axis = || {
        let word = args.word("a boundary for each of x, y and z")?;
        let face = |letter| Face::LETTERS.iter().find(|(known, _)| *known == letter).map(|&(_, face)| face);
        match word.chars().map(face).collect::<Vec<_>>()[..] {
            [Some(both)] => Ok([both; 2]),
            [Some(lower), Some(upper)] if (lower == Face::Periodic) == (upper == Face::Periodic) => {
                Ok([lower, upper])
            }
            _ => Err(error!("a boundary is p, or one or two of f, s and m, not `{word}`").about(word)),
        }
    };
    Ok([axis()?, axis()?, axis()?])
}

pub(super) fn atom_style(args: &mut Args<'_>) -> Result<Action> {
    let style = args.style("atom style", &AtomStyle::NAMES)?;
    before_the_box(move |settings| settings.style = style)
}

pub(super) fn mass(args: &mut Args<'_>) -> Result<Action> {
    let (types, mass) = (args.kinds()?, args.positive("the mass")?);
    with_atoms(move |session| {
        let model = &mut session.model;
        let last = if *types.end() == usize::MAX { model.system()?.types() } else { *types.end() };
        let kinds = model.kind(*types.start())? as usize..=model.kind(last)? as usize;
        model.edit()?.masses[kinds].fill(mass);
        Ok(())
    })
}

pub(super) fn labelmap(args: &mut Args<'_>) -> Result<Action> {
    let (clears, mut labels) = (args.one_of("kind of labels", &["atom", "clear"])? == "clear", Vec::new());
    while !clears && (labels.is_empty() || args.peek().is_some()) {
        labels.push((args.integer("the atom type", 1..=crate::system::MAX_TYPES)?, args.text("a label")?));
    }
    plain(move |session| {
        let system = session.model.driver()?.for_columns();
        if clears {
            system.labels.clear();
        }
        labels.iter().try_for_each(|(number, label)| system.set_label(system.kind(*number)? as usize, label))
    })
}

/// The skin changes no result, and the one that suits LAMMPS is not the fastest here, so it is only checked.
pub(super) fn neighbor(args: &mut Args<'_>) -> Result<Action> {
    let skin = args.non_negative("the skin")?;
    args.one_of("neighbor style", &["bin", "nsq", "multi"])?;
    plain(move |session| {
        session.names.skin = Some(skin);
        Ok(())
    })
}

/// Lists are rebuilt when they must be and grow as they must, so all keywords but `exclude` are only checked.
pub(super) fn neigh_modify(args: &mut Args<'_>) -> Result<Action> {
    enum Change {
        Kinds([usize; 2]),
        Groups([String; 2]),
        Clear,
    }
    let mut changes = Vec::new();
    while let Some(keyword) =
        args.keyword(&["delay", "every", "check", "once", "one", "page", "binsize", "exclude"])?
    {
        match keyword {
            "check" | "once" => drop(args.flag(keyword)?),
            "exclude" => {
                changes.push(match args.one_of("kind of exclusion", &["type", "group", "none"])? {
                    "type" => Change::Kinds([args.kind()?, args.kind()?]),
                    "group" => Change::Groups([args.text("a group")?, args.text("a second group")?]),
                    _ => Change::Clear,
                })
            }
            _ => drop(args.non_negative(keyword)?),
        }
    }
    if changes.is_empty() {
        return plain(|_| Ok(()));
    }
    with_atoms(move |session| {
        let system = session.model.system()?;
        let mut exclusions = system.exclusions.clone();
        for change in changes {
            let new = match change {
                Change::Kinds([first, second]) => {
                    Exclusion::Kinds([system.kind(first)?, system.kind(second)?])
                }
                Change::Groups([first, second]) => {
                    Exclusion::Groups([system.groups.find(&first)?, system.groups.find(&second)?])
                }
                Change::Clear => {
                    exclusions.clear();
                    continue;
                }
            };
            exclusions.extend((!exclusions.contains(&new)).then_some(new));
        }
        ensure!(exclusions.len() <= Exclusion::MOST, "there can be at most {} exclusions", Exclusion::MOST);
        session.model.driver().map(|driver| driver.set_exclusions(exclusions))
    })
}
