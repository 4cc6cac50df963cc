//! A call of a fix's WGSL function at some point of the step.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use super::handle::{Argument, Code, Handle};
use super::shaders::LIBRARY;
use crate::error::{Result, ensure};
use crate::gpu::{Outline, assigns};
use crate::state::action;

/// The points of a step that a fix can act at, as LAMMPS names them. They are in the order of a tick, which finishes one
/// step and starts the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// Where dynamic groups are filled.
    Regroup,
    /// The only one where `atom.force` may be changed.
    PostForce,
    /// When the total force is known, and velocities are still those of the half step.
    AfterForces,
    FinalIntegrate,
    EndOfStep,
    /// In this and the next, `atom.travel` may be changed. The atom moves by that once its stage's hooks have run.
    InitialIntegrate,
    PostIntegrate,
}

#[derive(Clone)]
pub(crate) struct Hook {
    pub(super) phase: Phase,
    /// Its fix's place among the fixes.
    pub(super) fix: usize,
    /// Whether one thread runs it, rather than one for each atom.
    pub(super) global: bool,
    /// The ticks that it runs in.
    pub(super) actions: u32,
    /// The WGSL function that the fix has it call. The engine's own hooks have none.
    pub(super) function: String,
    /// The statement that makes the call.
    pub(super) code: Code,
    /// The names of all that it calls or touches in WGSL, which the plan fills in.
    pub(super) reach: Arc<BTreeSet<String>>,
    /// Whether its fix's virial counts.
    pub(super) counts_virial: bool,
    pub(super) may_run_early: bool,
    pub(super) only_after_rescaling: bool,
}

impl Hook {
    pub(super) fn new(phase: Phase, fix: usize, global: bool, code: Code) -> Self {
        let actions = match phase {
            Phase::PostForce | Phase::AfterForces => action::COMPUTE_FORCES,
            Phase::Regroup | Phase::FinalIntegrate | Phase::EndOfStep => action::FINISH_STEP,
            Phase::InitialIntegrate | Phase::PostIntegrate => action::START_STEP,
        };
        let reach = Arc::default();
        Self {
            phase,
            fix,
            global,
            actions,
            function: String::new(),
            code,
            reach,
            counts_virial: false,
            may_run_early: false,
            only_after_rescaling: false,
        }
    }

    /// Has it run only where a condition holds. Elsewhere its arguments are not evaluated.
    pub fn when(&mut self, condition: &Handle<bool>) -> &mut Self {
        let parts = [condition.code(), self.code.clone()];
        self.code = Code::of_parts(format!("if {} {{ {} }}", parts[0].text, parts[1].text), &parts);
        self
    }

    /// Has it also run when a run is set up, unless that simply goes on from the last.
    pub fn also_at_set_up(&mut self) -> &mut Self {
        self.actions |= action::SET_UP;
        self
    }

    /// Has it run only for a run's first forces.
    pub fn only_at_set_up(&mut self) -> &mut Self {
        self.actions = action::SET_UP;
        self
    }

    /// Leaves it out of a run's first forces.
    pub fn not_at_set_up(&mut self) -> &mut Self {
        self.actions = action::FINISH_STEP;
        self
    }

    /// Promises that this global hook changes nothing of the memory that the fix's earlier hooks on atoms read. It may
    /// then run ahead of those, which saves two kernels.
    pub fn may_run_early(&mut self) -> &mut Self {
        self.may_run_early = true;
        self
    }

    /// Leaves it out unless some fix may change velocities at the end of a step.
    pub fn only_after_rescaling(&mut self) -> &mut Self {
        self.only_after_rescaling = true;
        self
    }

    /// The words of its statement, among which are the functions that it calls.
    fn words(&self) -> impl Iterator<Item = &str> {
        self.code.text.split(|character: char| !character.is_alphanumeric() && character != '_')
    }

    /// Works out what its call reaches in its fix's files, of which `outline` has the declarations, and in the library.
    pub(super) fn find_reach(&mut self, outline: &Outline, files: &[&'static str]) {
        /// By the call and the files' addresses. Loops of short runs ask for the same again and again.
        type Known = BTreeMap<(String, Vec<usize>), Arc<BTreeSet<String>>>;
        static KNOWN: Mutex<Known> = Mutex::new(BTreeMap::new());
        const MOST_KNOWN: usize = 256;

        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() > MOST_KNOWN {
            known.clear();
        }
        let key = (self.code.text.clone(), files.iter().map(|file| file.as_ptr() as usize).collect());
        let find = || {
            Arc::new(outline.reach(files, &LIBRARY, self.words()).into_iter().map(str::to_owned).collect())
        };
        self.reach = known.entry(key).or_insert_with(find).clone();
    }

    /// Whether it has a part in a run's first forces, or in the rest of its set-up.
    pub(super) fn runs_at_set_up(&self) -> bool {
        self.actions & (action::COMPUTE_FORCES | action::SET_UP) != 0
    }

    /// Whether it adds to any sum over atoms.
    pub(super) fn gathers(&self) -> bool {
        self.reach.contains("group_tallies")
    }

    pub(super) fn uses_cell(&self) -> bool {
        self.reach.contains("geometry") || self.reach.contains("box_flow")
    }

    pub(super) fn adds_virial(&self) -> bool {
        self.reach.contains("add_virial") && self.counts_virial
    }

    pub(super) fn reads_neighbors(&self) -> bool {
        self.reach.contains("count_neighbors")
    }

    /// Whether its stage changes atoms' positions.
    pub(super) fn moves(&self) -> bool {
        !self.global && (self.phase >= Phase::InitialIntegrate || self.reach.contains("displace"))
    }

    pub(super) fn changes_cell(&self) -> bool {
        self.reach.contains("set_period")
    }

    pub(super) fn changes_velocity(&self) -> bool {
        self.reach.contains(assigns::VELOCITY)
    }

    /// Refuses a hook that changes what its phase may not, since the change would be lost or count twice.
    pub(super) fn check_phase(&self) -> Result<()> {
        let Self { function, phase, reach, .. } = self;
        for (assignment, is_allowed) in [
            (assigns::FORCE, *phase == Phase::PostForce),
            (assigns::VELOCITY, *phase > Phase::AfterForces),
            (assigns::TRAVEL, *phase >= Phase::InitialIntegrate),
            (assigns::POSITION, reach.contains("displace")),
        ] {
            let member = assignment.trim_end_matches(" =");
            ensure!(
                is_allowed || !reach.contains(assignment),
                "`{function}` changes `{member}`, which a hook in {phase:?} may not"
            );
        }
        Ok(())
    }
}
