//! Dealing out the values of `universe` and `uloop` variables.
//!
//! The next value goes to the replica that is free first. That is judged by the work that each has done, and not by the wall clock, so every
//! launch deals alike. A replica's work is its steps and iterations, and one for each value that it has had. Ties go to the lower number.

use std::collections::{BTreeMap, HashMap};
use std::future::poll_fn;
use std::task::Poll;

use super::{Replica, State, Universe};
use crate::error::Result;
use crate::expr::SharedLoop;

/// A replica's work, and its number.
type Rank = (u64, usize);

pub(super) struct Dealer {
    /// The first value that nobody has had, by the loop. Replicas start on those before it.
    next: HashMap<SharedLoop, u64>,
    pub values_had: Vec<u64>,
    waiting: BTreeMap<Rank, SharedLoop>,
    /// What has been dealt to each replica, until it looks.
    dealt: Vec<Option<Result<u64>>>,
    /// The replica that was last found to be behind those that wait.
    behind: usize,
}

impl Dealer {
    pub fn new(replicas: usize) -> Self {
        Self {
            next: HashMap::new(),
            values_had: vec![0; replicas],
            waiting: BTreeMap::new(),
            dealt: vec![None; replicas],
            behind: 0,
        }
    }

    /// Those who wait ask again when the job is resumed.
    #[cfg(feature = "cli")]
    pub fn declare_state(&mut self, fields: &mut crate::text::Fields<'_>) {
        fields.keep("next values", &mut self.next);
        fields.keep("values had", &mut self.values_had);
    }
}

impl Universe {
    fn rank(&self, dealer: &Dealer, replica: usize) -> Rank {
        (self.remotes[replica].steps_done().saturating_add(dealer.values_had[replica]), replica)
    }

    /// Serves the replicas that wait, for as long as no other could yet come before them.
    fn deal(&self, State { dealer, has_ended, meeting, log, .. }: &mut State) {
        let count = self.remotes.len();
        while let Some((&first @ (_, replica), shared)) = dealer.waiting.first_key_value() {
            let value = dealer.next.get(shared).copied().unwrap_or(count as u64);
            let is_left = value < shared.values;
            let is_behind = |&other: &usize| {
                !has_ended[other] && !meeting.is_waiting(other) && self.rank(dealer, other) < first
            };
            if let Some(other) =
                (dealer.behind..count).chain(0..dealer.behind).find(is_behind).filter(|_| is_left)
            {
                dealer.behind = other;
                return;
            }
            dealer.values_had[replica] += 1;
            dealer
                .next
                .extend(dealer.waiting.pop_first().map(|(_, shared)| (shared, value.saturating_add(1))));
            let told = log.as_mut().filter(|_| is_left).map(|log| log.line(&increment(value, replica)));
            dealer.dealt[replica] = Some(told.unwrap_or(Ok(())).map(|()| value));
        }
    }
}

fn increment(value: u64, replica: usize) -> String {
    format!("Increment via next: value {} on partition {replica}", value + 1)
}

impl Replica {
    /// The place of its next value in a loop. It is past the end once all have been dealt.
    pub async fn next_value(&self, shared: SharedLoop) -> Result<u64> {
        {
            let dealer = &mut self.universe.state().dealer;
            dealer.waiting.insert(self.universe.rank(dealer, self.number), shared);
        }
        poll_fn(|context| {
            let state = &mut *self.universe.state();
            let waiting = state.dealer.waiting.len();
            self.universe.deal(state);
            if state.dealer.waiting.len() < waiting {
                context.waker().wake_by_ref();
            }
            state.dealer.dealt[self.number].take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}
