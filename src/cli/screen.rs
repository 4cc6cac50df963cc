//! The screen: standard output with a progress bar on terminals, or what `-screen` names.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use web_time::Instant;

use crate::dynamics::Remote;
use crate::error::{Result, error};
use crate::output::{Observer, Progress};
use crate::text::Sink;

/// A run that is over sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(300);

struct Screen {
    out: Box<dyn Write + Send>,
    /// The file that stands for it.
    path: Option<String>,
    /// Whether standard error is a terminal, to show a bar on.
    is_terminal: bool,
    writes_to_terminal: bool,
    /// When the present run began.
    started: Option<Instant>,
    /// Until then, a spinner.
    bar: Option<ProgressBar>,
    remote: Remote,
}

pub(super) fn open(
    path: Option<&str>,
    open_file: impl FnOnce(&str) -> io::Result<Box<dyn Sink>>,
    remote: &Remote,
) -> Result<Box<dyn Observer>> {
    let out: Box<dyn Write + Send> = match path {
        None => Box::new(io::stdout()),
        Some("none") => Box::new(io::sink()),
        Some(path) => open_file(path).map_err(|why| error!("cannot write {path}: {why}"))?,
    };
    let is_terminal = path.is_none() && io::stderr().is_terminal();
    let writes_to_terminal = path.is_none() && io::stdout().is_terminal();
    Ok(Box::new(Screen {
        out,
        path: path.map(str::to_owned),
        is_terminal,
        writes_to_terminal,
        started: None,
        bar: None,
        remote: remote.clone(),
    }))
}

impl Observer for Screen {
    fn line(&mut self, line: &str) -> io::Result<()> {
        let mut write = || writeln!(self.out, "{line}");
        let outcome = match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        };
        // A terminal that has hung up fails writes, a moment before its SIGHUP comes. The checkpoint matters more.
        if outcome.is_err() && (self.writes_to_terminal || self.remote.wants_to_stop()) {
            return Ok(());
        }
        outcome.map_err(|why| match &self.path {
            Some(path) => io::Error::new(why.kind(), format!("{path}: {why}")),
            None => why,
        })
    }

    fn setting_up(&mut self) {
        self.bar = self.is_terminal.then(new_spinner);
    }

    fn progress(&mut self, progress: Option<Progress>) {
        self.bar.take_if(|_| self.started.is_none()).inspect(|spinner| spinner.finish_and_clear());
        let Some(progress) = progress.filter(|_| self.is_terminal) else {
            self.started = None;
            self.bar.take().inspect(|bar| bar.finish_and_clear());
            return;
        };
        let started = *self.started.get_or_insert_with(Instant::now);
        if started.elapsed() > PATIENCE {
            self.bar.get_or_insert_with(|| new_bar(progress, started)).set_position(progress.steps_done);
        }
    }
}

/// It ticks on a thread of its own, since a driver that compiles a kernel does not return in between.
fn new_spinner() -> ProgressBar {
    let notice = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        if let seconds @ 1.. = state.elapsed().as_secs() {
            let _ = write!(out, "Setting up and compiling kernels, {seconds} s");
        }
    };
    let style = ProgressStyle::with_template("{notice}").unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner().with_style(style.with_key("notice", notice));
    spinner.enable_steady_tick(PATIENCE);
    spinner
}

fn new_bar(progress: Progress, started: Instant) -> ProgressBar {
    let pace = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        let rate = state.pos().max(1) as f64 / started.elapsed().as_secs_f64();
        let left = Duration::try_from_secs_f64((progress.steps - state.pos()) as f64 / rate)
            .unwrap_or(Duration::MAX);
        let _ = match progress.nanoseconds_per_step {
            Some(nanoseconds) => write!(out, "{:.2} ns/day", rate * nanoseconds * 86_400.0),
            None => write!(out, "{rate:.0} steps/s"),
        };
        let _ = write!(out, ", {} left", indicatif::FormattedDuration(left));
    };
    let style = ProgressStyle::with_template("{wide_bar:.cyan/dim} {human_pos}/{human_len} steps, {pace}");
    let style =
        style.unwrap_or_else(|_| ProgressStyle::default_bar()).with_key("pace", pace).progress_chars("━╸─");
    ProgressBar::new(progress.steps).with_style(style)
}
