//! Writing states on a thread of their own, while the GPU goes on.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::footprint::Footprint;
use super::rounds::{Gathered, Rounds};
use super::state::{self, Heading, Part};
use super::tracker::Tracker;
use super::undo::replace;
use crate::error::{Error, Result, error};

/// An undo log that has grown by so many bytes brings the next state forward, which empties it.
const MOST_TO_UNDO: u64 = 1 << 30;

pub(super) struct StateWriter {
    /// The state's, as the user gave it.
    pub name: String,
    pub path: PathBuf,
    pub heading: Heading,
    pub tracker: Arc<Tracker>,
    /// From the end of one writing to the next snapshot.
    pub every: Duration,
}

/// A state that has been written.
pub(super) struct Written {
    footprint: Footprint,
    /// That of its only replica.
    step: Option<i64>,
}

impl StateWriter {
    /// The old state stays unless the new one, and all that it counts on, is on the disk.
    fn commit(&self, bytes: &[u8], footprint: &Footprint) -> Result<()> {
        let written =
            self.tracker.sync(footprint).and_then(|()| replace(&self.path, &|file| file.write_all(bytes)));
        written.map_err(|why| error!("cannot write {}: {why}", self.name))
    }

    fn write(&self, gathered: Gathered) -> Result<Written> {
        let progress = gathered?;
        self.commit(&state::encode(&self.heading, Some(&progress))?, &progress.footprint)?;
        // A log that cannot be trimmed is only longer than it need be.
        let _ =
            self.tracker.books().undo.trim(progress.footprint.header(self.heading.job), |change| {
                progress.footprint.precedes(change)
            });
        let step =
            if let [Part::Underway(snapshot)] = &progress.replicas[..] { snapshot.step() } else { None };
        Ok(Written { footprint: progress.footprint, step })
    }

    pub fn write_finished(&self) -> Result<()> {
        let written = self.commit(&state::encode(&self.heading, None)?, &Footprint::default());
        written.map_err(|error| error.prefixed("the job has finished, but "))?;
        self.tracker.books().undo.remove().map_err(|why| error!("cannot remove {}.undo: {why}", self.name))
    }

    /// The error for a job that has been stopped, given how its last state has fared. The files are cut back to that state.
    pub fn stop(&self, last: Option<Result<Written>>, is_by_signal: bool) -> Error {
        let (name, undo) = (&self.name, &mut self.tracker.books().undo);
        let cut_back = |Written { footprint, step }| {
            footprint.check(&self.tracker.base, Some(undo))?;
            for warning in footprint.roll_back(&self.tracker.base, Some(undo))? {
                let _ = writeln!(std::io::stderr(), "{warning}");
            }
            // A log that cannot be emptied is undone once more.
            let _ = undo.trim(footprint.header(self.heading.job), |_| false);
            Ok(step)
        };
        let cause = if is_by_signal { "stopped by a signal" } else { "stopped" };
        match last.unwrap_or_else(|| Err(error!("no state has been written"))).and_then(cut_back) {
            Ok(step) => {
                let saved = step.map_or("the job".into(), |step| format!("the job, at step {step},"));
                error!("{cause}; {saved} is saved in {name}").help("the same command goes on from there")
            }
            Err(error) => error
                .prefixed(&format!("{cause}, but "))
                .help("the same command goes on from the last state that was written"),
        }
    }
}

/// The thread.
pub(super) struct Writing {
    rounds: Arc<Rounds>,
    thread: JoinHandle<Option<Result<Written>>>,
}

impl Writing {
    pub fn start(writer: Arc<StateWriter>, rounds: Arc<Rounds>) -> Result<Self> {
        let source = rounds.clone();
        let work = move || {
            let (mut last, mut since) = (None, Instant::now());
            let is_long = |last: &Option<Result<_>>| {
                !matches!(last, Some(Err(_))) && writer.tracker.books().undo.growth > MOST_TO_UNDO
            };
            while let Some(gathered) = source.next(|| since.elapsed() >= writer.every || is_long(&last)) {
                let written = writer.write(gathered);
                if let (Err(error), None | Some(Ok(_))) = (&written, &last) {
                    let _ = writeln!(
                        std::io::stderr(),
                        "WARNING: {}. The job goes on, and any earlier state stays",
                        error.message()
                    );
                }
                (last, since) = (Some(written), Instant::now());
            }
            last
        };
        let thread = std::thread::Builder::new().spawn(work);
        Ok(Self {
            rounds,
            thread: thread.map_err(|why| error!("cannot start a thread to write with: {why}"))?,
        })
    }

    /// Waits for any state that is on its way, and says how the last has fared.
    pub fn finish(self) -> Option<Result<Written>> {
        self.rounds.end();
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
