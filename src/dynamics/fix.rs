//! What a fix is: settings that join the step with WGSL hooks. What changes as it runs is in its [`FixState`].

use glam::DVec3;

use super::fixes::BoxRelax;
use super::plan::Plan;
use super::step_builder::StepBuilder;
use crate::error::Result;
use crate::measure::{FixReport, Scope};
use crate::state::{FixState, SavedFix};
use crate::system::{Cell, ColumnId, Content, Group, Owner, System, Thermometer};

/// Only [`Self::join`] decides what happens in a run. Leaving out another method can cost a warning or an output, or have
/// the fix refused, but gives no wrong number.
pub(crate) trait Fix: Send + Sync {
    /// Adds its hooks, parameters and memory to the step.
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()>;

    /// The per-atom column that it keeps, which is filled when the fix is defined.
    fn column(&self) -> Option<Content> {
        None
    }

    /// Its outputs, `f_ID`, given its state and the cell at some step. Its `potential` counts only after
    /// `fix_modify energy yes`.
    fn report(&self, _state: &FixState, _system: &System, _cell: &Cell) -> FixReport {
        FixReport::default()
    }

    /// Whether it moves its group's atoms through time, for the warnings about atoms that no fix or two fixes move.
    fn integrates(&self) -> bool {
        false
    }

    /// Which of the cell's six parameters it changes during a run. A fix whose hooks change the cell must name them.
    fn changes_cell(&self) -> [bool; 6] {
        [false; 6]
    }

    /// The mistake in its settings that most often blows a simulation up.
    fn usual_mistake(&self) -> Option<&'static str> {
        None
    }

    /// The thermometer that `fix_modify temp` replaces.
    fn thermometer(&mut self) -> Option<&mut Thermometer> {
        None
    }

    /// Called when a run computes its first forces anew, rather than going on from the last run's.
    fn forget_forces(&self, _state: &mut FixState) {}

    /// For a fix whose output counts from the start of each run: the [`FixState::notes`] that make it count from now.
    fn tally_start(&self, _state: &FixState) -> Option<Vec<f64>> {
        None
    }

    /// Called after a [`Cell::flip`], with the new cell.
    fn flipped(&self, _state: &mut FixState, _flips: [f64; 3], _cell: &Cell) {}

    /// What becomes of its force in a minimisation.
    fn in_statics(&self) -> Statics<'_> {
        Statics::Absent
    }

    /// How it has the minimiser change the cell.
    fn relaxes_cell(&self) -> Option<&BoxRelax> {
        None
    }
}

pub(crate) enum Statics<'f> {
    /// The minimiser refuses the fix if it has a hook in [`Phase::PostForce`](super::Phase).
    Absent,
    /// Its forces are friction and noise, which a minimisation goes without.
    Bath,
    Applied(&'f dyn StaticForce),
    /// It is the minimiser.
    Steers,
}

pub(crate) trait StaticForce {
    /// Does to the forces, in `f64`, what the fix's hooks do in a run. The report has the energy that goes with that.
    fn adjust_forces(&self, atoms: StaticForces<'_>) -> Result<FixReport>;
}

/// What [`StaticForce::adjust_forces`] works on. The slices are in the order of the scope's atoms.
pub(crate) struct StaticForces<'a> {
    pub scope: Scope<'a>,
    /// The fix's column, if it has one.
    pub column: &'a [DVec3],
    pub forces: &'a mut [DVec3],
}

/// A fix as a simulation holds it.
pub(crate) struct FixEntry {
    pub id: String,
    pub style: String,
    pub group: Group,
    pub fix: Box<dyn Fix>,
    pub state: FixState,
    pub column: Option<ColumnId>,
    /// `fix_modify energy`.
    pub counts_energy: bool,
    /// The compute that `fix_modify temp` names, and that compute's group.
    pub temperature: Option<(String, Group)>,
}

impl FixEntry {
    pub fn new(id: &str, style: &str, group: Group, fix: Box<dyn Fix>) -> Self {
        Self {
            id: id.to_owned(),
            style: style.to_owned(),
            group,
            fix,
            state: FixState::default(),
            column: None,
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

    pub fn as_owner(&self) -> Owner {
        Owner::Fix { id: self.id.clone(), style: self.style.clone() }
    }

    /// The groups that it acts on or takes a temperature of, as bits.
    pub fn groups(&self) -> u32 {
        self.group.0 | self.temperature.as_ref().map_or(0, |(_, group)| group.0)
    }

    /// Whether it changes forces in a run.
    pub fn has_force(&self, scope: Scope<'_>) -> bool {
        Plan::has_force(self, scope)
    }
}

impl From<&FixEntry> for SavedFix {
    fn from(entry: &FixEntry) -> Self {
        Self { id: entry.id.clone(), style: entry.style.clone(), state: entry.state.clone() }
    }
}
