//! `group`.

use crate::dynamics::FixEntry;
use crate::dynamics::fixes::Regroup;
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::script::args::Args;
use crate::script::resume::Deed;
use crate::script::{Action, Session, awaiting, call, with_atoms};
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
fn numbers(args: &mut Args<'_>, takes_labels: bool) -> Result<Box<dyn Fn(u32) -> bool>> {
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
    let sequence = |word: &str| match word
        .split(':')
        .map(|part| integer(part, "a number in the list", 0..=MAX_ID))
        .collect::<Result<Vec<_>>>()?[..]
    {
        [only] => Ok((only..=only, 1)),
        [first, last] => Ok((first..=last, 1)),
        [first, last, stride] if stride > 0 => Ok((first..=last, stride)),
        _ => Err(error!("`{word}` is not N, FIRST:LAST or FIRST:LAST:STRIDE").about(word)),
    };
    let mut sequences = Vec::new();
    while sequences.is_empty() || args.peek().is_some() {
        let labelled = if takes_labels { args.label()? } else { None };
        sequences.push(
            labelled.map_or_else(
                || sequence(args.word("a number")?),
                |kind| Ok((kind as u32..=kind as u32, 1)),
            )?,
        );
    }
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
        "dynamic",
        "static",
    ];
    let selection = match args.one_of("group style", &styles)? {
        "region" => Selection::Region(args.text("a region")?),
        "type" => Selection::Numbers(|atom| atom.kind + 1, numbers(args, true)?),
        "dynamic" => return dynamic(name, args),
        "static" => {
            return with_atoms(move |session| {
                session.model.group(&name).and_then(|_| make_static(session, &name))
            });
        }
        "id" => Selection::Numbers(|atom| atom.id, numbers(args, false)?),
        "molecule" => Selection::Numbers(|atom| atom.molecule, numbers(args, false)?),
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
        let is_dynamic = session.names.surroundings.dynamic_groups.contains(&name);
        ensure!(
            !is_dynamic || matches!(selection, Selection::Delete | Selection::Clear),
            "group {name} is dynamic: make it `static` first"
        );
        let region =
            if let Selection::Region(id) = &selection { Some(session.region(id).await?) } else { None };
        let atoms = &session.model.system()?.atoms;
        let mut excluded = 0;
        let chosen: Vec<bool> = match selection {
            Selection::Clear | Selection::Delete => {
                return empty(session, &name, matches!(selection, Selection::Delete));
            }
            Selection::Region(_) => {
                atoms.iter().map(|atom| region.iter().all(|region| region.contains(atom.position))).collect()
            }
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

/// The id of the fix that fills a dynamic group, as in LAMMPS.
fn filler(name: &str) -> String {
    format!("GROUP_{name}")
}

fn dynamic(name: String, args: &mut Args<'_>) -> Result<Action> {
    let (parent, mut region, mut formula, mut every) =
        (args.text("a parent group")?, None, Expr::Number(1.0), 1);
    while let Some(keyword) = args.keyword(&["region", "var", "every"])? {
        match keyword {
            "region" => region = Some(args.text("a region")?),
            "var" => formula = Expr::variable(&args.id("a variable's name")?),
            _ => every = args.integer("the interval", 1..=i64::MAX)?,
        }
    }
    ensure!(name != "all" && name != parent, "a dynamic group cannot be `all`, or its own parent");
    with_atoms(move |session| {
        let parent = session.model.group(&parent)?;
        let group = session.model.edit()?.groups.find_or_add(&name)?;
        let fix = Box::new(Regroup { group, parent, region, formula, every });
        session.add_fix(FixEntry::new(&filler(&name), "GROUP", parent, fix))?;
        session.log.line(&format!("dynamic group {name} defined"))
    })
}

fn make_static(session: &mut Session, name: &str) -> Result<()> {
    if session.names.surroundings.dynamic_groups.contains(name) {
        let definition = session.begin_definition();
        session.remove_fix(&filler(name))?;
        session.end_definition(definition, || Deed::Command(call!("unfix", filler(name))));
    }
    Ok(())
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
    ensure!(
        !delete || model.system()?.exclusions.iter().all(|exclusion| exclusion.groups() & group.0 == 0),
        "group {name} cannot be deleted while `neigh_modify exclude` uses it"
    );
    if delete {
        make_static(session, name)?;
    }
    let system = session.model.edit()?;
    system.atoms.iter_mut().for_each(|atom| atom.groups &= !group.0);
    if delete {
        system.groups.remove(group);
    }
    Ok(())
}
