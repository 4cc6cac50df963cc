//! Making a `run 0` between two runs leave no trace in the second.
//!
//! A run starts from the last forces of the run before it, which a thermostat's friction took from half-step velocities.
//! A `run 0` that sees other settings, such as the start of a ramp, must compute new ones to show. So the old ones are
//! kept here until the next step.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::Driver;
use crate::error::Result;
use crate::state::{Continuation, FixState, SavedFix};
use crate::system::System;

/// What the last step left, before the first `run 0` after it.
#[derive(Serialize, Deserialize)]
pub(super) struct Interruption {
    forces: Vec<DVec3>,
    /// Each fix's state after that step, or as it was added if that was later.
    pub fixes: Vec<SavedFix>,
    signature: Option<[u32; 2]>,
    latest: Vec<u32>,
    /// Whether some `run 0` has put other forces in their place.
    pub is_overwritten: bool,
}

impl Interruption {
    pub fn notice_forces(&mut self, now: &Continuation) {
        self.is_overwritten |= now.signature != self.signature;
    }

    pub fn restore_forces(&self, system: &mut System, continuation: &mut Continuation) {
        system.atoms.iter_mut().zip(&self.forces).for_each(|(atom, &force)| atom.force = force);
        (continuation.signature, continuation.latest) = (self.signature, self.latest.clone());
    }

    pub fn restore_fix(&self, id: &str, state: &mut FixState) {
        if let Some(saved) = self.fixes.iter().rfind(|saved| saved.id == id) {
            state.clone_from(&saved.state);
        }
    }
}

impl Driver {
    /// Before a `run 0`: keeps the last step's forces and fixes' states, if the next run would start from them.
    pub(super) async fn interrupt(&mut self) -> Result<()> {
        self.take_in_edits();
        if self.continuation.signature.is_some() {
            self.sync().await?;
            self.interruption = Some(Interruption {
                forces: self.system.atoms.iter().map(|atom| atom.force).collect(),
                fixes: self.fixes.iter().map(SavedFix::from).collect(),
                signature: self.continuation.signature,
                latest: self.continuation.latest.clone(),
                is_overwritten: false,
            });
        }
        Ok(())
    }

    /// Before a run with steps: puts back what [`Self::interrupt`] kept, unless the atoms have been edited since.
    pub(super) async fn end_interruption(&mut self) -> Result<()> {
        self.take_in_edits();
        if let Some(interruption) = self.interruption.take().filter(|kept| kept.is_overwritten) {
            self.sync().await?;
            self.set_engine_aside();
            interruption.restore_forces(&mut self.system, &mut self.continuation);
            self.fixes.iter_mut().for_each(|entry| interruption.restore_fix(&entry.id, &mut entry.state));
        }
        Ok(())
    }
}
