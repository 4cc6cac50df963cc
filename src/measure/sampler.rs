//! Taking samples on the GPU, with kernels that only read the state, and decoding them later.
//!
//! The potential is measured before a tick's other work and the rest after it. So, as in LAMMPS, a step that
//! ends by changing the cell reports the energy that its forces were computed with.

use std::collections::HashMap;

use glam::{DVec3, UVec3};

use super::{Needs, Sample, Totals};
use crate::error::Result;
use crate::gpu::{Buffer, Dispatch, Readback, wgsl};
use crate::neighbor::Lists;
use crate::ops::{clear, from_fixed};
use crate::potential::{ForceKernels, Quantity};
use crate::state::{Batch, Download, FixWords, State, TALLY_WORDS, tallies};
use crate::system::{Group, Motion, System};

/// A slot holds a snapshot, then the potential's seven sums, the results of `extremes`, and those of
/// `motion` for each group.
const EXTREMES: usize = 7 * TALLY_WORDS;
const MOTIONS: usize = EXTREMES + 2 * TALLY_WORDS;
const MOTION_WORDS: usize = 11 * TALLY_WORDS;

/// Its kernels are made when they are first needed.
pub(crate) struct Sampler {
    snapshot: Dispatch,
    snapshot_words: usize,
    /// By entry point, group and offset.
    totals: HashMap<(&'static str, Group, usize), Dispatch>,
    /// The potential's kernels, and the planes that they add to.
    measuring: HashMap<Quantity, (Vec<Dispatch>, Buffer<i64>)>,
}

/// A sample that has been recorded.
pub(crate) struct PendingSample {
    step: i64,
    needs: Needs,
    /// Where its snapshot is, and where the rest is.
    pub slot: usize,
    sums: usize,
    atoms: Option<Download>,
    energies: Option<Readback<i64>>,
    virials: Option<Readback<i64>>,
}

impl Sampler {
    pub fn new(state: &State, fixes: &FixWords) -> Result<Self> {
        let snapshot_words = State::snapshot_words(fixes);
        Ok(Self {
            snapshot: state.snapshot(fixes)?,
            snapshot_words,
            totals: HashMap::new(),
            measuring: HashMap::new(),
        })
    }

    /// The words of the status that a sample takes.
    pub fn words(&self, needs: Needs) -> usize {
        self.snapshot_words + MOTIONS + MOTION_WORDS * needs.groups.count_ones() as usize
    }

    /// Records the first half of a sample in the batch's latest tick, whose words are at `slot`.
    pub fn begin(
        &mut self,
        batch: &mut Batch,
        (state, lists, forces): (&State, &Lists, &ForceKernels),
        (step, needs, slot): (i64, Needs, usize),
    ) -> Result<PendingSample> {
        let mut measure = |quantity, needed: bool, planes: usize| -> Result<Option<Readback<i64>>> {
            if !needed {
                return Ok(None);
            }
            if !self.measuring.contains_key(&quantity) {
                let values = Buffer::zeroed(&state.gpu, "per-atom values", planes * state.atoms())?;
                let mut kernels = forces.measure(state, lists, quantity, self.snapshot_words, &values)?;
                if planes > 0 {
                    kernels.insert(0, clear(&state.gpu, &[values.binding()])?);
                }
                self.measuring.insert(quantity, (kernels, values));
            }
            let (kernels, values) = &self.measuring[&quantity];
            batch.run(kernels);
            Ok((planes > 0).then(|| batch.recorder.read(values)).transpose()?)
        };
        measure(Quantity::Totals, needs.totals, 0)?;
        let energies = measure(Quantity::Energies, needs.energies, 1)?;
        let virials = measure(Quantity::Virials, needs.virials, 6)?;
        Ok(PendingSample {
            step,
            needs,
            slot,
            sums: slot + self.snapshot_words,
            atoms: None,
            energies,
            virials,
        })
    }

    /// Records the second half.
    pub fn finish(&mut self, batch: &mut Batch, state: &State, sample: &mut PendingSample) -> Result<()> {
        batch.run(std::slice::from_ref(&self.snapshot));
        let motions = Group::each(sample.needs.groups)
            .enumerate()
            .map(|(rank, group)| ("motion", group, MOTIONS + rank * MOTION_WORDS));
        for key @ (entry, group, offset) in [("extremes", Group::ALL, EXTREMES)].into_iter().chain(motions) {
            if !self.totals.contains_key(&key) {
                let assembly = state.assembly("totals").sources(&[
                    wgsl!("measure/totals"),
                    wgsl!("state/tally"),
                    wgsl!("state/extent"),
                ]);
                let assembly =
                    assembly.set("TALLIES", if entry == "motion" { 11 } else { 1 }).set("GROUP", group.0);
                let assembly = assembly.set("OFFSET", (self.snapshot_words + offset) as u32);
                self.totals.insert(key, assembly.dispatch(entry, state.atoms().div_ceil(256))?);
            }
            batch.run(std::slice::from_ref(&self.totals[&key]));
        }
        sample.atoms = sample.needs.is_per_atom().then(|| state.download(&mut batch.recorder)).transpose()?;
        Ok(())
    }
}

impl PendingSample {
    /// Decodes the sample from its batch's report. The state has taken its snapshot in, and `system` is the
    /// one that was uploaded.
    pub async fn decode(
        self,
        report: &crate::state::Report,
        state: &State,
        system: &System,
    ) -> Result<Sample> {
        let words = report.words(self.sums);
        let [energy, virial @ ..] = tallies::<7>(words);
        let ([force_squared], maxima) = (tallies(&words[EXTREMES..]), &words[EXTREMES + TALLY_WORDS..]);
        let mut sample = Sample { holds: self.needs, ..Sample::empty(system, self.step) };
        sample.totals = Totals {
            energy,
            virial,
            force_norm: force_squared.sqrt(),
            force_max: f32::from_bits(maxima[6]).into(),
        };
        state.frame.update(&mut sample.cell, [!UVec3::from_slice(&maxima[3..]), UVec3::from_slice(maxima)]);
        for (rank, group) in Group::each(self.needs.groups).enumerate() {
            let [kinetic @ .., x, y, z, mass, atoms] = tallies::<11>(&words[MOTIONS + rank * MOTION_WORDS..]);
            sample.motions.push((group, Motion { kinetic, momentum: DVec3::new(x, y, z), mass, atoms }));
        }

        let Some(download) = self.atoms else { return Ok(sample) };
        let order = download.apply(&state.frame, sample.system.insert(system.clone())).await?;
        if let Some(readback) = self.energies {
            sample.energies = vec![0.0; order.len()];
            for (&index, value) in order.iter().zip(readback.get().await?) {
                sample.energies[index as usize] = from_fixed(value);
            }
        }
        if let Some(readback) = self.virials {
            let planes = readback.get().await?;
            sample.virials = vec![[0.0; 6]; order.len()];
            for (slot, &index) in order.iter().enumerate() {
                sample.virials[index as usize] =
                    std::array::from_fn(|plane| from_fixed(planes[plane * order.len() + slot]));
            }
        }
        Ok(sample)
    }
}
