//! A session's part in `--resume`. `docs/resuming.md` has the whole method, and `cli/resume/` the part of the job.
//!
//! Fixes, computes and regions are code as much as data, so they are not stored. A *journal* has the commands that have defined them, and
//! a resumed session carries those out again, on a system without atoms. It then takes the atoms from a checkpoint, and all else that has changed
//! since from the fields that each part declares (`text/fields.rs`).

mod journal;
mod pruning;
mod restoring;
mod saving;
mod transcript;

use std::sync::Arc;

pub(super) use self::journal::Deed;
use self::journal::Journal;
pub(super) use self::saving::RunParts;
pub(crate) use self::saving::Snapshot;
pub(crate) use self::transcript::Texts;
use super::Session;

/// Only the command line resumes. Testing this first spares the browser's build the code.
const CAN_RESUME: bool = cfg!(feature = "cli");

/// For how long a snapshot stands for its session.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tenure {
    /// For the state that is wanted now.
    Once,
    /// For any state that is wanted during a command, which a resumed job then starts again.
    Command,
}

/// A session's place in a job that can be resumed.
pub(crate) trait Seat: Send + Sync {
    /// Whether the job is waiting for a snapshot of this session.
    fn is_wanted(&self) -> bool;

    /// The session's files must be as they were when it was taken.
    fn hand_in(&self, snapshot: Snapshot, tenure: Tenure);

    /// Takes back a snapshot of [`Tenure::Command`].
    fn withdraw(&self);

    /// Whether the session must wait for the others' snapshots before its next command, which might write to a file of theirs.
    fn is_held(&self) -> bool;

    /// Told that all replicas are in a command that starts again, before it writes to their common log.
    fn pin_common_output(&self);

    /// The job's one copy of a file's contents, given their hash.
    fn share(&self, hash: u64, text: Vec<u8>) -> Arc<[u8]>;
}

pub(super) struct Resumable {
    pub seat: Arc<dyn Seat>,
    journal: Journal,
    /// What `timer` variables had counted when the job was last saved by an earlier launch.
    pub earlier_seconds: f64,
}

impl Session {
    /// Has a new session keep a journal, and hand in snapshots.
    pub fn take_seat(&mut self, seat: Arc<dyn Seat>) {
        self.resumable = Some(Resumable { seat, journal: Journal::default(), earlier_seconds: 0.0 });
    }
}

/// `tests/command/resuming/kills.rs` runs these.
#[cfg(test)]
#[test]
fn the_jobs_that_are_killed_have_every_style() {
    let jobs = ["fixes", "computes", "flow", "replicas"];
    let scripts = jobs.map(|job| std::fs::read_to_string(format!("tests/data/resume/{job}.in")).unwrap());
    let commands =
        scripts.iter().flat_map(|script| script.lines()).map(|line| Vec::from_iter(line.split(' ')));
    let used: Vec<_> = commands.filter_map(|words| Some([*words.first()?, *words.get(3)?])).collect();
    let missing: Vec<_> = super::commands::all_styles().filter(|style| !used.contains(style)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
