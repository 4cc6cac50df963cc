//! `variable`.

use std::collections::{HashMap, VecDeque};
use std::sync::LazyLock;

use web_time::Instant;

use crate::error::{Result, bail, ensure, error};
use crate::expr::{Expr, Variable};
use crate::script::args::Args;
use crate::script::session::formula;
use crate::script::{Action, Session, awaiting, plain};
use crate::system::{MAX_ATOMS, MAX_ID};
use crate::text::{Format, Reader, integer, number};

/// The most bytes in the lines of a `file` variable.
const MAX_LINES: usize = 64 << 20;

/// What `timer` variables count, within this process.
pub(in crate::script) fn seconds_on_timer() -> f64 {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    ORIGIN.elapsed().as_secs_f64()
}

/// The entries of a vector that is written `[a,b,c]`, or else the one formula.
pub(in crate::script) fn vector_parts(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_between = |c: char| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        c == ',' && depth == 0
    };
    text.trim()
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
        .map_or(vec![text], |list| list.split(is_between).collect())
}

/// A fault is kept, with its place, for when the formula is evaluated.
fn lazy_formula(text: &str, session: &Session) -> Expr {
    formula(text).unwrap_or_else(|fault| {
        Expr::Faulty(session.flow.place().into_iter().cloned().fold(fault, |fault, place| fault.at(place)))
    })
}

fn lines(reader: &mut Reader) -> Result<Variable> {
    let (mut lines, mut size) = (VecDeque::new(), 0);
    while reader.advance_to_content()? {
        size += reader.content().len() + size_of::<String>();
        ensure!(size <= MAX_LINES, "the file is larger than {} MiB", MAX_LINES >> 20);
        lines.push_back(reader.content().to_owned());
    }
    ensure!(!lines.is_empty(), "{} has no value", reader.name());
    Ok(Variable::Index(lines))
}

/// Each set is a count, and that many lines of an id and a value.
fn sets(reader: &mut Reader) -> Result<Variable> {
    let (mut sets, mut room) = (VecDeque::new(), MAX_ATOMS);
    while reader.advance_to_content()? {
        let (count, mut set) = (integer(reader.content(), "the number of values", 0..=room)?, HashMap::new());
        for row in 0..count {
            ensure!(
                reader.advance_to_content()?,
                "{} ends after {row} of a set's {count} values",
                reader.name()
            );
            let [id, value] = reader.content().split_whitespace().collect::<Vec<_>>()[..] else {
                bail!("a line has an atom's id and a value")
            };
            set.insert(integer(id, "the atom id", 1..=MAX_ID)?, number(value, "the value")?);
        }
        room = room.saturating_sub(count + 1);
        sets.push_back(set);
    }
    ensure!(!sets.is_empty(), "{} has no set of values", reader.name());
    Ok(Variable::AtomFile(sets))
}

fn counter(args: &mut Args<'_>) -> Result<Variable> {
    let (mut current, mut last) = (1, args.integer("the loop's end", 0..=u64::MAX - 1)?);
    if args.peek().is_some_and(|word| word != "pad") {
        (current, last) = (last, args.integer("the loop's end", last..=u64::MAX - 1)?);
    }
    ensure!(current <= last, "a loop needs at least one value");
    Ok(Variable::Loop { current, last, width: if args.take("pad") { last.to_string().len() } else { 0 } })
}

/// A variable with a value for each replica. As with all that hold a list, one that exists already stays as it is.
fn world(name: String, values: Vec<String>) -> Result<Action> {
    plain(move |Session { names, replica, .. }| {
        let (given, count) = (values.len(), replica.count());
        if names.variables.get(&name).is_ok() {
            return Ok(());
        } else if given != count {
            return Err(error!(
                "a `world` variable needs one value for each partition: {name} has {given}, for {count}"
            )
            .help(format!("start the job with `-partition {given}x1`")));
        }
        // `next` refuses a string. Without replicas it may use the value up.
        let variable = if count > 1 {
            Variable::String(values[replica.number].clone())
        } else {
            Variable::Index(values.into())
        };
        names.variables.define(&name, variable)
    })
}

/// A variable whose values the replicas share out. See [`Variable::Universe`].
fn shared(name: String, count: u64, values: Vec<String>, width: usize) -> Result<Action> {
    plain(move |Session { names, replica, .. }| {
        ensure!(
            count >= replica.count() as u64 || names.variables.get(&name).is_ok(),
            "a `universe` or `uloop` variable needs a value for each partition or more: {name} has {count}, for {}",
            replica.count()
        );
        names
            .variables
            .define(&name, Variable::Universe { values, count, width, place: replica.number as u64 })
    })
}

pub(super) fn variable(args: &mut Args<'_>) -> Result<Action> {
    const STYLES: [&str; 16] = [
        "equal", "atom", "vector", "index", "loop", "world", "string", "format", "getenv", "file",
        "atomfile", "internal", "timer", "delete", "universe", "uloop",
    ];
    let (name, style) = (args.id("a variable's name")?, args.one_of("variable style", &STYLES)?);
    let variable = match style {
        "index" => Variable::Index(args.texts("a value")?.into()),
        "world" => return world(name, args.texts("a value")?),
        "universe" => {
            let values = args.texts("a value")?;
            return shared(name, values.len() as u64, values, 0);
        }
        "uloop" => {
            let count = args.integer("the loop's end", 1..=u64::MAX - 1)?;
            return shared(
                name,
                count,
                Vec::new(),
                if args.take("pad") { count.to_string().len() } else { 0 },
            );
        }
        "format" => Variable::Format(args.id("a variable's name")?, Format::parse(args.word("a format")?)?),
        "loop" => counter(args)?,
        "internal" => Variable::Internal(args.number("the value")?),
        "timer" => {
            return plain(move |session| {
                let seconds =
                    seconds_on_timer() + session.resumable.as_ref().map_or(0.0, |job| job.earlier_seconds);
                session.names.variables.define(&name, Variable::Internal(seconds))
            });
        }
        "delete" => {
            return plain(move |session| {
                session.names.variables.delete(&name);
                Ok(())
            });
        }
        "equal" | "atom" | "vector" => {
            let text = args.texts("a formula")?.join(" ");
            return plain(move |session| {
                let variable = match style {
                    "equal" => Variable::Equal(lazy_formula(&text, session)),
                    "atom" => Variable::Atom(lazy_formula(&text, session)),
                    _ if text.trim_start().starts_with('[') => Variable::List(
                        vector_parts(&text).into_iter().map(|part| lazy_formula(part, session)).collect(),
                    ),
                    _ => Variable::Vector(lazy_formula(&text, session)),
                };
                session.names.variables.define(&name, variable)
            });
        }
        _ => {
            let text = args.text(if style.ends_with("file") { "a file" } else { "a text" })?;
            return awaiting(async move |session| {
                let variable = match style {
                    "getenv" => Variable::String(session.files.environment(&text).unwrap_or_default()),
                    "string" => Variable::String(session.substitute(&text).await?),
                    // A loop passes its definition again and again.
                    _ if session.names.variables.get(&name).is_ok() => return Ok(()),
                    _ => {
                        let mut reader = Reader::open(&*session.files, &text)?;
                        if style == "file" { lines(&mut reader) } else { sets(&mut reader) }
                            .map_err(|error| reader.locate(error))?
                    }
                };
                session.names.variables.define(&name, variable)
            });
        }
    };
    plain(move |session| session.names.variables.define(&name, variable))
}
