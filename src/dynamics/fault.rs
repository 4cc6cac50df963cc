//! After a halt: mending what can be mended, and explaining what cannot.

use super::{Engine, Job};
use crate::error::{Error, Kind, Result, error};
use crate::neighbor::HostSearch;
use crate::potential::host::{LIKELY_CAUSES, too_close};
use crate::state::reason::{
    BONDS_ARE_FULL, CELL_RUNAWAY, LIST_IS_FULL, OUT_OF_RANGE, OVERDRAWN, RUNAWAY, TOO_COLD, TOO_SKEWED,
};
use crate::state::{Frame, Header, flip_back};

impl Engine {
    /// Makes the engine ready to record again from the halted tick, which belongs to `step`.
    pub(super) async fn recover(&mut self, job: &mut Job<'_>, header: &Header, step: i64) -> Result<()> {
        self.mend(job, header).await.map_err(|error| error.prefixed(&format!("at step {step}, ")))?;
        Ok(self.state.control.reset(&self.state.gpu)?)
    }

    /// Brings the frame and the job's fixes up to where the GPU stands.
    pub(super) async fn catch_up(&mut self, job: &mut Job<'_>) -> Result<()> {
        self.state.take_in_now(&mut self.words).await?;
        self.plan.store(&self.words, job);
        Ok(())
    }

    async fn mend(&mut self, job: &mut Job<'_>, header: &Header) -> Result<()> {
        let has = |reasons: u32| header.reasons & reasons != 0;
        if !has(!crate::state::reason::LIST_IS_STALE) {
            return Ok(());
        }
        self.catch_up(job).await?;
        // Truncated lists give nonsense, so after an overflow other complaints count for nothing.
        if has(LIST_IS_FULL | BONDS_ARE_FULL) {
            self.lists.grow(&self.state, header)?;
            self.forces.clear(&self.state.gpu)?;
            self.upload_fixes(job)?;
            return self.bind(job);
        }
        let order = self.state.download_now(job.system).await?;
        if has(OUT_OF_RANGE | RUNAWAY | CELL_RUNAWAY | TOO_COLD | OVERDRAWN) {
            job.continuation.signature = None;
            return Err(explain(
                job,
                order.get(header.culprit as usize).map_or(0, |&index| index as usize),
                header.reasons,
            ));
        }
        if has(TOO_SKEWED) {
            let flips = flip_back(job.system);
            job.fixes
                .iter_mut()
                .for_each(|entry| entry.fix.flipped(&mut entry.state, flips, &job.system.cell));
        }
        let (frame, gpu) = (Frame::new(job.system, self.state.frame.cutoff)?, self.state.gpu.clone());
        job.tuning.capacity = Some(self.lists.capacity);
        *self = Self::new(&gpu, job, frame).await?;
        self.configure(job, false)
    }
}

fn explain(job: &Job<'_>, culprit: usize, reasons: u32) -> Error {
    let (atom, cutoff) = (&job.system.atoms[culprit], job.physics.cutoff);
    if reasons & TOO_COLD != 0 {
        error!("a thermostat cannot scale velocities that are all zero")
            .help("give the atoms some with `velocity`")
    } else if reasons & OVERDRAWN != 0 {
        error!("`fix heat` cannot scale its atoms' velocities: they have no thermal energy, or less than it would take")
            .help("lower its rate, or give it more atoms")
    } else if reasons & CELL_RUNAWAY != 0 {
        error!("a barostat would change the box by over a tenth at once")
            .help("lengthen its damping time, or raise its `modulus`")
    } else if reasons & OUT_OF_RANGE != 0 {
        HostSearch::new(job.system, cutoff).map_or_else(
            |error| error,
            |search| too_close(job.system, &search, culprit, cutoff).of_kind(Kind::OutOfRange),
        )
    } else {
        let travel = atom.velocity.length() * job.clock.timestep;
        error!("the simulation has blown up: atom {} would move {travel:.4e} in one step", atom.id)
            .help(LIKELY_CAUSES)
    }
}
