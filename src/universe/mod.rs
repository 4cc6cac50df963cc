//! The replicas of one job, which LAMMPS calls its partitions, or the worlds of a universe. Each runs the whole script in a session of its
//! own. This is all that they know of each other: `temper` and `neb` have them meet, and `next` deals jobs out to them.
//!
//! A replica that waits is asked again at each turn of its pool (`gpu/pool/turns.rs`). One that frees others wakes itself, which gives them a turn at once.

mod dealing;
mod meeting;
#[cfg(feature = "cli")]
mod saving;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use self::dealing::Dealer;
use self::meeting::Meeting;
#[cfg(feature = "cli")]
pub(crate) use self::saving::Dealings;
use crate::dynamics::Remote;
use crate::error::Result;
use crate::output::Log;

pub(crate) struct Universe {
    /// Each replica's, which counts its steps.
    remotes: Vec<Remote>,
    state: Mutex<State>,
}

struct State {
    /// The terminal and `log.lammps`, if the replicas have files of their own.
    log: Option<Log>,
    has_ended: Vec<bool>,
    /// The first replica to have ended.
    first_to_end: Option<usize>,
    meeting: Meeting,
    dealer: Dealer,
}

/// One replica's place in its universe.
#[derive(Clone)]
pub(crate) struct Replica {
    universe: Arc<Universe>,
    /// From 0.
    pub number: usize,
}

impl Universe {
    #[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]
    pub fn new(remotes: Vec<Remote>, log: Option<Log>) -> Arc<Self> {
        let count = remotes.len();
        let state = State {
            log,
            has_ended: vec![false; count],
            first_to_end: None,
            meeting: Meeting::new(count),
            dealer: Dealer::new(count),
        };
        Arc::new(Self { remotes, state: Mutex::new(state) })
    }

    pub fn replica(self: &Arc<Self>, number: usize) -> Replica {
        Replica { universe: self.clone(), number }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does something with the log that is common to all, if there is one.
    pub fn with_log<T>(&self, action: impl FnOnce(&mut Log) -> T) -> Option<T> {
        self.state().log.as_mut().map(action)
    }
}

impl Replica {
    /// That of a simulation without partitions.
    pub fn alone() -> Self {
        Universe::new(vec![Remote::default()], None).replica(0)
    }

    pub fn count(&self) -> usize {
        self.universe.remotes.len()
    }

    pub fn remote(&self) -> Remote {
        self.universe.remotes[self.number].clone()
    }

    /// What follows the names of the files that each replica has without the script's asking.
    pub fn suffix(&self) -> String {
        self.universe.with_log(|_| format!(".{}", self.number)).unwrap_or_default()
    }

    /// Has the first replica write a line to the log that is common to all, if there is one.
    pub fn announce(&self, text: impl FnOnce() -> String) -> Result<()> {
        let Some(text) = (self.number == 0).then(text) else { return Ok(()) };
        self.universe.with_log(|log| log.line(&text).and_then(|()| log.flush())).unwrap_or(Ok(()))
    }

    /// Lets the others have a turn, for a script that loops without ever waiting for the GPU.
    pub async fn give_way(&self) {
        let mut has_waited = self.count() == 1;
        std::future::poll_fn(|_| {
            if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }

    /// Tells the others that its script is over, so that none waits for it.
    #[cfg(feature = "cli")]
    pub fn end(&self) {
        let mut state = self.universe.state();
        state.has_ended[self.number] = true;
        state.first_to_end.get_or_insert(self.number);
    }
}
