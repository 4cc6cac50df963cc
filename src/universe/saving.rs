//! What a job's state has of its replicas together.

use super::{State, Universe};
use crate::error::Result;
use crate::text::Fields;

/// How far a replica has come in its dealings with the others.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Dealings {
    pub meetings: u64,
    pub values: u64,
}

impl Universe {
    /// For a replica that is waiting neither at a meeting nor for a value.
    pub fn dealings(&self, replica: usize) -> Dealings {
        let state = self.state();
        Dealings { meetings: state.meeting.held, values: state.dealer.values_had[replica] }
    }

    /// Saves the dealer and the common log, and does something before either can change. It gives nothing unless the replicas, with
    /// these dealings, are on the same side of every meeting and have taken every value that they were dealt.
    pub fn save<T>(
        &self,
        dealings: &[Dealings],
        meanwhile: impl FnOnce(Vec<u8>) -> Result<T>,
    ) -> Option<Result<T>> {
        let state = &mut *self.state();
        let agrees = |(own, &values): (&Dealings, &u64)| *own == Dealings { values, ..dealings[0] };
        let all_agree = dealings.iter().zip(&state.dealer.values_had).all(agrees);
        all_agree.then(|| Fields::save(Vec::new(), |fields| state.declare_state(fields)).and_then(meanwhile))
    }

    pub fn restore(&self, fields: &mut Fields<'_>) {
        self.state().declare_state(fields);
    }
}

impl State {
    fn declare_state(&mut self, fields: &mut Fields<'_>) {
        self.dealer.declare_state(fields);
        self.log.iter_mut().for_each(|log| log.declare_state(fields));
    }
}
