//! Units, boundaries, masses and the neighbour hints.

use crate::error::{Result, error};
use crate::io::data::Settings;
use crate::script::args::Args;
use crate::script::{Action, plain, with_atoms};
use crate::system::{AtomStyle, Boundary, Face, Units};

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
    args.one_of("dimension", &["3"])?;
    before_the_box(|_| ())
}

pub(super) fn boundary(args: &mut Args<'_>) -> Result<Action> {
    let boundary = faces(args)?;
    before_the_box(move |settings| settings.boundary = boundary)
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

/// The skin changes no result, and the one that suits LAMMPS is not the fastest here, so it is only checked.
pub(super) fn neighbor(args: &mut Args<'_>) -> Result<Action> {
    args.non_negative("the skin")?;
    args.one_of("neighbor style", &["bin", "nsq", "multi"])?;
    plain(|_| Ok(()))
}

/// Lists are rebuilt when they must be and grow as they must, so these hints are only checked.
pub(super) fn neigh_modify(args: &mut Args<'_>) -> Result<Action> {
    while let Some(keyword) = args.keyword(&["delay", "every", "check", "once", "one", "page", "binsize"])? {
        match keyword {
            "check" | "once" => drop(args.flag(keyword)?),
            _ => drop(args.non_negative(keyword)?),
        }
    }
    plain(|_| Ok(()))
}
