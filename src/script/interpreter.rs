//! Running a script, a command at a time, through its loops, branches and included files.

use std::sync::Arc;

use super::source::{Line, MAX_SCRIPT, Stream};
use super::{Script, Session, commands, words};
use crate::error::{Kind, Place, Result, ensure, error};
use crate::text::Reader;

/// The deepest nesting of included files and of `if`.
const MAX_NESTING: usize = 64;

struct Frame {
    script: Arc<Script>,
    next: usize,
    /// That of its script and those that it is inside.
    size: usize,
    /// Whether it holds the commands of an `if`, rather than a file.
    is_branch: bool,
    /// Where the rest of its script is still to come from.
    stream: Option<Stream>,
}

impl Frame {
    /// Reads one more command from the stream and makes it the next, unless there is none.
    fn read_on(&mut self) -> Result<bool> {
        let Some(stream) = &mut self.stream else { return Ok(false) };
        let place = stream.read_into(Arc::make_mut(&mut self.script))?;
        self.next = place.unwrap_or(self.script.lines.len());
        Ok(place.is_some())
    }

    /// Makes the first command with a label the next, and says whether there is one.
    fn go_to(&mut self, label: &str) -> Result<bool> {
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
    frames: Vec<Frame>,
    /// Set when `next` has run out of values.
    pub skip_jump: bool,
    pub exit_status: u8,
}

impl Flow {
    fn enter(&mut self, script: Script, is_branch: bool) -> Result<()> {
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
    fn place(&self) -> Option<&Place> {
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

impl Session {
    /// Runs a script to its end, and returns the exit status that it asks for.
    pub async fn run(&mut self, script: Script) -> Result<u8> {
        self.flow = Flow::default();
        self.flow.enter(script, false)?;
        self.run_frames().await
    }

    /// Does the same, with each command run as soon as it has been read.
    #[cfg(feature = "cli")]
    pub async fn run_stream(&mut self, reader: Reader) -> Result<u8> {
        let stream = Some(Stream::new(reader));
        let frame = Frame { script: Arc::default(), next: 0, size: 0, is_branch: false, stream };
        self.flow = Flow { frames: vec![frame], ..Flow::default() };
        self.run_frames().await
    }

    async fn run_frames(&mut self) -> Result<u8> {
        while let Some(frame) = self.flow.frames.last_mut() {
            if frame.next == frame.script.lines.len() && frame.stream.is_some() {
                // The writer may be waiting for what the log has.
                self.log.flush()?;
                if let Err(error) = frame.read_on() {
                    let is_stop = self.remote.wants_to_stop();
                    return Err(if is_stop {
                        self.stop("between commands", String::new()).await
                    } else {
                        error
                    });
                }
            }
            let Some(line) = frame.script.lines.get(frame.next).cloned() else {
                self.flow.frames.pop();
                continue;
            };
            frame.next += 1;
            self.command(&line.text).await.map_err(|error| error.at(line.place))?;
        }
        Ok(self.flow.exit_status)
    }

    async fn command(&mut self, text: &str) -> Result<()> {
        if self.remote.wants_to_stop() {
            return Err(self.stop("before this command", String::new()).await);
        }
        self.log.echo(text)?;
        let text = words::without_comment(text);
        let substituted = self.substitute(text).await?;
        if substituted != text {
            self.log.echo(&substituted)?;
        }
        match commands::parse(&words::split(&substituted)?)? {
            Some(action) => action.0(self).await,
            None => Ok(()),
        }
    }

    /// The error for a stop that was asked for. After a signal it saves the simulation, and says how to go on.
    pub(super) async fn stop(&mut self, when: &str, resume: String) -> crate::error::Error {
        if self.remote.take_stop() {
            return error!("stopped {when}").of_kind(Kind::Stop);
        }
        let Some(driver) = &mut self.model.driver else {
            return error!("stopped by a signal, {when}");
        };
        let (step, path) = (driver.step(), format!("stopped.{}.restart", driver.step()));
        if let Err(error) = driver
            .checkpoint(self.names.saved())
            .await
            .and_then(|checkpoint| checkpoint.save(&*self.files, &path))
        {
            return error.prefixed("stopped by a signal, but ");
        }
        error!("stopped by a signal, {when}; step {step} is saved in {path}").help(format!(
            "to go on, start a script with `read_restart {path}`, give the potential, the fixes (with the same ids) \
             and the output again, and go on from this command{resume}"
        ))
    }

    fn read_script(&self, path: &str) -> Result<Script> {
        Script::read(Reader::open(&*self.files, path)?)
    }

    pub(super) fn include(&mut self, path: &str) -> Result<()> {
        self.flow.enter(self.read_script(path)?, false)
    }

    /// Leaves the current file for the top of another, or of itself if that is `SELF`, or for a label in it.
    pub(super) fn jump(&mut self, path: &str, label: Option<&str>) -> Result<()> {
        if std::mem::take(&mut self.flow.skip_jump) {
            return Ok(());
        }
        // A script that was given as text has a name but no file.
        let is_self = path == "SELF"
            || (self.flow.place().is_some_and(|place| place.file == path) && !self.files.is_file(path));
        let other = (!is_self).then(|| self.read_script(path)).transpose()?;
        let Some(frame) = self.flow.frames.iter_mut().rfind(|frame| !frame.is_branch) else { return Ok(()) };
        if let Some(other) = other {
            frame.size = frame.size.saturating_sub(frame.script.size()) + other.size();
            (frame.script, frame.stream) = (Arc::new(other), None);
        }
        let Some(label) = label else {
            frame.next = 0;
            ensure!(
                frame.stream.as_ref().is_none_or(|stream| !stream.has_forgotten),
                "the script's start is gone, after over {} MiB of commands without a label: jump to a label instead",
                MAX_SCRIPT >> 21
            );
            return Ok(());
        };
        if frame.go_to(label)? {
            return Ok(());
        }
        Err(error!("there is no label `{label}` in {path}")
            .suggest(label, frame.script.labels().map(|(_, known)| known)))
    }
}
