//! Taking samples on the GPU, with kernels that only read the state, and decoding them later.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use glam::UVec3;

use super::{Needs, Sample, Totals};
use crate::error::Result;
use crate::gpu::{Buffer, Dispatch, Readback, wgsl};
use crate::neighbor::Lists;
use crate::ops::from_fixed;
use crate::potential::{ForceKernels, Quantity};
use crate::state::{Batch, Download, Report, State, TALLY_WORDS, tallies};
use crate::system::System;

/// A sample's words hold the potential's seven sums, then the seven sums and seven maxima of `totals.wgsl`.
const SUMS_OFFSET: usize = 7 * TALLY_WORDS;
const MAXIMA_OFFSET: usize = SUMS_OFFSET + 7 * TALLY_WORDS;

pub(crate) struct Sampler {
    totals: Dispatch,
    /// The potential's kernels and the planes that they add to, each made when first needed.
    measuring: HashMap<Quantity, (Vec<Dispatch>, Buffer<i64>)>,
}

/// A sample that has been recorded.
pub(crate) struct PendingSample {
    step: i64,
    needs: Needs,
    slot: usize,
    atoms: Option<Download>,
    energies: Option<Readback<i64>>,
    virials: Option<Readback<i64>>,
}

impl Sampler {
    /// The words of the status that a sample takes.
    pub const WORDS: usize = MAXIMA_OFFSET + 7;

    pub fn new(state: &State) -> Result<Self> {
        let assembly = state
            .assembly("totals")
            .sources(&[wgsl!("measure/totals"), wgsl!("state/tally")])
            .set("TALLIES", 7);
        let assembly =
            assembly.set("SUMS_OFFSET", SUMS_OFFSET as u32).set("MAXIMA_OFFSET", MAXIMA_OFFSET as u32);
        Ok(Self {
            totals: assembly.dispatch("totals", state.atoms().div_ceil(256))?,
            measuring: HashMap::new(),
        })
    }

    /// Records a sample in the batch's latest tick, whose words are at `slot`.
    pub fn record(
        &mut self,
        batch: &mut Batch,
        (state, lists, forces): (&State, &Lists, &ForceKernels),
        (step, needs, slot): (i64, Needs, usize),
    ) -> Result<PendingSample> {
        batch.run(std::slice::from_ref(&self.totals));
        let mut measure = |quantity, needed: bool, planes: usize| -> Result<Option<Readback<i64>>> {
            if !needed {
                return Ok(None);
            }
            let (kernels, values) = match self.measuring.entry(quantity) {
                Entry::Occupied(made) => made.into_mut(),
                Entry::Vacant(place) => {
                    let values = Buffer::zeroed(&state.gpu, "per-atom values", planes * state.atoms())?;
                    place.insert((forces.measure(state, lists, quantity, &values)?, values))
                }
            };
            batch.run(kernels);
            if planes == 0 {
                return Ok(None);
            }
            let readback = batch.recorder.read(values)?;
            batch.recorder.encoder().clear_buffer(values.raw(), 0, None);
            Ok(Some(readback))
        };
        measure(Quantity::Totals, needs.totals, 0)?;
        let energies = measure(Quantity::Energies, needs.energies, 1)?;
        let virials = measure(Quantity::Virials, needs.virials, 6)?;
        let atoms = needs.is_per_atom().then(|| state.download(&mut batch.recorder)).transpose()?;
        Ok(PendingSample { step, needs, slot, atoms, energies, virials })
    }
}

impl PendingSample {
    /// Decodes the sample, from its batch's report and the system that was uploaded.
    pub async fn decode(self, report: &Report, state: &State, system: &System) -> Result<Sample> {
        let words = report.words(self.slot);
        let [energy, virial @ ..] = tallies::<7>(words);
        let [kinetic @ .., force_squared] = tallies::<7>(&words[SUMS_OFFSET..]);
        let maxima = &words[MAXIMA_OFFSET..];
        let mut sample = Sample::of(system, self.step, self.needs);
        sample.totals = Totals {
            energy,
            virial,
            kinetic,
            force_norm: force_squared.sqrt(),
            force_max: f32::from_bits(maxima[6]).into(),
        };
        state
            .frame
            .shrink_wrap(&mut sample.cell, [!UVec3::from_slice(&maxima[3..]), UVec3::from_slice(maxima)]);

        let (Some(download), Some(system)) = (self.atoms, &mut sample.system) else { return Ok(sample) };
        system.cell = sample.cell.clone();
        let order = download.apply(system).await?;
        if let Some(readback) = self.energies {
            for (&index, value) in order.iter().zip(readback.get().await?) {
                sample.energies[index as usize] = from_fixed(value);
            }
        }
        if let Some(readback) = self.virials {
            let planes = readback.get().await?;
            for (slot, &index) in order.iter().enumerate() {
                sample.virials[index as usize] =
                    std::array::from_fn(|plane| from_fixed(planes[plane * order.len() + slot]));
            }
        }
        Ok(sample)
    }
}
