//! What `--resume` saves of a driver besides a checkpoint. A script cannot tell a driver that has been put back from the old one, whereas
//! after `read_restart` it can.

use super::Driver;
use crate::error::Result;
use crate::io::checkpoint::Checkpoint;
use crate::measure::{Clock, Sample};
use crate::system::Cell;
use crate::text::Fields;

impl Driver {
    /// A checkpoint that leaves no trace in the driver, and is complete only with [`Self::declare_state_at_rest`].
    pub async fn as_it_stands(&mut self) -> Result<Checkpoint> {
        self.sync().await?;
        let (Clock { timestep, epoch, .. }, continuation) = (self.clock, self.continuation_now());
        let (system, step) = (self.system.clone(), self.step);
        Ok(Checkpoint { system, step, timestep, epoch, precise: false, continuation, pair_style: None })
    }

    /// Takes a saved job's atoms, and the states of its fixes. Those must have been defined again, and are put into the order of some ids.
    pub fn take_up(&mut self, saved: Checkpoint, order: &[String]) -> Result<()> {
        let Self { system, field, mut fixes, remote, .. } = std::mem::replace(self, Self::resume(saved));
        self.system.columns.stand_for(&system.columns)?;
        fixes.sort_by_key(|entry| order.iter().position(|id| *id == entry.id));
        for entry in &mut fixes {
            entry.state = self.take_saved(&entry.id, &entry.style).unwrap_or_default();
        }
        (self.system.exclusions, self.field, self.fixes, self.remote) =
            (system.exclusions, field, fixes, remote);
        self.follow_fixes();
        Ok(())
    }

    /// What no step changes.
    pub fn declare_state(&mut self, fields: &mut Fields<'_>) {
        fields.keep("has announced single precision", &mut self.has_announced_single);
        fields.keep("leaving", &mut self.system.leaving);
        for entry in &mut self.fixes {
            let saved = fields.exchange(&format!("fix {}: tempered", entry.id), || entry.tempered);
            saved.flatten().into_iter().for_each(|temperature| entry.temper(temperature));
        }
    }

    /// What it has between two commands. In the middle of a run, that follows from the checkpoint.
    pub fn declare_state_at_rest(&mut self, fields: &mut Fields<'_>) {
        fields.keep("history", &mut self.history);
        fields.keep("span", &mut self.clock.span);
        fields.keep("ramp", &mut self.clock.ramp);
        fields.keep("earlier steps", &mut self.clock.earlier_steps);
        fields.keep("iterations as time", &mut self.iterations_as_time);
        fields.keep("interruption", &mut self.interruption);
        fields.keep("static energy", &mut self.static_energy);
        fields.keep("unedited", &mut self.unedited);
        let is_flat = self.system.cell.is_flat;
        self.unedited.iter_mut().for_each(|(cell, _)| cell.is_flat = is_flat);
        let sampled = fields.exchange("sampled cell", || self.known.as_ref().map(|sample| &sample.cell));
        if let Some(cell) = sampled.flatten() {
            self.known =
                Some(Sample { cell: Cell { is_flat, ..cell }, ..Sample::empty(&self.system, self.step) });
        }
        self.known
            .iter_mut()
            .for_each(|sample| fields.within("sample", |fields| sample.declare_state(fields)));
    }
}
