//! How many ticks go into one submission. It changes no result.

use std::time::Duration;

use web_time::Instant;

use crate::gpu::Gpu;
use crate::state::State;

/// A submission that takes longer holds up drawing, Ctrl-C and the desktop.
const LONGEST: Duration = Duration::from_millis(20);

const MOST_TICKS: usize = 64;

/// The fewest and the most atom-steps in a submission. The most is a few milliseconds of a fast GPU, so that little is
/// wasted after a halt. The fewest keeps a slow host, or a browser's latency, from being taken for a slow GPU.
const ATOM_STEPS: [usize; 2] = [400_000, 36_000_000];
const ATOM_STEPS_IN_SOFTWARE: [usize; 2] = [10_000, 50_000];

pub(super) struct Pace {
    ticks: usize,
    bounds: [usize; 2],
    /// Whether other replicas share its dispatches.
    is_shared: bool,
    latest_report: Instant,
}

impl Pace {
    pub fn new(state: &State) -> Self {
        let atom_steps = if state.gpu.is_software() { ATOM_STEPS_IN_SOFTWARE } else { ATOM_STEPS };
        let bounds = atom_steps.map(|atom_steps| {
            (atom_steps / (state.gpu.sharers() * state.atoms()).max(1)).clamp(1, MOST_TICKS)
        });
        Self { ticks: bounds[0], bounds, is_shared: state.gpu.sharers() > 1, latest_report: Instant::now() }
    }

    pub fn ticks(&self) -> usize {
        self.ticks
    }

    /// Whether a batch is to end after so many ticks, the last of which may have moved the atoms on to so many steps into the run. Replicas end theirs
    /// at round steps, so that one which has stalled falls in with the others' rebuilds and samples again.
    pub fn ends_batch(&self, ticks: usize, moved_to: Option<u64>) -> bool {
        match self.is_shared {
            true => moved_to.is_some_and(|steps| steps.is_multiple_of(1 << self.ticks.ilog2())),
            false => ticks >= self.ticks,
        }
    }

    /// Told that a submission has reported.
    pub fn reported(&mut self, gpu: &Gpu) {
        let taken = std::mem::replace(&mut self.latest_report, Instant::now()).elapsed();
        let taken = gpu.latest_wait().unwrap_or(taken);
        let wanted = match taken {
            _ if taken < LONGEST / 4 => 2 * self.ticks,
            _ if taken < LONGEST => self.ticks + self.ticks.div_ceil(8),
            _ => self.ticks * 3 / 4,
        };
        self.ticks = wanted.clamp(self.bounds[0], self.bounds[1]);
    }
}
