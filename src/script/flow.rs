//! Where a session is in its scripts: those that are open, and the next command of each.

use std::sync::Arc;

use super::source::{Line, MAX_SCRIPT, Script, Stream};
use crate::error::{Place, Result, ensure};

/// The deepest nesting of included files and of `if`.
const MAX_NESTING: usize = 64;

pub(super) struct Frame {
    pub script: Arc<Script>,
    pub next: usize,
    /// That of its script and those that it is inside.
    pub size: usize,
    /// Whether it holds the commands of an `if`, rather than a file.
    pub is_branch: bool,
    /// Where the rest of its script is still to come from.
    pub stream: Option<Stream>,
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
        self.frames.push(Frame { script: Arc::new(script), next: 0, size, is_branch, stream: None });
        Ok(())
    }

    /// The command being run.
    pub fn place(&self) -> Option<&Place> {
        self.frames
            .last()
            .and_then(|frame| frame.script.lines.get(frame.next.checked_sub(1)?))
            .map(|line| &line.place)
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
