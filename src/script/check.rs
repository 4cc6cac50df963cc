//! Finding every line of a script that would be refused, without running any.
//!
//! Index, loop and string variables have their first values. Any other value is unknown, so a line that has
//! one is parsed with two stand-ins for it, and is blamed only for what it gets wrong with both.

use std::collections::{HashMap, HashSet};

use super::session::immediate;
use super::source::{Line, MAX_SCRIPT};
use super::words::{self, Reference};
use super::{Script, commands};
use crate::error::{Error, Result};
use crate::text::{Files, Reader};

/// How deep the commands of `if` are followed.
const MAX_DEPTH: usize = 64;
/// A file with this many problems is no script, and is not read further.
const MAX_PROBLEMS: usize = 1000;

struct Checker<'a> {
    files: &'a dyn Files,
    /// `None` for a variable whose value is not known.
    values: HashMap<String, Option<String>>,
    seen: HashSet<String>,
    problems: Vec<Error>,
    /// The bytes of included files and of the commands of `if` so far. Past the size of a script, no more are followed.
    followed: usize,
}

/// The problems in a script, and in the files that it includes or jumps to, given the values of `-var`.
pub(crate) fn check<'a>(
    script: &Script,
    files: &dyn Files,
    variables: impl Iterator<Item = (&'a String, &'a [String])>,
) -> Vec<Error> {
    let values = variables.map(|(name, values)| (name.clone(), values.first().cloned())).collect();
    let seen = script.lines.first().map(|line| line.place.file.clone()).into_iter().collect();
    let mut checker = Checker { files, values, seen, problems: Vec::new(), followed: 0 };
    checker.script(script, 0);
    checker.problems
}

impl Checker<'_> {
    fn script(&mut self, script: &Script, depth: usize) {
        for line in &script.lines {
            if self.problems.len() >= MAX_PROBLEMS {
                return;
            }
            if let Err(problem) = self.command(&line.text, depth) {
                self.problems.push(problem.at(line.place.clone()));
            }
        }
    }

    fn substitute(&self, text: &str, stand_in: &str) -> Result<String> {
        let value = async |reference: Reference<'_>| match reference {
            Reference::Variable(name) => {
                Ok(self.values.get(name).cloned().flatten().unwrap_or(stand_in.to_owned()))
            }
            Reference::Immediate(text) => immediate(text).map(|_| stand_in.to_owned()),
        };
        // Nothing here waits.
        pollster::block_on(words::substitute(text, value))
    }

    fn command(&mut self, text: &str, depth: usize) -> Result<()> {
        let text = words::without_comment(text);
        let (one, other) = (self.substitute(text, "1")?, self.substitute(text, "2")?);
        let (words, is_known) = (words::split(&one)?, one == other);
        if let (Err(problem), Err(again)) = (commands::parse(&words), commands::parse(&words::split(&other)?))
            && (is_known || (problem.word().is_some() && problem.summary() == again.summary()))
        {
            return Err(problem);
        }
        let follows = depth < MAX_DEPTH && self.followed < MAX_SCRIPT;
        match words[..] {
            ["variable", name, "delete"] => drop(self.values.remove(name)),
            ["variable", name, style, value, ..] => {
                let value = if style == "loop" { "1" } else { value };
                let known = is_known && !value.contains('$') && ["index", "loop", "string"].contains(&style);
                if !self.values.contains_key(name) || !["index", "loop"].contains(&style) {
                    self.values.insert(name.to_owned(), known.then(|| value.to_owned()));
                }
            }
            ["print", text, ..] => drop(self.substitute(text, "1")?),
            ["if", ..] if follows => {
                self.followed += one.len() + size_of::<Line>();
                for (condition, commands) in commands::branches(&words[1..]).unwrap_or_default() {
                    self.substitute(&condition, "1")?;
                    commands.iter().try_for_each(|command| self.command(command, depth + 1))?;
                }
            }
            // A file that is missing now may be written by the time that it is needed.
            ["include" | "jump", path, ..] if is_known && follows && self.seen.insert(path.to_owned()) => {
                if let Ok(reader) = Reader::open(self.files, path) {
                    let script = Script::read(reader)?;
                    self.followed += script.size();
                    self.script(&script, depth + 1);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
