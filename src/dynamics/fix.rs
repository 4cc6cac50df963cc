//! What a fix is: settings that join the step with WGSL hooks. What changes as it runs is in its [`FixState`].

use std::any::Any;

use glam::DVec3;

use super::joining::Joining;
use crate::error::Result;
use crate::measure::{FixReport, Scope};
use crate::state::{FixState, SavedFix};
use crate::system::{Cell, Group, System, Thermometer};

pub(crate) trait Fix: Any + Send + Sync {
    /// Adds its hooks, parameters and memory to the step.
    fn join(&self, step: &mut Joining<'_, '_>) -> Result<()>;

    /// What it shows, given the cell at the step that the state is from. Its `potential` counts only after
    /// `fix_modify energy yes`.
    fn report(&self, _state: &FixState, _system: &System, _cell: &Cell) -> FixReport {
        FixReport::default()
    }

    /// The groups that it acts on or looks at, as bits.
    fn groups(&self) -> u32;

    /// The atoms that it moves through time.
    fn integrates(&self) -> Option<Group> {
        None
    }

    /// Which of the cell's six parameters it changes during a run.
    fn changes_cell(&self) -> [bool; 6] {
        [false; 6]
    }

    /// Whether it changes velocities at the end of a step.
    fn rescales(&self) -> bool {
        false
    }

    /// Whether it changes the atoms or the cell at the end of a step.
    fn ends_steps(&self) -> bool {
        self.rescales()
    }

    /// The thermometer that `fix_modify temp` replaces.
    fn thermometer(&mut self) -> Option<&mut Thermometer> {
        None
    }

    /// Told that the last forces are about to be replaced, rather than used for the next step.
    fn forget_forces(&self, _state: &mut FixState) {}

    /// If it has a tally that starts from 0 with each run, the [`FixState::notes`] that make it start now.
    fn tally_start(&self, _state: &FixState) -> Option<Vec<f64>> {
        None
    }

    /// Told of a [`Cell::flip`] that has given this cell.
    fn flipped(&self, _state: &mut FixState, _flips: [f64; 3], _cell: &Cell) {}

    /// Acts on the forces of the scope's atoms in `f64`, for the minimiser, if it has a part there.
    fn adjust_forces(&self, _scope: &Scope<'_>, _forces: &mut [DVec3]) -> Result<Option<FixReport>> {
        Ok(None)
    }
}

/// A fix as a simulation holds it.
pub(crate) struct FixEntry {
    pub id: String,
    pub style: String,
    pub fix: Box<dyn Fix>,
    pub state: FixState,
    /// `fix_modify energy`.
    pub counts_energy: bool,
    /// The compute that `fix_modify temp` names.
    pub temperature: Option<String>,
}

impl FixEntry {
    pub fn new(id: &str, style: &str, fix: Box<dyn Fix>) -> Self {
        Self {
            id: id.to_owned(),
            style: style.to_owned(),
            fix,
            state: FixState::default(),
            counts_energy: false,
            temperature: None,
        }
    }

    pub fn report(&self, system: &System, cell: &Cell) -> FixReport {
        self.labelled(self.fix.report(&self.state, system, cell))
    }

    /// Completes a report that the fix has made.
    pub fn labelled(&self, report: FixReport) -> FixReport {
        FixReport {
            id: self.id.clone(),
            potential: if self.counts_energy { report.potential } else { 0.0 },
            ..report
        }
    }

    pub fn downcast<T: Fix>(&self) -> Option<&T> {
        (&*self.fix as &dyn Any).downcast_ref()
    }
}

impl From<&FixEntry> for SavedFix {
    fn from(entry: &FixEntry) -> Self {
        Self { id: entry.id.clone(), style: entry.style.clone(), state: entry.state.clone() }
    }
}
