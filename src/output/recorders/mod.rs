//! The fixes that only record: averages over time, profiles, correlations and printed lines. They work on the host, on
//! samples that arrive late, and so never hold up the GPU. `fix halt` is one of them too, but does.

mod correlation;
mod halt;
mod histogram;
mod ledger;
mod per_atom;
mod print;
mod profile;
mod series;
mod time_average;
mod windows;

pub(crate) use correlation::{Correlation, Pairing};
pub(crate) use halt::{Ending, Halt};
pub(crate) use histogram::{Beyond, Histogram, HistogramSettings};
pub(crate) use ledger::{Ledger, LedgerSettings};
pub(crate) use per_atom::{Keeper, Rule, is_taken_late};
pub(crate) use print::{Piece, Print};
pub(crate) use profile::{Norm, Profile, ProfileSettings, Profiled};
pub(crate) use series::Series;
pub(crate) use time_average::TimeAverage;
pub(crate) use windows::{Memory, Windows};

use std::sync::Arc;

use super::{Log, Timetable};
use crate::error::Result;
use crate::measure::{Compute, Needs, Reading, Scope};
use crate::system::Group;
use crate::text::Fields;

/// What the fixes that average over time share.
pub(crate) struct Averaging {
    pub windows: Windows,
    pub memory: Memory,
    pub ledger: Ledger,
}

impl Averaging {
    fn declare_state(&mut self, fields: &mut Fields<'_>) {
        self.windows.declare_state(fields);
        self.memory.declare_state(fields);
        self.ledger.declare_state(fields);
    }
}

pub(crate) trait Recorder: Send {
    /// Names all its fields that change after its definition, but for those that [`Self::start`] makes anew.
    fn declare_state(&mut self, fields: &mut Fields<'_>);

    /// Takes in that a new run begins at the scope's step. A run that is resumed has had this.
    fn begin(&mut self, _scope: &Scope<'_>) -> Result<()> {
        Ok(())
    }

    /// Gets ready for the steps from the scope's on, and says what its samples must hold. The scope has no atoms.
    fn start(&mut self, scope: &Scope<'_>, cell_changes: bool) -> Result<Needs>;

    /// Whether it samples a step. It may be asked about one early, and more than once.
    fn is_due(&self, step: i64) -> bool;

    /// Takes in a sample, and says whether its reading has changed.
    fn record(&mut self, scope: &Scope<'_>, log: &mut Log) -> Result<bool>;

    fn reading(&self) -> Reading {
        Reading::default()
    }

    /// Its values for each atom. A recorder that has some sees each step only when all fixes have ended it.
    fn per_atom(&self) -> Option<Arc<dyn Compute>> {
        None
    }

    /// Whether it may end a run or a minimisation at a step that it samples.
    fn can_end_runs(&self) -> bool {
        false
    }

    /// If it has done so, what is to follow.
    fn ending(&self) -> Option<Ending> {
        None
    }

    /// The steps that it samples, if a variable gives them, which must then be evaluated ahead of time.
    fn timetable(&mut self) -> Option<&mut Timetable> {
        None
    }
}

/// A recorder as a script has it.
pub(crate) struct RecorderEntry {
    pub id: String,
    pub style: String,
    pub group: Group,
    /// The place of the next fix in the script that ends steps, as of the latest run. It samples before that fix acts.
    pub precedes: Option<usize>,
    /// How many of the fixes that act on atoms the script has defined before it.
    pub fixes_before: usize,
    pub recorder: Box<dyn Recorder>,
}
