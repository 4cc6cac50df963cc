//! Where a session is in its scripts: those that are open, and the next command of each.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::commands::{Legs, Run};
use super::source::{Line, MAX_SCRIPT, Script, Stream};
use crate::error::{Place, Result, ensure};
use crate::output::RunSoFar;

/// The deepest nesting of included files and of `if`.
const MAX_NESTING: usize = 64;

/// What is left to do of a command.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Rest {
    /// All of it, after it has been echoed and its variables replaced.
    Whole(Vec<String>),
    Run(Run),
    Temper(Legs),
}

/// A command that has been begun: a `run` whose `every` has other commands run first, or one that a job was saved in.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Underway {
    pub place: Place,
    pub rest: Rest,
    /// If it is in the middle of its steps.
    pub so_far: Option<RunSoFar>,
}

#[derive(Default)]
pub(super) struct Frame {
    pub script: Arc<Script>,
    pub next: usize,
    /// That of its script and those that it is inside.
    pub size: usize,
    /// Whether it holds the commands of an `if`, rather than a file.
    pub is_branch: bool,
    /// Where the rest of its script is still to come from.
    pub stream: Option<Stream>,
    /// What comes before the next command.
    pub underway: Option<Underway>,
}

impl Frame {
    /// Reads one more command from the stream and makes it the next, unless there is none.
    pub fn read_on(&mut self) -> Result<bool> {
        let Some(stream) = &mut self.stream else { return Ok(false) };
        let place = stream.read_into(Arc::make_mut(&mut self.script))?;
        self.next = place.unwrap_or(self.script.lines.len());
        Ok(place.is_some())
    }

    /// Makes the first command with a label the next, and says whether there is one.
    pub fn go_to(&mut self, label: &str) -> Result<bool> {
        if let Some((place, _)) = self.script.labels().find(|&(_, known)| known == label) {
            self.next = place;
            return Ok(true);
        }
        while self.read_on()? {
            if self.script.lines[self.next].label() == Some(label) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Where a session is in its scripts.
#[derive(Default)]
pub(super) struct Flow {
    /// The innermost last.
    pub frames: Vec<Frame>,
    /// That of the latest command to have been begun.
    pub place: Option<Place>,
    /// Set when `next` has run out of values.
    pub skip_jump: bool,
    pub exit_status: u8,
}

impl Flow {
    pub fn enter(&mut self, script: Script, is_branch: bool) -> Result<()> {
        ensure!(
            self.frames.len() < MAX_NESTING,
            "`include` and `if` are nested more than {MAX_NESTING} deep"
        );
        let size = script.size() + self.frames.last().map_or(0, |outer| outer.size);
        ensure!(
            self.frames.is_empty() || size <= MAX_SCRIPT,
            "the scripts that are open at once are larger than {} MiB",
            MAX_SCRIPT >> 20
        );
        self.frames.push(Frame { script: Arc::new(script), size, is_branch, ..Frame::default() });
        Ok(())
    }

    /// The command being run.
    pub fn place(&self) -> Option<&Place> {
        self.place.as_ref().filter(|_| !self.frames.is_empty())
    }

    /// Has the current command go on with its rest, once any that it branches to are over.
    pub fn postpone(&mut self, rest: Rest) {
        if let Some((frame, place)) = self.frames.last_mut().zip(self.place.clone()) {
            frame.underway = Some(Underway { place, rest, so_far: None });
        }
    }

    /// Runs some commands next, as part of the current one.
    pub fn branch(&mut self, commands: Vec<String>) -> Result<()> {
        let Some(place) = self.place() else { return Ok(()) };
        self.enter(
            Script { lines: commands.into_iter().map(|text| Line { place: place.clone(), text }).collect() },
            true,
        )
    }

    pub fn quit(&mut self, status: u8) {
        (self.frames, self.exit_status) = (Vec::new(), status);
    }
}
