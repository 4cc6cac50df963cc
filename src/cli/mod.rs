//! The `moissan` command: flags, the terminal and signals.

mod chart;
mod devices;
mod flags;
mod input;
mod launch;
mod launcher;
mod mpi;
mod partition;
mod picture;
mod plot;
mod profile;
mod ranks;
mod resume;
mod screen;
mod signals;

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::Write;

use web_time::Instant;

use self::flags::{Command, Flags};
use self::input::Input;
use self::launch::Launch;
use self::launcher::Role;
use self::ranks::Ranks;
use self::resume::Claim;
use crate::dynamics::Remote;
use crate::error::{Error, Result, error};
use crate::gpu::{DeviceChoice, Gpu};
use crate::ops::prove;
use crate::output::{Echo, Log};
use crate::script::{Reading, Script, Session, check};
use crate::text::{Disk, Reader};
use crate::universe::Universe;

/// Runs the `moissan` command with these arguments, the first being the program's name, and returns its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let flags = match Flags::read(arguments) {
        Ok(flags) => flags,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    let (remote, mut ranks) = (Remote::default(), None);
    let outcome = signals::survive_size_limit().map_err(cannot_catch).and_then(|()| match &flags.command {
        Some(Command::Devices) => pollster::block_on(devices::list()),
        Some(Command::Check { script }) => check_script(script, &flags),
        Some(Command::Plot { file, columns, across, mean, output }) => {
            let (across, output) = (across.as_deref(), output.as_deref());
            plot::plot(&plot::Request { file, words: columns, across, mean: *mean, output }).map(|()| 0)
        }
        None => pollster::block_on(run(&flags, &remote, &mut ranks)),
    });
    let status = outcome.unwrap_or_else(|error| {
        let _ = writeln!(anstream::stderr(), "{}", error.render(true));
        // Shells report an end by a signal as 128 more than its number.
        remote.signal_number().map_or(1, |signal| 128 + signal)
    });
    ranks.into_iter().for_each(|ranks| ranks.end(status));
    status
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

async fn run(flags: &Flags, signals: &Remote, ranks: &mut Option<Ranks>) -> Result<u8> {
    let (started, role) = (Instant::now(), launcher::role()?);
    if flags.profile {
        crate::profile::start("starting up");
    }
    let of_ranks = match role {
        Role::Idle => return Ok(0),
        Role::Rank(launched) => match Ranks::join(launched, flags, signals, ranks).await? {
            None => return Ok(0),
            gpu => gpu,
        },
        Role::Alone | Role::First(_) | Role::Task(_) => None,
    };
    partition::check_count(flags.replicas())?;
    let input = match input::open(flags.input.as_deref(), signals)? {
        Input::Piped(reader) if flags.replicas() > 0 || flags.resume.is_some() => {
            Input::Whole(Script::read(reader)?)
        }
        input => input,
    };
    let claim = match (&flags.resume, &input) {
        (Some(state), Input::Whole(script)) => match Claim::new(state, flags, script)? {
            None => return Ok(0),
            claim => claim,
        },
        _ => None,
    };
    let gpu = match of_ranks {
        Some(gpu) => gpu,
        None => Gpu::new(&flags.device.as_deref().map_or(DeviceChoice::Best, DeviceChoice::from)).await?,
    };
    prove(&gpu).await?;
    if flags.profile {
        gpu.start_profiling()?;
    }
    let job = claim.map(|claim| claim.begin(flags, version(&gpu), signals)).transpose()?;
    let outcome = run_script(
        Launch { flags, signals, job: job.as_ref(), ranks: ranks.as_ref() },
        input,
        &gpu,
        role,
        started,
    )
    .await;
    match job {
        Some(job) => job.conclude(outcome),
        None => outcome,
    }
}

/// The first lines of a job's log.
fn introduce(
    log: &mut Log,
    Launch { flags, ranks, .. }: Launch<'_>,
    input: &Input,
    gpu: &Gpu,
    role: Role,
) -> Result<()> {
    log.line(&version(gpu))?;
    if let Role::First(notice) | Role::Task(notice) = role {
        log.line(&notice)?;
    }
    ranks.map_or(Ok(()), |ranks| ranks.introduce(log, flags.replicas()))?;
    if gpu.is_software() && flags.device.is_none() {
        log.warn(&devices::fallback_warning())?;
    }
    if let Input::Whole(script) = input {
        for problem in check(script, &Disk, Reading::Scripts, flags.variables()) {
            log.warn(&format!("the script will stop if it reaches {}", problem.summary()))?;
        }
    }
    Ok(())
}

async fn run_script(launch: Launch<'_>, input: Input, gpu: &Gpu, role: Role, started: Instant) -> Result<u8> {
    let (flags, owner) = (launch.flags, (launch.flags.replicas() == 0).then_some(0));
    let mut log = launch.log(owner, launch.screen(owner, flags.screen.as_deref())?, &flags.log)?;
    if !launch.is_resumed() {
        introduce(&mut log, launch, &input, gpu, role)?;
    }
    signals::catch_stops(launch.signals.signal()).map_err(cannot_catch)?;
    let (mut log, outcome) = match input {
        Input::Whole(script) if flags.replicas() > 0 => partition::run(launch, &script, gpu, log),
        input => {
            let universe = Universe::new(vec![launch.steering().clone()], None);
            launch.job.map_or(Ok(()), |job| job.start(&universe))?;
            let mut session = Session::new(gpu.clone(), launch.files(owner), log);
            session.join(universe.replica(0), Default::default());
            let outcome = match input {
                Input::Whole(script) => launch.run(0, &mut session, &script).await,
                Input::Piped(reader) => {
                    launch.set_variables(&mut session)?;
                    session.run_stream(reader).await
                }
            };
            (session.log, outcome)
        }
    };
    let status = outcome.inspect_err(|error| log_error(&mut log, error, flags.screen.is_some()))?;
    if flags.profile {
        profile::print(gpu, &mut log).await?;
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
