//! What it takes, besides the system, to go on with a run bit for bit. Checkpoints store these types as they
//! are, so they must not change: see `io/checkpoint/sections.rs`.

use serde::{Deserialize, Serialize};

use super::{Encoding, tally_value};
use crate::gpu::Layout;

/// What a fix remembers from step to step. All is empty until it has run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FixState {
    /// The words of its structs of memory on the GPU, one after the other.
    pub memory: Vec<u32>,
    /// Its exact sums over atoms at the latest sampled step.
    pub reports: Vec<i128>,
    /// Its exact sums over atoms and over all steps.
    pub totals: Vec<i128>,
    /// What only the host needs.
    pub notes: Vec<f64>,
}

impl FixState {
    /// Its first struct of memory.
    pub fn memory<T: Layout>(&self) -> Option<T> {
        self.memory_at(0)
    }

    /// One that starts at a word.
    pub fn memory_at<T: Layout>(&self, word: usize) -> Option<T> {
        self.memory.get(word..word + T::WORDS).map(T::read)
    }

    /// Several reports in turn, such as a vector's components.
    pub fn reports_from<const N: usize>(&self, first: usize) -> [f64; N] {
        std::array::from_fn(|index| self.report(first + index))
    }

    pub fn note(&self, index: usize) -> f64 {
        self.notes.get(index).copied().unwrap_or(0.0)
    }

    pub fn report(&self, index: usize) -> f64 {
        self.reports.get(index).copied().map_or(0.0, tally_value)
    }

    pub fn total(&self, index: usize) -> f64 {
        self.totals.get(index).copied().map_or(0.0, tally_value)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedFix {
    pub id: String,
    pub style: String,
    pub state: FixState,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Continuation {
    /// The steps ever taken, which random numbers are counted by. `reset_timestep` leaves it alone.
    pub steps_taken: u64,
    pub encoding: Option<Encoding>,
    /// Hashes of the potential, and of all else but the atoms that the last forces depend on. While they stay,
    /// a run starts from those forces.
    pub signature: Option<[u32; 2]>,
    /// What barostats remember of the last forces.
    pub latest: Vec<u32>,
    pub fixes: Vec<SavedFix>,
}
