//! Gathering one state from all replicas.
//!
//! In a *round*, each replica hands in a snapshot as soon as it can, and then goes on with its run, but not to its next command. One
//! that has finished, or is in a command that starts again, has handed in beforehand. The round is over once the snapshots fit together.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use super::state::{Part, Progress};
use super::tracker::{Mark, Tracker};
use crate::dynamics::Remote;
use crate::error::{Error, Result, error};
use crate::script::resume::{Seat, Snapshot, Tenure};
use crate::universe::{Dealings, Universe};

/// A state that is yet to be written, or why there is none.
pub(super) type Gathered = Result<Progress<Arc<Snapshot>>>;

struct Offer {
    part: Part<(Arc<Snapshot>, Tenure)>,
    /// A file that cannot be marked spoils the state, but not the job.
    mark: Result<Mark>,
    dealings: Dealings,
}

impl Offer {
    fn has_tenure(&self, tenure: Tenure) -> bool {
        matches!(self.part, Part::Underway((_, own)) if own == tenure)
    }
}

#[derive(Default)]
struct Board {
    offers: Vec<Option<Offer>>,
    /// What the replicas had in common when they began the command that they are all in, with its mark.
    pinned: Option<Result<(Vec<u8>, Mark)>>,
    /// Whether any offer is new since the last state.
    has_news: bool,
    gathered: Option<Gathered>,
    has_ended: bool,
    texts: HashMap<u64, Weak<[u8]>>,
}

pub(super) struct Rounds {
    board: Mutex<Board>,
    is_open: AtomicBool,
    /// Wakes the thread that writes states.
    bell: Condvar,
    tracker: Arc<Tracker>,
    universe: Arc<Universe>,
    /// Where signals arrive, and what stops the replicas once they have been saved.
    signals: Remote,
    steering: Remote,
}

fn cannot_mark(why: std::io::Error) -> Error {
    error!("cannot measure an output: {why}")
}

impl Rounds {
    pub fn new(
        replicas: usize,
        tracker: Arc<Tracker>,
        universe: Arc<Universe>,
        [signals, steering]: [Remote; 2],
    ) -> Self {
        let board = Mutex::new(Board { offers: (0..replicas).map(|_| None).collect(), ..Board::default() });
        Self {
            board,
            is_open: AtomicBool::new(false),
            bell: Condvar::new(),
            tracker,
            universe,
            signals,
            steering,
        }
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Relaxed)
    }

    /// Waits for the next state, and opens a round for it once that `is_due` or a signal has come. There is none after [`Self::end`].
    pub fn next(&self, is_due: impl Fn() -> bool) -> Option<Gathered> {
        let mut board = self.board();
        while board.gathered.is_none() && !board.has_ended {
            if !self.is_open() && !self.steering.wants_to_stop() && (self.signals.wants_to_stop() || is_due())
            {
                self.is_open.store(true, Ordering::Relaxed);
            }
            self.try_to_close(&mut board);
            if board.gathered.is_none() {
                // A signal's handler cannot ring the bell.
                board = self
                    .bell
                    .wait_timeout(board, Duration::from_millis(10))
                    .unwrap_or_else(PoisonError::into_inner)
                    .0;
            }
        }
        board.gathered.take()
    }

    pub fn end(&self) {
        self.board().has_ended = true;
        self.bell.notify_all();
    }

    /// The dealer and the common log, if they fit some dealings. The job itself is the last writer.
    fn common(&self, dealings: &[Dealings]) -> Option<Result<(Vec<u8>, Mark)>> {
        self.universe.save(dealings, |fields| {
            Ok((fields, self.tracker.books().mark(dealings.len(), false).map_err(cannot_mark)?))
        })
    }

    /// Closes an open round that has all its snapshots, or that a failure has made pointless.
    fn try_to_close(&self, board: &mut Board) {
        if !self.is_open() {
            return;
        }
        let mut gathered = None;
        if !self.steering.wants_to_stop() {
            let Some(offers) = board.offers.iter().map(Option::as_ref).collect::<Option<Vec<_>>>() else {
                return;
            };
            let dealings: Vec<_> = offers.iter().map(|offer| offer.dealings).collect();
            let common = match &board.pinned {
                Some(pinned) => {
                    dealings.iter().all(|own| own.meetings == dealings[0].meetings).then(|| pinned.clone())
                }
                None => self.common(&dealings),
            };
            let Some(common) = common else { return };
            gathered = board.has_news.then(|| self.gather(&offers, common));
        }
        // The lines that were held back are written now or never, so a failure must end the job.
        if let Err(why) = self.tracker.books().release_all() {
            gathered = Some(Err(error!("cannot add to a file that replicas share: {why}")));
            self.steering.abandon();
        }
        board.offers.iter_mut().for_each(|offer| _ = offer.take_if(|offer| offer.has_tenure(Tenure::Once)));
        (board.gathered, board.has_news) = (gathered.or(board.gathered.take()), false);
        self.is_open.store(false, Ordering::Relaxed);
        self.signals.signal_number().inspect(|&number| self.steering.pass_on_signal(number));
        self.bell.notify_all();
    }

    fn gather(&self, offers: &[&Offer], common: Result<(Vec<u8>, Mark)>) -> Gathered {
        let (common, of_job) = common?;
        let marks = offers.iter().map(|offer| offer.mark.as_ref().map_err(Error::clone));
        let marks: Vec<_> = marks.chain([Ok(&of_job)]).collect::<Result<_>>()?;
        let part = |offer: &&Offer| match &offer.part {
            Part::Underway((snapshot, _)) => Part::Underway(snapshot.clone()),
            Part::Finished(status) => Part::Finished(*status),
        };
        Ok(Progress {
            footprint: self.tracker.books().footprint(&marks),
            common,
            replicas: offers.iter().map(part).collect(),
        })
    }

    fn offer(&self, replica: usize, part: Part<(Arc<Snapshot>, Tenure)>) {
        let (board, is_for_round) = (&mut *self.board(), matches!(part, Part::Underway((_, Tenure::Once))));
        if is_for_round && !self.is_open() {
            return;
        }
        let mark = self.tracker.books().mark(replica, is_for_round).map_err(cannot_mark);
        board.offers[replica] = Some(Offer { part, mark, dealings: self.universe.dealings(replica) });
        board.has_news = true;
        self.try_to_close(board);
    }

    /// The replica must have closed its files.
    pub fn finish(&self, replica: usize, status: u8) {
        self.offer(replica, Part::Finished(status));
    }
}

/// A replica's place at the rounds.
pub(super) struct Chair {
    pub rounds: Arc<Rounds>,
    pub replica: usize,
}

impl Seat for Chair {
    fn is_wanted(&self) -> bool {
        let Self { rounds, replica } = self;
        // A meeting since its snapshot has left that behind those of the others.
        let is_stale = |offer: &Offer| offer.dealings != rounds.universe.dealings(*replica);
        rounds.is_open() && rounds.board().offers[*replica].as_ref().is_none_or(is_stale)
    }

    fn hand_in(&self, snapshot: Snapshot, tenure: Tenure) {
        self.rounds.offer(self.replica, Part::Underway((Arc::new(snapshot), tenure)));
    }

    fn withdraw(&self) {
        let board = &mut *self.rounds.board();
        if board.offers[self.replica].take_if(|offer| offer.has_tenure(Tenure::Command)).is_some()
            && self.replica == 0
        {
            board.pinned = None;
        }
    }

    fn is_held(&self) -> bool {
        let Self { rounds, replica } = self;
        rounds.is_open() && rounds.board().offers[*replica].is_some()
    }

    fn pin_common_output(&self) {
        if self.replica == 0 {
            let board = &mut *self.rounds.board();
            let dealings =
                board.offers.iter().map(|offer| Some(offer.as_ref()?.dealings)).collect::<Option<Vec<_>>>();
            board.pinned = dealings.and_then(|dealings| self.rounds.common(&dealings));
        }
    }

    fn share(&self, hash: u64, text: Vec<u8>) -> Arc<[u8]> {
        let texts = &mut self.rounds.board().texts;
        texts.retain(|_, known| known.strong_count() > 0);
        let shared = texts.get(&hash).and_then(Weak::upgrade).unwrap_or_else(|| text.into());
        texts.insert(hash, Arc::downgrade(&shared));
        shared
    }
}
