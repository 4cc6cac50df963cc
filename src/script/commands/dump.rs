//! `dump`, `dump_modify`, `undump` and `write_dump`.

use super::columns::Word;
use super::thermo::format_change;
use crate::error::{Result, ensure, error};
use crate::measure::Attribute;
use crate::output::{Column, Dump, Order};
use crate::script::args::Args;
use crate::script::session::Model;
use crate::script::{Action, Session, awaiting, plain};

/// The style and what goes with it, up to a `modify` if there is one.
struct Contents {
    path: String,
    columns: Vec<Word>,
}

impl Contents {
    fn parse(args: &mut Args<'_>, between: impl FnOnce(&mut Args<'_>) -> Result<i64>) -> Result<(Self, i64)> {
        let custom = args.choice(
            "dump style",
            &[("atom", false), ("custom", true), ("atom/gz", false), ("custom/gz", true)],
        )?;
        let (every, path) = (between(args)?, args.text("a file")?);
        let special =
            path.contains('%') || [".bin", ".lammpsbin", ".zst"].iter().any(|ending| path.ends_with(ending));
        ensure!(!special, "binary and zstd dumps, and `%` in a dump's name, are not supported");
        let mut words = if custom { Vec::new() } else { vec!["id", "type", "xs", "ys", "zs"] };
        while args.peek().is_some_and(|word| custom && word != "modify") {
            words.extend(args.optional());
        }
        ensure!(!words.is_empty(), "a custom dump needs at least one column");
        let unknown =
            |word| error!("`{word}` is not a supported dump column").suggest(word, Attribute::names());
        let columns = words
            .into_iter()
            .map(|word| Word::parse(word, Column::attribute)?.ok_or_else(|| unknown(word)))
            .collect::<Result<_>>()?;
        Ok((Self { path, columns }, every))
    }

    fn make(&self, session: &Session, group: &str, every: i64) -> Result<Dump> {
        let dump =
            Dump::new(session.model.group(group)?, every, &self.path, Word::columns(&self.columns, session)?);
        dump.needs(&session.names).map(|_| dump)
    }
}

type Change = Box<dyn FnOnce(&mut Dump) -> Result<()>>;

fn changes(args: &mut Args<'_>) -> Result<Vec<Change>> {
    let mut changes: Vec<Change> = Vec::new();
    while let Some(keyword) = args.keyword(&["sort", "format", "append", "flush"])? {
        match keyword {
            "format" => {
                let change = format_change(args)?;
                changes.push(Box::new(|dump| dump.formats.change(change, dump.columns.len())));
            }
            "sort" => {
                let by_id = args.take("id") || args.take("off");
                let number = if by_id {
                    0
                } else {
                    args.integer("the column to sort by (or id, or off)", -1000..=1000i32)?
                };
                changes.push(Box::new(move |dump| {
                    let column = number.unsigned_abs() as usize;
                    ensure!(column <= dump.columns.len(), "there is no column {column} to sort by");
                    dump.order = if by_id || column == 0 {
                        Order::Id
                    } else {
                        Order::Column { column: column - 1, descending: number < 0 }
                    };
                    Ok(())
                }));
            }
            "append" => {
                let append = args.flag(keyword)?;
                changes.push(Box::new(move |dump| {
                    dump.append = append;
                    Ok(())
                }));
            }
            // Every snapshot is flushed.
            _ => drop(args.flag(keyword)?),
        }
    }
    Ok(changes)
}

fn place_of(model: &Model, id: &str) -> Result<usize> {
    let ids = || model.outputs.dumps.iter().map(|(id, _)| id.as_str());
    ids().position(|known| known == id).ok_or_else(|| error!("there is no dump `{id}`").suggest(id, ids()))
}

pub(super) fn dump(args: &mut Args<'_>) -> Result<Action> {
    let (id, group) = (args.text("an id")?, args.text("a group")?);
    let (contents, every) = Contents::parse(args, |args| args.integer("the interval", 1..=i64::MAX))?;
    plain(move |session| {
        ensure!(place_of(&session.model, &id).is_err(), "there is a dump `{id}` already");
        let dump = contents.make(session, &group, every)?;
        session.model.outputs.dumps.push((id, dump));
        Ok(())
    })
}

pub(super) fn dump_modify(args: &mut Args<'_>) -> Result<Action> {
    let (id, changes) = (args.text("a dump's id")?, changes(args)?);
    plain(move |session| {
        let place = place_of(&session.model, &id)?;
        changes.into_iter().try_for_each(|change| change(&mut session.model.outputs.dumps[place].1))
    })
}

pub(super) fn undump(args: &mut Args<'_>) -> Result<Action> {
    let id = args.text("a dump's id")?;
    plain(move |session| {
        let place = place_of(&session.model, &id)?;
        session.model.outputs.dumps.remove(place);
        Ok(())
    })
}

pub(super) fn write_dump(args: &mut Args<'_>) -> Result<Action> {
    let group = args.text("a group")?;
    let (contents, every) = Contents::parse(args, |_| Ok(1))?;
    let changes = if args.take("modify") { changes(args)? } else { Vec::new() };
    awaiting(async move |session| {
        let mut dump = contents.make(session, &group, every)?;
        changes.into_iter().try_for_each(|change| change(&mut dump))?;
        let needs = dump.needs(&session.names)?;
        dump.write(&session.measured(needs).await?)
    })
}
