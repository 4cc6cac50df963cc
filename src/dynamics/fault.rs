//! After a halt: mending what can be mended, and explaining what cannot.

use super::{Engine, Setup, Tuning};
use crate::error::{Error, Result, error};
use crate::measure::Sampler;
use crate::neighbor::HostSearch;
use crate::state::{Frame, Header, reason};
use crate::system::System;

impl Engine {
    /// Makes the engine ready to record again from the halted tick, which belongs to `step`.
    pub(super) async fn recover(
        &mut self,
        system: &mut System,
        setup: Setup<'_>,
        header: &Header,
        step: i64,
    ) -> Result<()> {
        let gpu = self.state.gpu.clone();
        let has = |reasons: u32| header.reasons & reasons != 0;
        let at_step = |error: Error| error.prefixed(&format!("at step {step}, "));
        // Truncated lists give nonsense, so after an overflow other complaints count for nothing.
        if has(reason::LIST_IS_FULL | reason::BONDS_ARE_FULL) {
            self.lists.grow(&self.state, header).map_err(at_step)?;
            self.sampler = Sampler::new(&self.state)?;
            self.bind(setup.fixes)?;
            let mut recorder = gpu.recorder();
            self.forces.clear(&mut recorder);
            recorder.submit()?;
        } else if has(reason::OUT_OF_RANGE | reason::RUNAWAY) {
            let order = self.state.download_now(system).await?;
            let culprit = order.get(header.culprit as usize).map_or(0, |&index| index as usize);
            return Err(at_step(explain(system, culprit, setup, has(reason::OUT_OF_RANGE))));
        } else if has(reason::PAST_THE_FENCE) {
            self.download(system).await?;
            let frame = Frame::new(system, self.state.frame.cutoff).map_err(at_step)?;
            let tuning = Tuning { capacity: Some(self.lists.capacity), ..setup.tuning };
            *self = Self::new(&gpu, system, frame, Setup { tuning, ..setup })?;
        }
        Ok(self.state.control.reset(&gpu)?)
    }
}

/// Names the likely cause of an atom's force or speed being out of range.
fn explain(system: &System, culprit: usize, setup: Setup<'_>, by_force: bool) -> Error {
    let (atom, cutoff) = (&system.atoms[culprit], setup.physics.cutoff);
    let mut nearest: Option<(f64, u32)> = None;
    HostSearch::new(system, cutoff).around(culprit, |other, delta| {
        if nearest.is_none_or(|(distance, _)| delta.length() < distance) {
            nearest = Some((delta.length(), system.atoms[other].id));
        }
    });
    let overlap = "look for overlapping atoms in the starting structure, and for a timestep that is too long";
    match nearest {
        Some((distance, other)) if distance < 1e-5 * cutoff => {
            let (first, second) = (atom.id.min(other), atom.id.max(other));
            error!("atoms {first} and {second} are in the same place, at {:.6}", atom.position)
                .help("an atom on a periodic face may have been given twice, once for each side")
        }
        Some((distance, other)) if by_force => error!(
            "the force or energy of atom {} is out of range; atom {other} is {distance:.4} away",
            atom.id
        )
        .help(overlap),
        _ => {
            let travel = atom.velocity.length() * setup.timestep;
            error!("the simulation has blown up: atom {} would move {travel:.4e} in one step", atom.id)
                .help(overlap)
        }
    }
}
