//! The `moissan` command: flags, the terminal and signals.

mod chart;
mod devices;
mod flags;
mod input;
mod launcher;
mod partition;
mod picture;
mod plot;
mod profile;
mod screen;
mod signals;

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::Write;
use std::sync::Arc;

use web_time::Instant;

use self::flags::{Command, Flags};
use self::input::Input;
use self::launcher::Role;
use crate::dynamics::Remote;
use crate::error::{Error, Result, error};
use crate::gpu::{DeviceChoice, Gpu};
use crate::ops::prove;
use crate::output::{Echo, Log};
use crate::script::{Reading, Script, Session, check};
use crate::text::{Disk, Output, Reader};

/// Runs the `moissan` command with these arguments, the first being the program's name, and returns its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let flags = match Flags::read(arguments) {
        Ok(flags) => flags,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    let remote = Remote::default();
    let outcome = signals::survive_size_limit().map_err(cannot_catch).and_then(|()| match &flags.command {
        Some(Command::Devices) => pollster::block_on(devices::list()),
        Some(Command::Check { script }) => check_script(script, &flags),
        Some(Command::Plot { file, columns, across, mean, output }) => {
            let (across, output) = (across.as_deref(), output.as_deref());
            plot::plot(&plot::Request { file, words: columns, across, mean: *mean, output }).map(|()| 0)
        }
        None => pollster::block_on(run(&flags, &remote)),
    });
    outcome.unwrap_or_else(|error| {
        let _ = writeln!(anstream::stderr(), "{}", error.render(true));
        // Shells report an end by a signal as 128 more than its number.
        remote.signal_number().map_or(1, |signal| 128 + signal)
    })
}

fn check_script(path: &str, flags: &Flags) -> Result<u8> {
    let problems =
        check(&Script::read(Reader::open(&Disk, path)?)?, &Disk, Reading::Structures, flags.variables());
    let mut report: String = problems.iter().map(|problem| problem.render(true) + "\n\n").collect();
    let lines: HashSet<_> = problems.iter().map(|problem| problem.places().last()).collect();
    report += &match lines.len() {
        0 => format!("{path}: every command is supported"),
        1 => format!("{path}: 1 line would be refused"),
        count => format!("{path}: {count} lines would be refused"),
    };
    writeln!(anstream::stdout(), "{report}").map_err(|why| error!("cannot write to the screen: {why}"))?;
    Ok(u8::from(!problems.is_empty()))
}

fn cannot_catch(why: std::io::Error) -> Error {
    error!("cannot catch signals: {why}")
}

async fn run(flags: &Flags, remote: &Remote) -> Result<u8> {
    let (started, files, role) = (Instant::now(), Arc::new(Disk), launcher::role()?);
    if matches!(role, Role::Idle) {
        return Ok(0);
    }
    if flags.profile {
        crate::profile::start("starting up");
    }
    partition::check_count(flags.replicas())?;
    let input = match input::open(flags.input.as_deref(), remote)? {
        Input::Piped(reader) if flags.replicas() > 0 => Input::Whole(Script::read(reader)?),
        input => input,
    };
    let gpu = Gpu::new(&flags.device.as_deref().map_or(DeviceChoice::Best, DeviceChoice::from)).await?;
    prove(&gpu).await?;
    if flags.profile {
        gpu.start_profiling()?;
    }
    let file = (flags.log != "none").then(|| Output::create(&*files, &flags.log, false)).transpose()?;
    let mut log = Log::new(screen::open(&*files, flags.screen.as_deref(), remote)?, file);
    log.echo = flags.echo;
    log.line(&version(&gpu))?;
    match role {
        Role::First(warning) => log.warn(&warning)?,
        Role::Task(notice) => log.line(&notice)?,
        Role::Alone | Role::Idle => {}
    }
    if gpu.is_software() && flags.device.is_none() {
        log.warn(&devices::fallback_warning())?;
    }
    if let Input::Whole(script) = &input {
        for problem in check(script, &*files, Reading::Scripts, flags.variables()) {
            log.warn(&format!("the script will stop if it reaches {}", problem.summary()))?;
        }
    }

    signals::catch_stops(remote.signal()).map_err(cannot_catch)?;
    let (mut log, outcome) = match input {
        Input::Whole(script) if flags.replicas() > 0 => partition::run(flags, &script, &gpu, remote, log),
        input => {
            let mut session = Session::new(gpu.clone(), files, log);
            session.remote = remote.clone();
            flags.variables().try_for_each(|(name, values)| session.set_variable(name, values))?;
            let outcome = match input {
                Input::Whole(script) => session.run(script).await,
                Input::Piped(reader) => session.run_stream(reader).await,
            };
            (session.log, outcome)
        }
    };
    let status = outcome.inspect_err(|error| log_error(&mut log, error, flags.screen.is_some()))?;
    if flags.profile {
        profile::print(&gpu, &mut log).await?;
    }
    if flags.replicas() == 0 {
        log_wall_time(&mut log, started)?;
    }
    log.flush().map(|()| status)
}

fn version(gpu: &Gpu) -> String {
    format!("Moissan {} on {}", env!("CARGO_PKG_VERSION"), gpu.name())
}

/// The error matters more than a failure to log it.
fn log_error(log: &mut Log, error: &Error, screen_is_a_file: bool) {
    let _ = log.write(&error.render(false), Echo { screen: screen_is_a_file, log: true });
}

fn log_wall_time(log: &mut Log, started: Instant) -> Result<()> {
    let seconds = started.elapsed().as_secs();
    log.line(&format!("Total wall time: {}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60))?;
    log.flush()
}
