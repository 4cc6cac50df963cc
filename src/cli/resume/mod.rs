//! `--resume`: a job that saves its state as it goes, and that the same command takes up again. `docs/resuming.md` has the whole method, and
//! `script/resume/` what is saved of each replica.

mod extent;
mod files;
mod footprint;
mod lock;
mod rounds;
mod state;
mod tracker;
mod undo;
mod writing;

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use self::files::TrackedFiles;
use self::footprint::Footprint;
use self::lock::Lock;
use self::rounds::{Chair, Rounds};
use self::state::{Heading, Identity, Part, Progress, Saved};
use self::tracker::{Tracker, resolved};
use self::undo::{Header, UndoLog, beside, remove};
use self::writing::{StateWriter, Writing};
use super::flags::Flags;
use crate::dynamics::Remote;
use crate::error::{Error, Result, ensure, error};
use crate::script::resume::Texts;
use crate::script::{Script, Session};
use crate::text::Fields;
use crate::text::sections::Unread;
use crate::universe::Universe;

/// A state that has been locked and found to suit the command. No file has been changed yet.
pub(super) struct Claim {
    /// As the user gave it.
    name: String,
    path: PathBuf,
    /// The working folder.
    base: PathBuf,
    lock: Lock,
    identity: Identity,
    saved: Option<Saved>,
    undo: Option<UndoLog>,
}

/// Says something of this launch, which the job's own files must not have.
fn tell(flags: &Flags, text: &str) {
    let _ = match flags.screen {
        None => writeln!(std::io::stdout(), "{text}"),
        Some(_) => writeln!(std::io::stderr(), "{text}"),
    };
}

impl Claim {
    /// There is none for a job that has finished, which it says.
    pub fn new(name: &str, flags: &Flags, script: &Script) -> Result<Option<Self>> {
        let base =
            std::fs::canonicalize(".").map_err(|why| error!("cannot find the working folder: {why}"))?;
        let path = resolved(&base.join(name));
        ensure!(
            std::fs::metadata(&path).map_or(true, |found| found.is_file()),
            "`--resume` needs a plain file, and {name} is none"
        );
        let lock = Lock::take(&path, name)?;
        // A folder that has the state in it may be moved.
        let within = path.parent().and_then(|folder| folder.strip_prefix(&base).ok());
        let folder = within.map_or(base.display().to_string(), |within| {
            format!("{} folders above the state", within.components().count())
        });
        let identity = Identity::new(flags, script, folder);
        let saved = state::read(&path).map_err(|error| error.prefixed(&format!("{name} ")))?;
        let undo =
            UndoLog::read(&beside(&path, ".undo")).map_err(|why| error!("cannot read {name}.undo: {why}"))?;
        let undo = undo.filter(|undo| match (undo.header, &saved) {
            (Header::SinceStart { job, .. } | Header::SinceState { job, .. }, Some(saved)) => {
                job == saved.heading.job
            }
            (Header::SinceStart { identity: checksum, .. }, None) => checksum == identity.checksum(),
            (Header::SinceState { .. }, None) => false,
        });
        let refuse = |error: Error| {
            let help = format!(
                "nothing has been touched: put that back as it was, or delete {name} to start the job again"
            );
            error.prefixed(&format!("the job in {name} cannot go on: ")).help(help)
        };
        let mut claim = Self { name: name.to_owned(), path, base, lock, identity, saved, undo };
        let Some(Saved { heading, progress }) = &claim.saved else {
            // What a job that was never saved has written is taken back, unless it has been tampered with.
            claim.undo.take_if(|undo| Footprint::default().check(&claim.base, Some(undo)).is_err());
            return Ok(Some(claim));
        };
        claim
            .identity
            .check(&heading.identity, flags.input.as_deref().unwrap_or("on standard input"))
            .map_err(refuse)?;
        let Some((progress, _)) = progress else {
            tell(flags, &format!("The job in {name} has finished. To run it again, delete that file."));
            claim.lock.tidies_up = true;
            return claim.remove_beside(&[".undo"]).map(|()| None);
        };
        ensure!(progress.replicas.len() == flags.replicas().max(1), "{name} {}", state::damaged().message());
        progress.footprint.check(&claim.base, claim.undo.as_ref()).map_err(refuse)?;
        Ok(Some(claim))
    }

    fn remove_beside(&self, suffixes: &[&str]) -> Result<()> {
        suffixes.iter().try_for_each(|suffix| {
            remove(&beside(&self.path, suffix))
                .map_err(|why| error!("cannot remove {}{suffix}: {why}", self.name))
        })
    }

    /// Brings the job's files back to its state. `platform` names the version and the device, and `signals` is where those arrive.
    pub fn begin(mut self, flags: &Flags, platform: String, signals: &Remote) -> Result<Job> {
        let (earlier, progress) = self.saved.take().map(|saved| (saved.heading, saved.progress)).unzip();
        let fresh = || Progress { footprint: Footprint::default(), common: Vec::new(), replicas: Vec::new() };
        let (Progress { footprint, common, replicas }, texts) =
            progress.flatten().unwrap_or_else(|| (fresh(), Texts::new()));
        self.lock.tidies_up = true;
        footprint.roll_back(&self.base, self.undo.as_ref())?.iter().for_each(|warning| tell(flags, warning));
        self.remove_beside(&[".moissan-new"])?;
        let Self { name, path, base, lock, identity, .. } = self;
        if let Some(why) = &lock.weakness {
            tell(
                flags,
                &format!("WARNING: {name} cannot be locked, so nothing keeps a second job from it: {why}"),
            );
        }
        if let Some(Heading { platform: then, .. }) = &earlier {
            tell(flags, &format!("Resuming the job in {name}"));
            if *then != platform {
                tell(
                    flags,
                    &format!(
                        "WARNING: the job was saved by {then}. This is {platform}, so the bits may differ from an unbroken job's"
                    ),
                );
            }
        }
        let job = earlier.as_ref().map_or_else(|| RandomState::new().hash_one(0), |heading| heading.job);
        let header = match earlier {
            Some(_) => footprint.header(job),
            None => Header::SinceStart { job, identity: identity.checksum() },
        };
        let next_change = footprint.marks.iter().copied().max().unwrap_or(0);
        let undo = UndoLog::start(&beside(&path, ".undo"), header, next_change, &[])
            .map_err(|why| error!("cannot write {name}.undo: {why}"))?;
        let (count, steering) = (flags.replicas().max(1), Remote::default());
        let tracker = Arc::new(Tracker::new(base, count + 1, &footprint, undo, steering.clone()));
        let (heading, every) =
            (Heading { job, identity, platform }, Duration::from_secs_f64(flags.resume_every));
        Ok(Job {
            writer: Arc::new(StateWriter { name, path, heading, tracker, every }),
            is_resumed: earlier.is_some(),
            count,
            common,
            replicas: replicas.into_iter().map(|part| Mutex::new(Some(part))).collect(),
            texts,
            remotes: [signals.clone(), steering],
            started: OnceLock::new(),
            _lock: lock,
        })
    }
}

/// One launch of a job.
pub(super) struct Job {
    writer: Arc<StateWriter>,
    pub is_resumed: bool,
    /// The number of replicas, which is 1 without `-partition`.
    count: usize,
    /// What the state has, each replica's part until that takes it.
    common: Vec<u8>,
    replicas: Vec<Mutex<Option<Part<Vec<u8>>>>>,
    texts: Texts,
    /// Where signals arrive, and [`Self::steering`].
    remotes: [Remote; 2],
    started: OnceLock<(Arc<Rounds>, Writing)>,
    _lock: Lock,
}

impl Job {
    /// What the replicas heed. A signal reaches it only once they have been saved.
    pub fn steering(&self) -> &Remote {
        &self.remotes[1]
    }

    /// A replica's, or those that all have in common.
    pub fn files(&self, replica: Option<usize>) -> Arc<TrackedFiles> {
        let (StateWriter { tracker, heading, path, .. }, writer) =
            (&*self.writer, replica.unwrap_or(self.count));
        Arc::new(TrackedFiles {
            tracker: tracker.clone(),
            writer,
            temporary: format!(".moissan-{:x}-{writer}", heading.job),
            state: tracker.key(path),
        })
    }

    fn blame(&self, error: Error) -> Error {
        error.prefixed(&format!("{} ", self.writer.name))
    }

    /// Gives the replicas' universe what it had, and starts to save the job.
    pub fn start(&self, universe: &Arc<Universe>) -> Result<()> {
        let (sections, files) =
            (Unread::split(&self.common).ok_or_else(|| self.blame(state::damaged()))?, self.files(None));
        let mut fields = Fields::restoring(sections, &*files);
        universe.restore(&mut fields);
        fields.finish().map_err(|error| self.blame(error))?;
        let rounds = Arc::new(Rounds::new(
            self.count,
            self.writer.tracker.clone(),
            universe.clone(),
            self.remotes.clone(),
        ));
        let writing = Writing::start(self.writer.clone(), rounds.clone())?;
        self.started.get_or_init(|| (rounds, writing));
        Ok(())
    }

    fn rounds(&self) -> &Arc<Rounds> {
        &self.started.get().expect("the job has been started").0
    }

    /// The exit status of a replica that had finished in an earlier launch.
    pub fn earlier_status(&self, replica: usize) -> Option<u8> {
        match *self.replicas.get(replica)?.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(Part::Finished(status)) => Some(status),
            _ => None,
        }
    }

    /// Runs a replica's script in its new session, from where the state has it.
    pub async fn run(&self, replica: usize, session: &mut Session, script: &Script) -> Result<u8> {
        let seat = Arc::new(Chair { rounds: self.rounds().clone(), replica });
        let saved = self
            .replicas
            .get(replica)
            .and_then(|part| part.lock().unwrap_or_else(PoisonError::into_inner).take());
        let Some(Part::Underway(sections)) = saved else {
            session.take_seat(seat);
            return session.run(script.clone()).await;
        };
        session.restore(seat, &sections, &self.texts).await.map_err(|error| self.blame(error))?;
        drop(sections);
        session.run_frames().await
    }

    /// Told of a replica that has finished, and closed its files, while others may go on.
    pub fn replica_has_finished(&self, replica: usize, status: u8) {
        self.rounds().finish(replica, status);
    }

    /// Takes no more states. [`Self::conclude`] does so too.
    pub fn stop_saving(&self) {
        self.started.get().inspect(|(rounds, _)| rounds.end());
    }

    /// Ends the launch, given how its script has ended. All files must have been closed.
    pub fn conclude(mut self, outcome: Result<u8>) -> Result<u8> {
        let Some((_, writing)) = self.started.take() else { return outcome };
        let last = writing.finish();
        match outcome {
            Ok(status) => self.writer.write_finished().map(|()| status),
            Err(error) if error.is_stop() => {
                Err(self.writer.stop(last, self.steering().signal_number().is_some()))
            }
            Err(error) => Err(error),
        }
    }
}
