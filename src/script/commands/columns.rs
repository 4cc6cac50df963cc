//! The words that name columns of thermo output and of dumps.

use std::ops::RangeInclusive;

use crate::error::{Result, ensure, error};
use crate::expr::{Reference, Source};
use crate::measure::lookup;
use crate::output::Column;
use crate::script::Session;
use crate::script::args::range;

pub(super) enum Word {
    One(Column),
    /// `c_ID[*]` and the like: the name before the bracket, and the indices.
    Several(String, Reference, RangeInclusive<usize>),
}

impl Word {
    /// Reads a reference, or a name that `named` knows.
    pub fn parse(word: &str, named: fn(&str) -> Option<Column>) -> Result<Option<Self>> {
        let (name, index) = word
            .strip_suffix(']')
            .and_then(|text| text.split_once('['))
            .map_or((word, None), |(name, index)| (name, Some(index)));
        let Some(reference) = Reference::named(name) else { return Ok(named(word).map(Self::One)) };
        Ok(Some(match index.map(|index| range(index, "the index")).transpose()? {
            None => Self::One(Column::reference(word.to_owned(), reference)),
            Some(indices) if !word.contains('*') => {
                Self::One(Column::reference(word.to_owned(), reference.indexed(*indices.start())))
            }
            Some(indices) => Self::Several(name.to_owned(), reference, indices),
        }))
    }

    pub fn columns(words: &[Self], session: &Session) -> Result<Vec<Column>> {
        let mut columns = Vec::new();
        for word in words {
            match word {
                Self::One(column) => columns.push(column.clone()),
                Self::Several(name, reference, indices) => {
                    let length = length(reference, session)?;
                    let last = if *indices.end() == usize::MAX { length } else { *indices.end() };
                    ensure!(*indices.start() <= length && last <= length, "{name} has {length} entries");
                    columns.extend((*indices.start()..=last).map(|index| {
                        Column::reference(format!("{name}[{index}]"), reference.clone().indexed(index))
                    }));
                }
            }
        }
        Ok(columns)
    }
}

fn length(Reference { source, id, .. }: &Reference, session: &Session) -> Result<usize> {
    match source {
        Source::Compute => lookup(&session.names.computes, "compute", id)
            .map(|compute| compute.columns().unwrap_or(compute.vector_length())),
        Source::Fix => {
            let system = session.model.system()?;
            let fix =
                session.model.driver.iter().flat_map(|driver| driver.fixes()).find(|entry| entry.id == *id);
            fix.map(|entry| entry.report(system, &system.cell).vector.len())
                .ok_or_else(|| error!("there is no fix `{id}`").about(id))
        }
        Source::Variable => Ok(0),
    }
}
