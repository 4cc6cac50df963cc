//! `group`.

use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::script::args::{Args, refuse_type_label};
use crate::script::{Action, Session, awaiting};
use crate::system::{Atom, Group, MAX_ID};
use crate::text::integer;

enum Selection {
    Region(String),
    /// The atoms whose type, id or molecule passes a test.
    Numbers(fn(&Atom) -> u32, Box<dyn Fn(u32) -> bool>),
    Variable(String),
    /// Whether an atom is chosen, given which of some groups it is in.
    Groups(fn(&[bool]) -> bool, Vec<String>),
    /// The atoms of the first group are added, and then those of the others are taken out.
    Subtract(Vec<String>),
    Clear,
    Delete,
}

/// A comparison, `<> LOW HIGH`, or a list of `N`, `FIRST:LAST` and `FIRST:LAST:STRIDE`.
fn numbers(args: &mut Args<'_>) -> Result<Box<dyn Fn(u32) -> bool>> {
    let comparisons = [
        ("<", u32::lt as fn(&u32, &u32) -> bool),
        ("<=", u32::le),
        (">", u32::gt),
        (">=", u32::ge),
        ("==", u32::eq),
        ("!=", u32::ne),
    ];
    if let Some((_, holds)) = comparisons.into_iter().find(|(name, _)| args.take(name)) {
        let bound = args.integer("the bound", 0..=u32::MAX)?;
        return Ok(Box::new(move |number| holds(&number, &bound)));
    }
    if args.take("<>") {
        let range =
            args.integer("the lower bound", 0..=u32::MAX)?..=args.integer("the upper bound", 0..=u32::MAX)?;
        return Ok(Box::new(move |number| range.contains(&number)));
    }
    let sequence = |word: &String| match word
        .split(':')
        .map(|part| integer(part, "a number in the list", 0..=MAX_ID))
        .collect::<Result<Vec<_>>>()?[..]
    {
        [only] => Ok((only..=only, 1)),
        [first, last] => Ok((first..=last, 1)),
        [first, last, stride] if stride > 0 => Ok((first..=last, stride)),
        _ => Err(error!("`{word}` is not N, FIRST:LAST or FIRST:LAST:STRIDE").about(word)),
    };
    let sequences = args.texts("a number")?.iter().map(sequence).collect::<Result<Vec<_>>>()?;
    Ok(Box::new(move |number| {
        sequences
            .iter()
            .any(|(range, stride)| range.contains(&number) && (number - range.start()) % stride == 0)
    }))
}

pub(super) fn group(args: &mut Args<'_>) -> Result<Action> {
    let name = args.text("a name")?;
    ensure!(!name.is_empty(), "a group needs a name");
    let styles = [
        "region",
        "type",
        "id",
        "molecule",
        "variable",
        "union",
        "intersect",
        "subtract",
        "empty",
        "clear",
        "delete",
    ];
    let selection = match args.one_of("group style", &styles)? {
        "region" => Selection::Region(args.text("a region")?),
        "type" => Selection::Numbers(
            |atom| atom.kind + 1,
            refuse_type_label(args.peek()).and_then(|()| numbers(args))?,
        ),
        "id" => Selection::Numbers(|atom| atom.id, numbers(args)?),
        "molecule" => Selection::Numbers(|atom| atom.molecule, numbers(args)?),
        "variable" => Selection::Variable(args.id("a variable's name")?),
        "union" => Selection::Groups(|is_in| is_in.contains(&true), args.texts("a group")?),
        "intersect" => Selection::Groups(|is_in| !is_in.contains(&false), args.texts("a group")?),
        "subtract" => Selection::Subtract(args.texts("a group")?),
        "empty" => Selection::Groups(|_| false, Vec::new()),
        "clear" => Selection::Clear,
        _ => Selection::Delete,
    };
    awaiting(async move |session| {
        session.sync().await?;
        let atoms = &session.model.system()?.atoms;
        let mut excluded = 0;
        let chosen: Vec<bool> = match selection {
            Selection::Clear | Selection::Delete => {
                return empty(session, &name, matches!(selection, Selection::Delete));
            }
            Selection::Region(id) => session
                .region(&id)
                .map(|region| atoms.iter().map(|atom| region.contains(atom.position)).collect())?,
            Selection::Numbers(number, passes) => atoms.iter().map(|atom| passes(number(atom))).collect(),
            Selection::Groups(rule, names) => {
                let groups =
                    names.iter().map(|name| session.model.group(name)).collect::<Result<Vec<_>>>()?;
                atoms
                    .iter()
                    .map(|atom| rule(&groups.iter().map(|&group| atom.is_in(group)).collect::<Vec<_>>()))
                    .collect()
            }
            Selection::Subtract(names) => {
                let first = session.model.group(&names[0])?;
                for name in &names[1..] {
                    excluded |= session.model.group(name)?.0;
                }
                atoms.iter().map(|atom| atom.is_in(first)).collect()
            }
            Selection::Variable(name) => {
                let all: Vec<_> = (0..atoms.len()).collect();
                session
                    .for_atoms(&Expr::variable(&name), &all)
                    .await?
                    .into_iter()
                    .map(|value| value != 0.0)
                    .collect()
            }
        };
        let system = session.model.edit()?;
        let group = system.groups.find_or_add(&name)?;
        for (atom, is_chosen) in system.atoms.iter_mut().zip(chosen) {
            atom.groups |= if is_chosen { group.0 } else { 0 };
            // No atom ever leaves the group all.
            if atom.groups & excluded != 0 && group != Group::ALL {
                atom.groups &= !group.0;
            }
        }
        session.log.line(&format!("{} atoms in group {name}", system.members(group).count()))
    })
}

fn empty(session: &mut Session, name: &str, delete: bool) -> Result<()> {
    let Session { model, names, .. } = session;
    let group = model.group(name)?;
    ensure!(group != Group::ALL, "the group all cannot be emptied");
    let fixes =
        model.driver.iter().flat_map(|driver| driver.fixes()).map(|entry| ("fix", &entry.id, entry.groups()));
    let recorders = model.outputs.recorders.iter().map(|entry| ("fix", &entry.id, entry.group.0));
    let computes = names.computes.iter().map(|(id, compute)| ("compute", id, compute.group().0));
    let dumps = model.outputs.dumps.iter().map(|(id, dump)| ("dump", id, dump.group.0));
    if let Some((what, id, _)) = fixes
        .chain(recorders)
        .chain(computes)
        .chain(dumps)
        .find(|(.., groups)| delete && groups & group.0 != 0)
    {
        return Err(error!("group {name} cannot be deleted while {what} {id} uses it"));
    }
    let system = model.edit()?;
    system.atoms.iter_mut().for_each(|atom| atom.groups &= !group.0);
    if delete {
        system.groups.remove(group);
    }
    Ok(())
}
