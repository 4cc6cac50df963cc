//! `dump`, `dump_modify`, `undump` and `write_dump`.

use super::thermo::format_change;
use crate::error::{Result, ensure, error};
use crate::measure::{Needs, Sample};
use crate::output::{Column, Dump, Order};
use crate::script::args::{Args, range};
use crate::script::session::{Model, lookup};
use crate::script::{Action, awaiting, plain};

/// The style and what goes with it, up to a `modify` if there is one.
struct Contents {
    path: String,
    columns: Vec<String>,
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
        let mut columns =
            if custom { Vec::new() } else { ["id", "type", "xs", "ys", "zs"].map(String::from).to_vec() };
        while let Some(word) = args.peek().filter(|&word| custom && word != "modify") {
            if !word.starts_with("c_") {
                Column::attribute(word)?;
            }
            columns.push(args.text("a column")?);
        }
        ensure!(!columns.is_empty(), "a custom dump needs at least one column");
        Ok((Self { path, columns }, every))
    }

    fn make(&self, model: &Model, group: &str, every: i64) -> Result<Dump> {
        let mut columns = Vec::new();
        for word in &self.columns {
            match word.strip_prefix("c_") {
                Some(reference) => {
                    columns.extend(compute_columns(model, reference).map_err(|error| error.about(word))?)
                }
                None => columns.push(Column::attribute(word)?),
            }
        }
        Ok(Dump::new(model.group(group)?, every, &self.path, columns))
    }
}

/// The columns of `ID`, `ID[N]` or `ID[*]`.
fn compute_columns(model: &Model, reference: &str) -> Result<Vec<Column>> {
    let (id, index) =
        reference.strip_suffix(']').and_then(|text| text.split_once('[')).unwrap_or((reference, ""));
    let compute = lookup(&model.computes, "compute", id)?;
    let count = compute.columns();
    if index.is_empty() {
        ensure!(count == 0, "compute {id} has {count} columns: name one as c_{id}[1], or all as c_{id}[*]");
        return Ok(vec![Column::compute(format!("c_{id}"), compute.clone(), 0)]);
    }
    let wanted = range(index, "the column")?;
    let last = if *wanted.end() == usize::MAX { count } else { *wanted.end() };
    ensure!(
        *wanted.start() <= count && last <= count,
        "compute {id} has {count} columns, so there is no c_{reference}"
    );
    Ok((*wanted.start()..=last)
        .map(|number| Column::compute(format!("c_{id}[{number}]"), compute.clone(), number - 1))
        .collect())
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
        let model = &mut session.model;
        ensure!(place_of(model, &id).is_err(), "there is a dump `{id}` already");
        let dump = contents.make(model, &group, every)?;
        model.outputs.dumps.push((id, dump));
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
        let mut dump = contents.make(&session.model, &group, every)?;
        changes.into_iter().try_for_each(|change| change(&mut dump))?;
        let simulation = session.model.simulation()?;
        let sample = if dump.needs() == Needs::ATOMS {
            simulation.sync().await?;
            Sample::of(simulation.system(), simulation.step, Needs::ATOMS)
        } else {
            simulation.sample(&session.gpu, dump.needs()).await?
        };
        dump.write(&*session.files, &sample)
    })
}
