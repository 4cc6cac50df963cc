//! A job of several replicas: `-partition`, with each replica's files, and how the job ends.

use std::io;
use std::sync::Arc;

use super::launch::Launch;
use crate::dynamics::Remote;
use crate::error::{Result, error};
use crate::gpu::{Gpu, side_by_side};
use crate::output::{Log, Observer, Progress};
use crate::potential::Recent;
use crate::script::{Script, Session};
use crate::universe::Universe;

/// Each takes about 0.7 MB of the GPU's memory besides its atoms.
const MOST_REPLICAS: usize = 4096;

/// The replicas that a word of `-partition` stands for: `NxM` is N of them, and `M` is one. LAMMPS would give each M ranks.
pub(super) fn replicas_in(word: &str) -> std::result::Result<usize, String> {
    let (replicas, ranks) = word.split_once('x').unwrap_or(("1", word));
    let count = |text: &str| text.parse::<u32>().ok().filter(|&count| count > 0);
    let replicas = count(ranks).and(count(replicas)).ok_or("write NxM for N replicas, as in 8x1")?;
    Ok(replicas as usize)
}

pub(super) fn check_count(replicas: usize) -> Result<()> {
    match replicas {
        ..=MOST_REPLICAS => Ok(()),
        _ => Err(error!("`-partition` asks for {replicas} replicas, and the most is {MOST_REPLICAS}")
            .help("a `uloop` variable shares any number of jobs among fewer replicas")),
    }
}

/// A replica's screen. The first one's runs also show their progress on the terminal.
struct ReplicaScreen {
    file: Box<dyn Observer>,
    terminal: Option<Arc<Universe>>,
}

impl Observer for ReplicaScreen {
    fn line(&mut self, text: &str) -> io::Result<()> {
        self.file.line(text)
    }

    fn setting_up(&mut self) {
        self.terminal.iter().for_each(|universe| _ = universe.with_log(|log| log.observer.setting_up()));
    }

    fn progress(&mut self, progress: Option<Progress>) {
        self.terminal
            .iter()
            .for_each(|universe| _ = universe.with_log(|log| log.observer.progress(progress)));
    }
}

/// What all replicas are started with.
struct Replicas<'a> {
    launch: Launch<'a>,
    script: &'a Script,
    universe: Arc<Universe>,
    recent: Recent,
}

impl Replicas<'_> {
    fn session(&self, number: usize, gpu: Gpu) -> Result<Session> {
        let (launch @ Launch { flags, .. }, replica) = (self.launch, self.universe.replica(number));
        let path = |base: &str| if base == "none" { base.to_owned() } else { format!("{base}.{number}") };
        let of_log = path(flags.plog.as_ref().unwrap_or(&flags.log));
        let of_screen = path(flags.pscreen.as_deref().or(flags.screen.as_deref()).unwrap_or("screen"));
        let file = launch.screen(Some(number), Some(&of_screen))?;
        let screen = ReplicaScreen { file, terminal: (number == 0).then(|| self.universe.clone()) };
        let mut log = launch.log(Some(number), Box::new(screen), &of_log)?;
        if !launch.is_resumed() {
            log.line(&format!("{}\nProcessor partition = {number}", super::version(&gpu)))?;
        }
        let mut session = Session::new(gpu, launch.files(Some(number)), log);
        session.join(replica, self.recent.clone());
        Ok(session)
    }

    async fn run_replica(&self, number: usize, gpu: Gpu, started: web_time::Instant) -> Result<u8> {
        if let Some(status) = self.launch.job.and_then(|job| job.earlier_status(number)) {
            return Ok(status);
        }
        let mut session = self.session(number, gpu)?;
        let outcome = self.launch.run(number, &mut session, self.script).await;
        let status = outcome.inspect_err(|error| super::log_error(&mut session.log, error, true))?;
        super::log_wall_time(&mut session.log, started).map(|()| status)
    }
}

/// Runs a script in so many replicas, and gives the log back with the job's exit status.
pub(super) fn run(launch: Launch<'_>, script: &Script, gpu: &Gpu, log: Log) -> (Log, Result<u8>) {
    let (count, remote) = (launch.flags.replicas(), launch.steering());
    let universe = Universe::new((0..count).map(|_| remote.sharing_its_signal()).collect(), Some(log));
    let replicas = Replicas { launch, script, universe, recent: Recent::default() };
    let (outcome, quiet) = (run_all(&replicas, gpu), Log::new(Box::new(()), None));
    // No state may be taken once the common log has gone.
    launch.job.inspect(|job| job.stop_saving());
    (replicas.universe.with_log(|log| std::mem::replace(log, quiet)).expect("it was given one"), outcome)
}

fn run_all(replicas: &Replicas<'_>, gpu: &Gpu) -> Result<u8> {
    let Replicas { launch, universe, .. } = replicas;
    let (count, remote, started) = (launch.flags.replicas(), launch.steering(), web_time::Instant::now());
    if !launch.is_resumed() {
        universe.replica(0).announce(|| format!("Running on {count} partitions of processors"))?;
    }
    launch.job.map_or(Ok(()), |job| job.start(universe))?;
    // Each replica keeps files open. If the limit stays too low, opening one says so.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let outcomes = side_by_side(gpu, count, async |number, gpu| {
        let outcome = replicas.run_replica(number, gpu, started).await;
        if let Ok(status) = outcome {
            launch.job.inspect(|job| job.replica_has_finished(number, status));
        } else {
            // Others that have the same fault meet it in this turn, so that the first of them is named.
            universe.replica(number).give_way().await;
            remote.abandon();
        }
        universe.replica(number).end();
        outcome
    });
    conclude(outcomes?, remote)
}

/// The first replica's error that is not just the result of another's, or else the highest exit status.
fn conclude(outcomes: Vec<Result<u8>>, remote: &Remote) -> Result<u8> {
    let errors =
        outcomes.iter().enumerate().filter_map(|(number, outcome)| Some((number, outcome.as_ref().err()?)));
    let mut errors: Vec<_> = errors.collect();
    if errors.iter().any(|(_, error)| !error.is_stop()) {
        errors.retain(|(_, error)| !error.is_stop());
    }
    // After a signal, a replica that could not be saved matters most.
    let Some((number, error)) =
        errors.iter().min_by_key(|(_, error)| remote.signal_number().is_some() && error.advice().is_some())
    else {
        return Ok(outcomes.into_iter().flatten().max().unwrap_or(0));
    };
    let verb = if remote.signal_number().is_some() { "stopped" } else { "failed" };
    let others = match errors.len() - 1 {
        0 => String::new(),
        1 => format!(" (1 other has {verb} too)"),
        more => format!(" ({more} others have {verb} too)"),
    };
    Err((*error).clone().prefixed(&format!("in replica {number}{others}: ")))
}
