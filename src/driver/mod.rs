//! A system with its potential and its fixes, and the runs that advance it. Scripts and the public API drive this.
//!
//! The host's `f64` atoms are the truth until a step is taken, and the GPU's words are after that, until
//! [`Driver::sync`] fetches them. An edit sets the engine aside; the next run uploads into its buffers, in the same
//! encoding, so atoms that were not touched get the same words back.

mod band;
mod fixes;
mod interruption;
mod minimizing;
mod resuming;
mod running;
mod statics;
mod truth;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use rayon::prelude::*;

pub(crate) use self::band::Band;
use self::interruption::Interruption;
use self::truth::{History, Truth};
use crate::domain::{Census, take_census};
use crate::dynamics::{FixEntry, Remote};
use crate::error::{Result, error};
use crate::evaluator::Tuning;
use crate::io::checkpoint::{Checkpoint, SavedPairStyle};
use crate::measure::{Clock, Sample, Scope};
use crate::minimize::band::Nudge;
use crate::neighbor::HostList;
use crate::potential::{ForceField, TermEnergy};
use crate::state::{Continuation, SavedFix};
use crate::system::{ATOMS_A_THREAD, Atom, Cell, Exclusion, Leaving, Splitting, System};

pub(crate) struct Driver {
    system: System,
    /// The force field, or the error that a run without one gets.
    field: Result<Arc<ForceField>>,
    /// In the order in which they act.
    fixes: Vec<FixEntry>,
    step: i64,
    /// The clock of the latest run or minimisation.
    clock: Clock,
    /// The iterations of minimisers since the last run. As in LAMMPS they count as time, until a run takes them off again.
    iterations_as_time: i64,
    tuning: Tuning,
    pub remote: Remote,
    truth: Truth,
    history: History,
    /// What the next run goes on from. Its `fixes` are only those of a checkpoint that the script has not defined again.
    continuation: Continuation,
    interruption: Option<Interruption>,
    /// The cell, and a hash of the atoms, from before the edits since the last run.
    unedited: Option<(Cell, u64)>,
    /// The terms' energies in `f64`, once they are known for the present atoms.
    static_energy: Option<Vec<TermEnergy>>,
    /// The neighbours that evaluations in `f64` have used since the last step or minimisation.
    host_list: Option<HostList>,
    most_atoms_in_double: usize,
    /// Up to so many atoms, sums between runs are taken on the host, since fetching the atoms is quicker than compiling a kernel.
    most_atoms_summed_on_host: usize,
    /// Whether a minimiser starts on the GPU even where the host would be faster.
    always_starts_on_gpu: bool,
    /// Whether the user has been told that there are more atoms than that.
    has_announced_single: bool,
    /// During `neb`, what the band does to the forces at the place of its fix.
    nudge: Option<Nudge>,
    /// What is known of the current step.
    known: Option<Sample>,
}

impl Driver {
    pub fn new(system: System) -> Self {
        let (timestep, continuation) = (system.units.default_timestep(), Continuation::default());
        Self::resume(Checkpoint {
            system,
            step: 0,
            timestep,
            epoch: (0, 0.0),
            precise: false,
            continuation,
            pair_style: None,
        })
    }

    /// Goes on from a checkpoint. The force field must be set again, and fixes get their state back as they are added.
    pub fn resume(
        Checkpoint { system, step, timestep, epoch, precise, continuation, .. }: Checkpoint,
    ) -> Self {
        Self {
            history: match precise {
                true if system.atoms.len() <= statics::MOST_ATOMS_IN_DOUBLE => History::Minimised,
                false if continuation.steps_taken > 0 => History::Stepped,
                _ => History::Static,
            },
            static_energy: None,
            host_list: None,
            most_atoms_in_double: statics::MOST_ATOMS_IN_DOUBLE,
            most_atoms_summed_on_host: 50_000,
            always_starts_on_gpu: false,
            has_announced_single: false,
            system,
            field: Err(error!("there is no potential: set one with `pair_style` and `pair_coeff`")),
            fixes: Vec::new(),
            step,
            clock: Clock { span: [step; 2], ramp: [step; 2], timestep, epoch, ..Clock::default() },
            iterations_as_time: 0,
            tuning: Tuning::default(),
            remote: Remote::default(),
            truth: Truth::HOST_ALONE,
            continuation,
            interruption: None,
            unedited: None,
            nudge: None,
            known: None,
        }
    }

    pub async fn checkpoint(&mut self, pair_style: Option<SavedPairStyle>) -> Result<Checkpoint> {
        self.sync().await?;
        self.take_in_edits();
        let (mut system, mut continuation) = (self.system.clone(), self.continuation_now());
        if let Some(interruption) = self.interruption.as_ref().filter(|kept| kept.is_overwritten) {
            interruption.restore_forces(&mut system, &mut continuation);
            continuation.fixes.iter_mut().for_each(|fix| interruption.restore_fix(&fix.id, &mut fix.state));
        }
        let Clock { timestep, epoch, .. } = self.clock_for(self.step, [self.step; 2]);
        Ok(Checkpoint {
            system,
            step: self.step,
            timestep,
            epoch,
            precise: self.history == History::Minimised,
            continuation,
            pair_style,
        })
    }

    fn continuation_now(&self) -> Continuation {
        let fixes = self.fixes.iter().map(SavedFix::from).chain(self.continuation.fixes.clone()).collect();
        Continuation { fixes, ..self.continuation.clone() }
    }

    /// The system. Its atoms' positions, velocities and forces are current after [`Self::sync`].
    pub fn system(&self) -> &System {
        &self.system
    }

    /// Fetches the atoms from the GPU, if it has newer ones.
    pub async fn sync(&mut self) -> Result<()> {
        if let Truth::Gpu(engine) = &self.truth {
            if engine.evaluator.state.is_large() {
                // Or they would be copied as they are brought up to date.
                self.known.iter_mut().for_each(Sample::forget_atoms);
            }
            engine.download(&mut self.system).await?;
        }
        self.truth.host_caught_up();
        Ok(())
    }

    /// The system, to be changed. It must be in sync.
    pub fn edit(&mut self) -> &mut System {
        self.set_engine_aside();
        if self.unedited.is_none() && self.continuation.encoding.is_some() {
            self.unedited = Some((self.system.cell.clone(), self.fingerprint()));
        }
        &mut self.system
    }

    /// The system, for adding and removing columns and labels, and nothing else. To add a column, it must be in sync.
    pub fn for_columns(&mut self) -> &mut System {
        self.known.iter_mut().for_each(Sample::forget_atoms);
        &mut self.system
    }

    fn set_engine_aside(&mut self) {
        (self.known, self.static_energy) = (None, None);
        self.tuning.capacity =
            self.truth.engine().map(|engine| engine.lists().capacity).or(self.tuning.capacity);
        self.truth.host_moves_on();
    }

    fn drop_engine(&mut self) {
        self.set_engine_aside();
        self.truth = Truth::HOST_ALONE;
    }

    /// A hash of all about the atoms that the next step depends on, but their groups.
    fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.system.masses.iter().for_each(|mass| mass.to_bits().hash(&mut hasher));
        let of_piece = |atoms: &[Atom]| {
            let mut hasher = DefaultHasher::new();
            for atom in atoms {
                let motion = [atom.position, atom.velocity].map(|vector| vector.to_array().map(f64::to_bits));
                (atom.id, atom.kind, atom.molecule, atom.charge.to_bits(), atom.image.to_array(), motion)
                    .hash(&mut hasher);
            }
            hasher.finish()
        };
        self.system.atoms.par_chunks(ATOMS_A_THREAD).map(of_piece).collect::<Vec<_>>().hash(&mut hasher);
        hasher.finish()
    }

    /// Forgets what the edits since the last run have made untrue.
    fn take_in_edits(&mut self) {
        let Some((cell, fingerprint)) = self.unedited.take() else { return };
        if cell != self.system.cell {
            self.continuation.encoding = None;
        }
        if cell != self.system.cell || fingerprint != self.fingerprint() {
            (self.continuation.signature, self.interruption) = (None, None);
        }
    }

    /// Sets the force field, or the error for a run without one. The system must be in sync.
    pub fn set_force_field(&mut self, field: Result<ForceField>) {
        self.drop_engine();
        self.tuning.capacity.take_if(|_| field.as_ref().map_or(0, |field| field.walks().count()) != 1);
        self.field = field.map(Arc::new);
    }

    pub fn has_force_field(&self) -> bool {
        self.field.is_ok()
    }

    /// The force field's name for each atom type, if there is a force field.
    pub fn elements(&self) -> Option<Vec<String>> {
        let field = self.field.as_ref().ok()?;
        field.elements.iter().map(|&element| field.element_names.get(element as usize).cloned()).collect()
    }

    /// The force field and the splitting that the next run or minimisation starts with, if there is a long-range solver.
    pub fn long_range(&mut self) -> Result<Option<(Arc<ForceField>, Splitting)>> {
        let Ok(field) = self.field.clone() else { return Ok(None) };
        // While an engine has the atoms, it sees to that itself.
        if self.truth.engine().is_none() {
            field.split(&mut self.system)?;
        }
        Ok(self.system.splitting.map(|splitting| (field, splitting)))
    }

    /// The force field, if the system is ready for it.
    fn field(&self) -> Result<Arc<ForceField>> {
        self.system.check_masses()?;
        self.field.clone()
    }

    /// The same, with its terms' factors as they are at this step.
    fn field_now(&self, scope: Scope<'_>) -> Result<Arc<ForceField>> {
        let field = self.field()?;
        Ok(scope.rescaled(&field, &self.system, self.step, self.clock)?.map_or(field, Arc::new))
    }

    /// Changes the choices that affect speed. The system must be in sync.
    #[cfg(test)]
    pub fn set_tuning(&mut self, tuning: Tuning) {
        self.drop_engine();
        self.tuning = tuning;
    }

    /// Says what becomes of atoms that pass a fixed face.
    pub fn set_leaving(&mut self, leaving: Leaving) {
        self.system.leaving = leaving;
    }

    /// Says which atoms do not see each other. The system must be in sync.
    pub fn set_exclusions(&mut self, exclusions: Vec<Exclusion>) {
        self.drop_engine();
        self.system.exclusions = exclusions;
    }

    pub fn step(&self) -> i64 {
        self.step
    }

    pub fn set_timestep(&mut self, timestep: f64) {
        self.iterations_as_time = 0;
        if timestep != self.clock.timestep {
            (self.clock.epoch, self.clock.timestep) = ((self.step, self.clock.time(self.step)), timestep);
        }
    }

    /// Renumbers the current step. Unless a time is given, that goes forward with the step, or back to 0, as in LAMMPS.
    pub fn reset_step(&mut self, step: i64, time: Option<f64>) {
        if time.is_some() || step < self.step {
            self.clock.epoch = (step, time.unwrap_or(0.0));
        }
        (self.step, self.clock.span, self.clock.ramp) = (step, [step; 2], [step; 2]);
        self.iterations_as_time = 0;
        self.known.iter_mut().for_each(|sample| sample.step = step);
    }

    /// Whether a fix changes the cell in a run.
    pub fn volume_changes(&self) -> bool {
        self.fixes.iter().any(|entry| entry.fix.changes_cell().contains(&true))
    }

    /// That of the latest run's lists.
    pub fn skin(&self) -> Option<f64> {
        self.truth.latest_engine().map(|engine| engine.lists().skin)
    }

    /// That of each domain of the latest run or minimisation, if it was split.
    pub async fn census(&self) -> Result<Vec<Census>> {
        let state = self.truth.latest_engine().map(|engine| &engine.evaluator.state);
        let Some(state) = state.filter(|state| state.domains().is_some()) else { return Ok(Vec::new()) };
        Ok(take_census(&state.gpu).await?)
    }

    /// The engine of the latest run, until an edit.
    #[cfg(test)]
    pub fn engine(&self) -> Option<&crate::dynamics::Engine> {
        self.truth.engine()
    }

    #[cfg(test)]
    pub fn set_most_atoms_in_double(&mut self, atoms: usize) {
        self.most_atoms_in_double = atoms;
    }

    /// Has the GPU minimise and sum, as it does in large systems.
    #[cfg(test)]
    pub fn work_as_if_large(&mut self) {
        (self.always_starts_on_gpu, self.most_atoms_summed_on_host) = (true, 0);
    }

    /// Takes the general path where the potential has a faster one.
    #[cfg(test)]
    pub fn forgo_fast_path(&mut self) {
        self.drop_engine();
        Arc::make_mut(&mut Arc::make_mut(self.field.as_mut().unwrap()).terms[0].walks)[0].fast_path = None;
    }
}
