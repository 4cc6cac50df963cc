//! Finding every fault of a script that would stop it, without running any line.
//!
//! A line is tried with each value of its index variables, and with the first of a loop's. Any other value is unknown, so
//! a line that has one is parsed with two stand-ins for it, and is blamed only for what it gets wrong with both.

mod context;

use std::collections::{HashMap, HashSet};

use self::context::Context;
use super::session::immediate;
use super::source::{Line, MAX_SCRIPT};
use super::words::{self, Reference};
use super::{Script, commands, condition};
use crate::error::{Error, Kind, Place, Result};
use crate::io::checkpoint::Checkpoint;
use crate::io::data;
use crate::text::{Files, Reader};

/// How deep the commands of `if` are followed.
const MAX_DEPTH: usize = 64;
/// A file with this many problems is no script, and is not read further.
const MAX_PROBLEMS: usize = 1000;
/// How many of an index variable's values are tried.
const MAX_VALUES: usize = 100;

/// Which files are opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    /// Only scripts, as before a run, which is about to read the others itself.
    #[cfg(feature = "cli")]
    Scripts,
    /// Data files and checkpoints too.
    Structures,
}

struct Checker<'a> {
    files: &'a dyn Files,
    reading: Reading,
    /// All the values of each variable, or none if they are not known.
    values: HashMap<String, Vec<String>>,
    context: Context,
    /// The files that have been followed, and those that the script writes.
    seen: HashSet<String>,
    /// Whether the script may find files that are not there now: it has changed folder, or asked whether one exists.
    files_may_appear: bool,
    problems: Vec<Error>,
    /// The bytes of included files and of the commands of `if` so far. Past the size of a script, no more are followed.
    followed: usize,
}

/// The problems in a script, and in the files that it includes or jumps to, given the values of `-var`.
pub(crate) fn check<'a>(
    script: &Script,
    files: &dyn Files,
    reading: Reading,
    variables: impl Iterator<Item = (&'a String, &'a [String])>,
) -> Vec<Error> {
    let mut checker = Checker {
        files,
        reading,
        values: variables.map(|(name, values)| (name.clone(), values.to_vec())).collect(),
        context: Context::default(),
        seen: script.lines.first().map(|line| line.place.file.clone()).into_iter().collect(),
        files_may_appear: false,
        problems: Vec::new(),
        followed: 0,
    };
    checker.script(script, 0);
    checker.problems.truncate(MAX_PROBLEMS);
    checker.problems
}

fn faults<T>(outcome: Result<T>) -> Vec<Error> {
    outcome.err().map(Error::faults).unwrap_or_default()
}

/// The command that a `partition` gives, or else the same.
fn without_partition<'a, 'w>(words: &'a [&'w str]) -> &'a [&'w str] {
    match words {
        ["partition", _, _, command @ ..] => command,
        _ => words,
    }
}

/// Finds the faults of a command, and of a formula that it would read only when that is evaluated.
fn parse(text: &str) -> Result<()> {
    let mut words = words::split(text)?;
    commands::parse(&words, None)?;
    if words.first() == Some(&"partition") {
        commands::parse(without_partition(&words), None)?;
        words = without_partition(&words).to_vec();
    }
    match words[..] {
        ["variable", _, "equal" | "atom", ref rest @ ..] => {
            super::session::formula(&rest.join(" ")).map(drop)
        }
        ["variable", _, "vector", ref rest @ ..] => commands::vector_parts(&rest.join(" "))
            .into_iter()
            .try_for_each(|part| super::session::formula(part).map(drop)),
        _ => Ok(()),
    }
}

impl Checker<'_> {
    fn script(&mut self, script: &Script, depth: usize) {
        for line in &script.lines {
            if self.problems.len() < MAX_PROBLEMS {
                self.command(&line.text, &line.place, depth);
            }
        }
    }

    /// With each variable's value of some rank, or its first if it has fewer. Also returns the most values that any has.
    fn substitute(&self, text: &str, rank: usize, stand_in: &str) -> Result<(String, usize)> {
        let (mut most, mut faults) = (1, Vec::new());
        let value = async |reference: Reference<'_>| {
            let known = match reference {
                Reference::Variable(name) => self.values.get(name).map_or(&[][..], Vec::as_slice),
                Reference::Immediate(text) => {
                    faults.extend(immediate(text).err());
                    &[]
                }
            };
            most = most.max(known.len());
            Ok(known.get(rank).or(known.first()).map_or(stand_in, String::as_str).to_owned())
        };
        // Nothing here waits.
        let text = pollster::block_on(words::substitute(text, value));
        Error::unless_none(faults.into_iter().chain(text.as_ref().err().cloned()))?;
        Ok((text?, most.min(MAX_VALUES)))
    }

    /// The faults that a parser finds in a text, whatever the values that are not known.
    fn faults_in(&self, text: &str, parse: impl Fn(&str) -> Result<()>) -> Vec<Error> {
        let mut found: Vec<Error> = Vec::new();
        for rank in 0.. {
            let both = self
                .substitute(text, rank, "1")
                .and_then(|one| Ok((one, self.substitute(text, rank, "2")?.0)));
            let ((one, values), other) = match both {
                Ok(both) => both,
                Err(error) => return error.faults(),
            };
            let again = if one == other { None } else { Some(faults(parse(&other))) };
            for fault in faults(parse(&one)) {
                let is_in = |others: &[Error]| others.iter().any(|other| other.summary() == fault.summary());
                let names_its_cause = fault.word().is_some() || fault.kind() == Kind::Unsupported;
                if again.as_ref().is_none_or(|again| names_its_cause && is_in(again)) && !is_in(&found) {
                    found.push(fault);
                }
            }
            if rank + 1 >= values {
                break;
            }
        }
        found
    }

    fn report(&mut self, faults: Vec<Error>, place: &Place) {
        self.problems.extend(faults.into_iter().map(|fault| fault.at(place.clone())));
    }

    fn command(&mut self, text: &str, place: &Place, depth: usize) {
        let text = words::with_plain_quotes(text);
        let text = words::without_comment(&text);
        self.files_may_appear |= text.contains("is_file");
        self.report(self.faults_in(text, parse), place);
        let (Ok((one, values)), Ok((other, _))) =
            (self.substitute(text, 0, "1"), self.substitute(text, 0, "2"))
        else {
            return;
        };
        let (Ok(words), is_known) = (words::split(&one), one == other) else { return };
        let words = without_partition(&words);
        self.problems.extend(self.context.take_in(words, place));
        let follows = depth < MAX_DEPTH && self.followed < MAX_SCRIPT;
        match words[..] {
            ["variable", name, "delete"] => drop(self.values.remove(name)),
            ["variable", name, style, ref given @ ..] => self.define(name, style, given, is_known),
            ["print", text, ..] => self.report(self.faults_in(text, |_| Ok(())), place),
            ["run", ref rest @ ..] if follows => {
                let commands =
                    rest.iter().skip_while(|&&word| word != "every").skip(2).filter(|&&word| word != "NULL");
                self.followed += one.len();
                commands.for_each(|command| self.command(command, place, depth + 1));
            }
            ["shell", "cd", ..] => self.files_may_appear = true,
            ["if", ..] if follows => {
                self.followed += one.len() + size_of::<Line>();
                for (condition, commands) in commands::branches(&words[1..]).unwrap_or_default() {
                    self.report(self.faults_in(&condition, |text| condition::parse(text).map(drop)), place);
                    commands.iter().for_each(|command| self.command(command, place, depth + 1));
                }
            }
            // Such a file has sections with titles of the script's own.
            ["read_data", _, ref rest @ ..] if rest.contains(&"fix") => {}
            ["include" | "jump" | "read_data" | "read_restart", ..] if is_known && follows => {
                for rank in 0..values {
                    let text = self.substitute(text, rank, "1").map(|(text, _)| text).unwrap_or_default();
                    if let Ok([command, path, ..]) = words::split(&text).as_deref() {
                        let outcome = self.follow(command, path, depth);
                        self.report(faults(outcome), place);
                    }
                }
            }

            _ => {}
        }
        for pair in words
            .windows(2)
            .filter(|pair| ["file", "append", "log", "write_data", "write_restart"].contains(&pair[0]))
        {
            self.seen.insert(pair[1].to_owned());
            // The name is another in the run.
            self.files_may_appear |= !is_known || values > 1;
        }
    }

    fn define(&mut self, name: &str, style: &str, given: &[&str], is_known: bool) {
        let values = match (style, given) {
            _ if !is_known || given.iter().any(|value| value.contains('$')) => &[][..],
            ("loop", [_, "pad"] | [_, _, "pad"]) => &[],
            ("loop", [_]) => &["1"],
            ("loop" | "string", [first, ..]) => std::slice::from_ref(first),
            ("uloop", [_]) => &["1"],
            ("index" | "world" | "universe", _) => given,
            _ => &[],
        };
        if !self.values.contains_key(name)
            || !["index", "loop", "world", "universe", "uloop"].contains(&style)
        {
            self.values.insert(name.to_owned(), values.iter().map(|&value| value.to_owned()).collect());
        }
    }

    /// Looks into the file that a command reads.
    fn follow(&mut self, command: &str, path: &str, depth: usize) -> Result<()> {
        let is_script = ["include", "jump"].contains(&command);
        let is_wanted = (is_script && path != "SELF" && !path.contains('$'))
            || self.reading == Reading::Structures && !is_script;
        if !is_wanted || !self.seen.insert(path.to_owned()) {
            return Ok(());
        }
        let mut reader = match Reader::open(self.files, path) {
            Ok(reader) => reader,
            Err(error) => {
                // A structure is often made by an earlier job, but a script that is missing has not been checked.
                return if is_script && !self.files_may_appear { Err(error) } else { Ok(()) };
            }
        };
        match command {
            "read_data" if crate::io::extended_xyz::is_named_so(path) => Ok(()),
            "read_data" => data::check_support(&mut reader),
            "read_restart" => Checkpoint::check_format(self.files, path),
            _ => {
                let script = Script::read(reader)?;
                self.followed += script.size();
                self.script(&script, depth + 1);
                Ok(())
            }
        }
    }
}
