//! `fix ave/atom` and `store/state`.

use glam::DVec3;

use super::columns::{Wanted, Word, formulas};
use super::recorders::{MakeRecorder, windows};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::measure::{Needs, Sample, Scope};
use crate::output::Column;
use crate::output::recorders::{Keeper, Rule, is_taken_late};
use crate::script::Session;
use crate::script::args::Args;
use crate::system::{AXES, ColumnId, Content, Group, Owner};

/// The most values that one of these fixes may keep for each atom.
pub(super) const MOST_VALUES: usize = 96;

pub(super) fn as_owner(id: &str) -> Owner {
    Owner::Fix { id: id.to_owned(), style: "per-atom values".into() }
}

/// Gives a fix its columns, and says whether they have come from a checkpoint.
pub(super) fn add_columns(
    session: &mut Session,
    id: &str,
    count: usize,
    content: Content,
) -> Result<(Vec<ColumnId>, bool)> {
    let system = session.model.driver()?.for_columns();
    let columns: Vec<_> = (0..count).map(|_| system.add_column(content)).collect();
    let is_resumed = system.columns.assign_all(&columns, &as_owner(id));
    Ok((columns, is_resumed))
}

fn inputs(words: &[Word], session: &Session) -> Result<Vec<Expr>> {
    let inputs = formulas(&Word::columns(words, session, Wanted::Values)?, session, true)?;
    ensure!(inputs.len() <= MOST_VALUES, "a fix keeps at most {MOST_VALUES} values for each atom");
    Ok(inputs)
}

pub(super) fn average(args: &mut Args<'_>) -> Result<MakeRecorder> {
    let (windows, words) =
        (windows(args)?, Word::parse_several(args, "a value of each atom", Column::attribute)?);
    Ok(Box::new(move |session, id, group| {
        let (group, inputs) = (session.model.group(group)?, inputs(&words, session)?);
        let (columns, _) = add_columns(session, id, 2 * inputs.len().div_ceil(3), Content::Written)?;
        Ok(Box::new(Keeper { group, inputs, columns, rule: Rule::Average(windows), update: None }))
    }))
}

pub(super) fn store(args: &mut Args<'_>) -> Result<MakeRecorder> {
    let (every, words) = (
        args.integer("the interval", 0..=i64::MAX)?,
        Word::parse_several(args, "a value of each atom", Column::attribute)?,
    );
    let from_centre = args.keyword(&["com"])?.map_or(Ok(false), |keyword| args.flag(keyword))?;
    Ok(Box::new(move |session, id, name| {
        let (group, mut inputs) = (session.model.group(name)?, inputs(&words, session)?);
        for (input, axis) in inputs
            .iter_mut()
            .filter(|_| from_centre)
            .flat_map(|input| unwrapped_axis(input).map(|axis| (input, axis)))
        {
            *input = input.clone() - Expr::Query("xcm".into(), vec![name.to_owned(), axis.to_owned()]);
        }
        let system = session.model.system()?;
        let (mut sample, atoms, has_late) =
            (Sample::empty(system, 0), system.indices(Group::ALL), inputs.iter().any(is_taken_late));
        sample.complete(system, Needs::ATOMS);
        let (scope, mut vectors) = (
            Scope::new(&session.names, &*session.files).at(system, &sample, Default::default()),
            vec![vec![DVec3::ZERO; atoms.len()]; inputs.len().div_ceil(3)],
        );
        for (place, input) in inputs.iter().enumerate().filter(|(_, input)| !is_taken_late(input)) {
            let values = scope.for_atoms(&input.clone().within(group), &atoms)?;
            vectors[place / 3].iter_mut().zip(values).for_each(|(vector, value)| vector[place % 3] = value);
        }
        let (columns, is_resumed) = add_columns(
            session,
            id,
            vectors.len(),
            if every > 0 || has_late { Content::Written } else { Content::Kept },
        )?;
        for (&column, values) in columns.iter().zip(vectors).filter(|_| !is_resumed) {
            session.model.driver()?.for_columns().columns.set(column, values);
        }
        Ok(Box::new(Keeper {
            group,
            inputs,
            columns,
            rule: Rule::Store { every, is_pending: has_late && !is_resumed, first: None },
            update: None,
        }))
    }))
}

fn unwrapped_axis(input: &Expr) -> Option<&'static str> {
    AXES.into_iter().find(|axis| matches!(input, Expr::Name(name) if name.strip_suffix('u') == Some(axis)))
}
