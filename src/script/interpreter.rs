//! Running a script, a command at a time, through its loops, branches and included files.

use std::sync::Arc;

use super::flow::{Flow, Rest, Underway};
use super::source::MAX_SCRIPT;
use super::{Script, Session, commands, words};
use crate::error::{Kind, Result, ensure, error};
use crate::profile;
use crate::text::Reader;

enum Next {
    Command(String),
    Rest(Box<Underway>),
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
        let stream = Some(super::source::Stream::new(reader));
        let frame = super::flow::Frame { stream, ..Default::default() };
        self.flow = Flow { frames: vec![frame], ..Flow::default() };
        self.run_frames().await
    }

    /// Until no script is open.
    pub(crate) async fn run_frames(&mut self) -> Result<u8> {
        loop {
            self.between_commands().await?;
            let Some(frame) = self.flow.frames.last_mut() else { return Ok(self.flow.exit_status) };
            if frame.underway.is_none() && frame.next == frame.script.lines.len() && frame.stream.is_some() {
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
            let (place, work) = match (frame.underway.take(), frame.script.lines.get(frame.next)) {
                (Some(underway), _) => (underway.place.clone(), Next::Rest(Box::new(underway))),
                (None, Some(line)) => {
                    frame.next += 1;
                    (line.place.clone(), Next::Command(line.text.clone()))
                }
                (None, None) => {
                    self.flow.frames.pop();
                    continue;
                }
            };
            let _charge = profile::charge_line(self.flow.place.insert(place));
            let outcome = match work {
                Next::Command(text) => self.command(&text).await,
                Next::Rest(underway) => self.go_on(*underway).await,
            };
            let outcome = match outcome {
                // A replica that has stopped has left this one waiting for it.
                Err(error)
                    if error.is_stop()
                        && error.places().next().is_none()
                        && self.replica.count() > 1
                        && !self.remote.is_abandoned() =>
                {
                    Err(self.stop("at this command", String::new()).await)
                }
                outcome => outcome,
            };
            outcome.map_err(|error| {
                self.flow.place.iter().cloned().fold(error, |error, place| error.at(place))
            })?;
        }
    }

    async fn go_on(&mut self, Underway { rest, so_far, .. }: Underway) -> Result<()> {
        match rest {
            Rest::Whole(words) => self.carry_out(&words.iter().map(String::as_str).collect::<Vec<_>>()).await,
            Rest::Run(run) => run.go_on(self, so_far).await,
            Rest::Temper(legs) => legs.go_on(self, so_far).await,
        }
    }

    async fn command(&mut self, text: &str) -> Result<()> {
        if self.remote.wants_to_stop() {
            return Err(self.stop("before this command", String::new()).await);
        }
        self.log.echo(text)?;
        let text = words::with_plain_quotes(text);
        let text = words::without_comment(&text);
        let substituted = self.substitute(text).await?;
        if substituted != text {
            self.log.echo(&substituted)?;
        }
        self.carry_out(&words::split(&substituted)?).await
    }

    pub(super) async fn carry_out(&mut self, words: &[&str]) -> Result<()> {
        match words[..] {
            [command @ ("fix" | "dump"), id, ..] => profile::define(command, id),
            [command @ ("thermo_style" | "restart"), ..] => profile::define(command, ""),
            _ => {}
        }
        let Some(action) = commands::parse(words, Some(self.model.labels()))? else { return Ok(()) };
        let definition = self.before_command(words).await?;
        action.0(self).await?;
        self.after_command(words, definition);
        Ok(())
    }

    /// The error for a stop that was asked for. After a signal it saves the simulation, and says how to go on.
    pub(super) async fn stop(&mut self, when: &str, resume: String) -> crate::error::Error {
        if self.remote.take_stop() {
            return error!("stopped {when}").of_kind(Kind::Stop);
        }
        if self.remote.is_abandoned() {
            return error!("stopped {when}, since another replica has failed").of_kind(Kind::Stop);
        }
        // A job that can be resumed has been saved before its sessions are told to stop.
        if self.resumable.is_some() {
            return error!("stopped by a signal, {when}").of_kind(Kind::Stop);
        }
        let Some(driver) = &mut self.model.driver else {
            return error!("stopped by a signal, {when}");
        };
        let (step, path) =
            (driver.step(), format!("stopped.{}.restart{}", driver.step(), self.replica.suffix()));
        if let Err(error) = driver
            .checkpoint(self.names.saved_pair_style.clone())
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
