//! What a fix is: settings that join the step with WGSL hooks. What changes as it runs is in its [`FixState`].

use glam::DVec3;

use super::fixes::{BoxRelax, Springs};
use super::plan::Plan;
use super::step_builder::StepBuilder;
use super::{HostEvent, PressureTarget};
use crate::error::Result;
use crate::expr::Expr;
use crate::measure::{FixReport, Scope};
use crate::state::{FixState, SavedFix};
use crate::system::{Cell, ColumnId, Content, Group, Owner, System, Thermometer};
use crate::text::Files;

/// Only [`Self::join`] decides what happens in a run. Leaving out another method can cost a warning or an output, or have
/// the fix refused, but gives no wrong number.
pub(crate) trait Fix: Send + Sync {
    /// Adds its hooks, parameters and memory to the step.
    fn join(&self, step: &mut StepBuilder<'_, '_>) -> Result<()>;

    /// The per-atom column that it keeps, which is filled when the fix is defined.
    fn column(&self) -> Option<Content> {
        None
    }

    /// Whether that column is also its output for each atom.
    fn shows_column(&self) -> bool {
        false
    }

    /// Whether it counts time from the step of its definition, which is then the first of its notes.
    fn counts_from_its_definition(&self) -> bool {
        false
    }

    /// Whether it then lets the step be reset, and counts on from the same number.
    fn allows_reset(&self) -> bool {
        false
    }

    /// Whether it needs the atoms on the host before a run.
    fn sets_up(&self, _state: &FixState, _start: Start) -> bool {
        false
    }

    /// What it then does. Says whether it has changed the atoms or its column.
    fn set_up(&self, _event: HostEvent<'_>) -> Result<bool> {
        Ok(false)
    }

    /// The degrees of freedom that it takes away, each with the bits of the groups that lose them.
    fn constraints(&self, _state: &FixState, _system: &System) -> Vec<(u32, u32)> {
        Vec::new()
    }

    /// The dynamic group that it fills.
    fn fills_group(&self) -> Option<Group> {
        None
    }

    /// Whether it sets the timestep. Its report must then have the `tempo`.
    fn sets_timestep(&self) -> bool {
        false
    }

    /// Its outputs, `f_ID`. Its `potential` and its `virial` count only as `fix_modify` says.
    fn report(&self, _at: Reporting<'_>) -> FixReport {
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

    /// Whether it is a thermostat that `temper` can give another target.
    fn has_target_temperature(&self) -> bool {
        false
    }

    /// Makes that target one temperature, with no ramp.
    fn set_target_temperature(&mut self, _temperature: f64) {}

    /// The target whose terms `fix_modify press` chooses.
    fn pressure(&mut self) -> Option<&mut PressureTarget> {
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

    /// How it joins the images of a nudged elastic band.
    fn springs(&self) -> Option<&Springs> {
        None
    }
}

/// What a fix's parser is told once the fix is defined.
#[derive(Clone, Copy)]
pub(crate) struct Definition<'a> {
    pub group: Group,
    /// Its atoms may be out of date.
    pub system: &'a System,
    pub lattice_spacing: DVec3,
    pub files: &'a dyn Files,
}

impl Definition<'_> {
    /// The length of a unit of distance along each axis.
    pub fn scale(&self, in_lattice_units: bool) -> DVec3 {
        if in_lattice_units { self.lattice_spacing } else { DVec3::ONE }
    }

    /// An atom type as the script counts it, checked and counted from 0.
    pub fn kind(&self, number: usize) -> Result<u32> {
        self.system.kind(number)
    }
}

/// How a run or a minimisation starts.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    /// Whether it is no later piece of a run whose `start` is an earlier step.
    pub is_new: bool,
    pub takes_steps: bool,
    pub minimizes: bool,
    /// Whether the atoms may be other than the last step has left them.
    pub is_edited: bool,
}

/// A fix's state at some step.
#[derive(Clone, Copy)]
pub(crate) struct Reporting<'a> {
    pub state: &'a FixState,
    pub system: &'a System,
    pub cell: &'a Cell,
    pub step: i64,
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
    /// New values for its column.
    pub written: &'a mut Option<Vec<DVec3>>,
}

impl StaticForces<'_> {
    /// The places of a group's atoms that are in a region, if one is named.
    pub fn selected(&self, group: Group, region: Option<&String>) -> Result<Vec<usize>> {
        let (system, region) = (self.scope.system()?, region.map(|id| self.scope.region(id)).transpose()?);
        let mut atoms = system.indices(group);
        atoms.retain(|&index| region.iter().all(|region| region.contains(system.atoms[index].position)));
        Ok(atoms)
    }

    /// The value of a formula that is the same for all atoms.
    pub fn number(&self, expr: &Expr) -> Result<f64> {
        self.scope.names.survey(expr).and_then(|_| self.scope.number(expr))
    }
}

/// A fix as a simulation holds it.
pub(crate) struct FixEntry {
    pub id: String,
    pub style: String,
    pub group: Group,
    pub fix: Box<dyn Fix>,
    pub state: FixState,
    pub column: Option<ColumnId>,
    /// `fix_modify energy` and `virial`.
    pub counts_energy: bool,
    pub counts_virial: bool,
    /// The compute that is its temperature, and that compute's group.
    pub temperature: Option<(String, Group)>,
    /// The compute that `fix_modify press` names.
    pub pressure: Option<String>,
    /// The target that `temper` has given it in place of its own.
    pub tempered: Option<f64>,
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
            counts_virial: false,
            pressure: None,
            tempered: None,
            temperature: None,
        }
    }

    pub fn temper(&mut self, temperature: f64) {
        self.fix.set_target_temperature(*self.tempered.insert(temperature));
    }

    pub fn report(&self, system: &System, cell: &Cell, step: i64) -> FixReport {
        self.labelled(self.fix.report(Reporting { state: &self.state, system, cell, step }))
    }

    /// Completes a report that the fix has made.
    pub fn labelled(&self, report: FixReport) -> FixReport {
        FixReport {
            id: self.id.clone(),
            potential: if self.counts_energy { report.potential } else { 0.0 },
            virial: if self.counts_virial { report.virial } else { [0.0; 6] },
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
