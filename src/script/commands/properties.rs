//! `fix property/atom`: numbers of the script's own for each atom, which data files hold in a section for each fix.

use glam::DVec3;

use super::fix::add_recorder;
use super::per_atom_fixes::{MOST_VALUES, add_columns};
use super::recorders::MakeRecorder;
use crate::error::{Result, ensure, error, unsupported};
use crate::io::data::FixSection;
use crate::measure::{is_property, lookup};
use crate::output::recorders::{Keeper, Rule};
use crate::script::Session;
use crate::script::args::Args;
use crate::system::{Content, Group};

const STYLE: &str = "property/atom";

#[derive(Clone)]
pub(in crate::script) struct PropertyFix {
    pub id: String,
    names: Vec<String>,
    is_in_data_files: bool,
}

pub(super) fn parse(args: &mut Args<'_>) -> Result<MakeRecorder> {
    const KEYWORDS: [&str; 2] = ["ghost", "writedata"];
    let words = args.several("a name such as i_grain or d_weight", |word| !KEYWORDS.contains(&word))?;
    let names = args.each(words, |word| match is_property(word) {
        true => Ok(word.to_owned()),
        false => Err(unsupported!(
            "`{word}` is not supported in `{STYLE}`, which takes names such as i_grain and d_weight"
        )
        .about(word)),
    })?;
    ensure!(names.len() <= MOST_VALUES, "a fix keeps at most {MOST_VALUES} values for each atom");
    let mut is_in_data_files = true;
    while let Some(keyword) = args.keyword(&KEYWORDS)? {
        is_in_data_files &= args.flag(keyword)? || keyword == "ghost";
    }
    Ok(maker(names, is_in_data_files))
}

/// Before there is a box, what it makes only takes note of the fix, for [`define_early_ones`].
fn maker(names: Vec<String>, is_in_data_files: bool) -> MakeRecorder {
    Box::new(move |session, id, _| {
        let fixes = &mut session.model.property_fixes;
        for (rank, name) in names.iter().enumerate() {
            let is_taken = fixes.iter().any(|fix| fix.id != id && fix.names.contains(name))
                || names[..rank].contains(name);
            ensure!(!is_taken, "there is a property `{name}` already");
        }
        fixes.retain(|fix| fix.id != id);
        fixes.push(PropertyFix { id: id.to_owned(), names: names.clone(), is_in_data_files });
        let columns = if session.model.driver.is_some() {
            add_columns(session, id, names.len(), Content::Kept)?.0
        } else {
            Vec::new()
        };
        session.names.properties.retain(|_, (owner, _)| owner != id);
        session
            .names
            .properties
            .extend(names.into_iter().zip(columns.iter().map(|&column| (id.to_owned(), column))));
        let rule = Rule::Store { every: 0, is_pending: false, first: None };
        Ok(Box::new(Keeper { group: Group::ALL, inputs: Vec::new(), columns, rule, update: None }))
    })
}

/// Gives a new box the fixes that were defined ahead of it.
pub(in crate::script) fn define_early_ones(session: &mut Session) -> Result<()> {
    for PropertyFix { id, names, is_in_data_files } in session.model.property_fixes.clone() {
        add_recorder(session, [id, "all".into(), STYLE.into()], maker(names, is_in_data_files))?;
    }
    Ok(())
}

/// The section with a title, which a data file is to fill for a fix.
pub(super) fn empty_section(session: &Session, id: &str, title: &str) -> Result<FixSection> {
    let fix = session.model.property_fixes.iter().find(|fix| fix.id == id);
    let fix = fix.ok_or_else(|| error!("there is no fix `{id}` of the style {STYLE}").about(id))?;
    Ok(FixSection { title: title.to_owned(), names: fix.names.clone(), columns: Vec::new() })
}

/// Gives the atoms of a file what it has for them.
pub(super) fn take_in(session: &mut Session, sections: Vec<FixSection>) -> Result<()> {
    for (name, values) in
        sections.into_iter().flat_map(|section| section.names.into_iter().zip(section.columns))
    {
        let &(_, column) = lookup(&session.names.properties, "property of atoms", &name)?;
        warn_of_rounding(session, &name, &values)?;
        session.model.edit()?.columns.set(column, values.into_iter().map(|value| value * DVec3::X).collect());
    }
    Ok(())
}

pub(super) fn warn_of_rounding(session: &mut Session, name: &str, values: &[f64]) -> Result<()> {
    match name.starts_with('i') && values.iter().any(|value| value.abs() > f64::from(1 << 24)) {
        true => session.log.warn(&format!(
            "{name} has values over 2^24, which sums, fixes and dumps with `thresh` round in a run"
        )),
        false => Ok(()),
    }
}

/// Those that `write_data` writes.
pub(super) fn sections(session: &Session) -> Result<Vec<FixSection>> {
    let column = |name: &String| {
        let &(_, column) = lookup(&session.names.properties, "property of atoms", name)?;
        Ok(session.model.system()?.columns.find(column)?.1.values.iter().map(|value| value.x).collect())
    };
    let section = |PropertyFix { id, names, .. }: &PropertyFix| {
        Ok(FixSection {
            title: id.clone(),
            names: names.clone(),
            columns: names.iter().map(column).collect::<Result<_>>()?,
        })
    };
    session.model.property_fixes.iter().filter(|fix| fix.is_in_data_files).map(section).collect()
}
