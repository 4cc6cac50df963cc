//! A sample on its way from the GPU, and decoding it.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DVec3, UVec3};

use super::sampler::{EXTREME_WORDS, MOTION_WORDS, SamplePlan, TERM_WORDS};
use super::{Sample, Totals};
use crate::domain::{add_words, raise_words};
use crate::error::Result;
use crate::gpu::{Buffer, Readback};
use crate::potential::{Parts, Quantity, TOTALS, TermEnergy};
use crate::state::{
    Batch, Download, Entry, Planes, Report, Slot, State, Storage, TALLY_WORDS, floats, tallies,
};
use crate::system::{Group, Motion, System};

/// A sample that has been recorded.
pub(crate) struct PendingSample {
    pub step: i64,
    sample_plan: Arc<SamplePlan>,
    slot: Slot,
    atoms: Option<Download>,
    forces: Option<Readback<Entry>>,
    planes: Vec<Planes<Parts>>,
    passes: Vec<Planes<Parts>>,
    /// Copies of the selections' rows, which stay on the GPU until their counts are known.
    selected: Vec<Buffer<Entry>>,
}

/// A sample's words in its batch's report.
pub(crate) struct Slots<'a> {
    /// As they would be if one GPU had all the atoms.
    pub whole: Cow<'a, [u32]>,
    of_ranks: Vec<&'a [u32]>,
}

impl SamplePlan {
    /// Records the kernels that see the atoms as they are at this point of a tick.
    pub fn finish(
        self: Arc<Self>,
        batch: &mut Batch,
        state: &State,
        step: i64,
        slot: Slot,
    ) -> Result<PendingSample> {
        batch.run_in(slot, &self.after);
        let planes = self
            .read_back
            .iter()
            .map(|(quantity, planes)| state.keep(&mut batch.recorder, planes, quantity.planes(), true));
        let planes = planes.collect::<crate::gpu::Result<_>>()?;
        let passes = self
            .passes
            .iter()
            .map(|(pass, values)| state.keep(&mut batch.recorder, values, pass.columns, true))
            .collect::<crate::gpu::Result<_>>()?;
        let atoms = self.holds.is_per_atom().then(|| state.download(&mut batch.recorder)).transpose()?;
        let forces = self
            .holds
            .forces
            .then(|| batch.recorder.read_start(state.forces(), state.atoms()))
            .transpose()?;
        let mut selected = Vec::new();
        for (_, rows, _) in &self.selections {
            let copy = selected.push_mut(Buffer::zeroed(&state.gpu, "copy of selected atoms", rows.len())?);
            batch.recorder.copy(rows, copy)?;
        }
        Ok(PendingSample { step, sample_plan: self, slot, atoms, forces, planes, passes, selected })
    }
}

impl PendingSample {
    pub fn has_atoms(&self) -> bool {
        self.atoms.is_some() || !self.selected.is_empty()
    }

    pub fn updates_on_host(&self) -> bool {
        self.sample_plan.updates_on_host
    }

    pub fn slots<'a>(&self, report: &'a Report) -> Slots<'a> {
        let (sample_plan, of_ranks) = (&self.sample_plan, report.words(self.slot));
        let mut whole = Cow::from(&of_ranks[0][..sample_plan.words]);
        for words in &of_ranks[1..] {
            for sums in &sample_plan.partial {
                add_words(&mut whole.to_mut()[sums.clone()], &words[sums.clone()]);
            }
            let maxima = sample_plan.extremes + TALLY_WORDS..sample_plan.extremes + EXTREME_WORDS;
            raise_words(&mut whole.to_mut()[maxima.clone()], &words[maxima]);
        }
        Slots { whole, of_ranks }
    }

    /// The state has taken the sample's snapshot in, and `system` is the one that was uploaded. If that is large, the sample shares its atoms, which
    /// are brought up to date.
    pub async fn decode(
        self,
        slots: Slots<'_>,
        state: &State,
        system: &mut System,
    ) -> Result<(Sample, Storage)> {
        let (sample_plan, slot) = (&self.sample_plan, &slots.whole[..]);
        let terms: Vec<_> = slot[sample_plan.snapshot_words..sample_plan.extremes]
            .chunks(TERM_WORDS)
            .map(tallies::<TOTALS>)
            .collect();
        let [energy, virial @ .., _, _, _, coulomb] =
            std::array::from_fn::<_, TOTALS, _>(|sum| terms.iter().map(|term| term[sum]).sum());
        let words = &slot[sample_plan.extremes..];
        let ([force_squared], maxima) = (tallies(words), &words[TALLY_WORDS..]);
        let mut sample = Sample { holds: sample_plan.holds, ..Sample::empty(system, self.step) };
        sample.totals = Totals {
            energy,
            tail: 0.0,
            coulomb,
            long_range: terms.last().filter(|_| system.splitting.is_some()).map_or(0.0, |term| term[0]),
            virial,
            force_norm: force_squared.sqrt() / sample_plan.force_gain(),
            force_max: f32::from_bits(maxima[6]).into(),
        };
        sample.term_energies = terms.into_iter().map(TermEnergy::of_totals).collect();
        state
            .encoding
            .update(&mut sample.cell, [!UVec3::from_slice(&maxima[3..]), UVec3::from_slice(maxima)]);
        for (rank, group) in Group::each(sample_plan.holds.groups).enumerate() {
            let [kinetic @ .., x, y, z, mass, atoms] =
                tallies::<11>(&words[EXTREME_WORDS + rank * MOTION_WORDS..]);
            sample.motions.push((group, Motion { kinetic, momentum: DVec3::new(x, y, z), mass, atoms }));
        }
        sample.sums = sample_plan
            .sums
            .iter()
            .map(|(sums, offset)| (sums.bit, Arc::new(sums.decode(&slot[*offset..]))))
            .collect();
        let histograms = sample_plan.histograms.iter();
        sample.histograms =
            histograms.map(|(pass, offset)| (pass.handle, pass.decode(&slot[*offset..]))).collect();

        for ((selection, _, offset), rows) in sample_plan.selections.iter().zip(&self.selected) {
            let counts = slots.of_ranks.iter().map(|words| words[*offset] as usize);
            let columns = selection.fetch(rows, counts, state, system, &sample.cell).await?;
            sample.selections.push((selection.handle, columns));
        }
        if let Some(forces) = self.forces {
            sample.forces = forces.get().await?.iter().map(|entry| floats(entry).as_dvec3()).collect();
        }
        let Some(download) = self.atoms else { return Ok((sample, Storage::default())) };
        // An atom that moves and comes back exactly would otherwise lose the digits that only the host has, so a copy is better where it is cheap.
        let mut copy = (!state.is_large()).then(|| system.clone());
        let storage = download.apply(state, copy.as_mut().unwrap_or(system)).await?;
        let atoms = sample.system.insert(copy.unwrap_or_else(|| system.clone())).atoms.len();
        for (&(quantity, _), planes) in sample_plan.read_back.iter().zip(self.planes) {
            let Sample { energies, virials, centroids, .. } = &mut sample;
            *energies = vec![0.0; atoms];
            match quantity {
                Quantity::Virials => *virials = vec![[0.0; _]; atoms],
                Quantity::Centroids => *centroids = vec![[0.0; _]; atoms],
                Quantity::Totals | Quantity::Energies => {}
            }
            let take = |plane: usize, atom: usize, parts: Parts| {
                *match (plane, quantity) {
                    (0, _) => &mut energies[atom],
                    (_, Quantity::Centroids) => &mut centroids[atom][plane - 1],
                    _ => &mut virials[atom][plane - 1],
                } = parts.value() / sample_plan.sum_scale;
            };
            planes.for_each(&state.gpu, &storage, take).await?;
        }
        for ((pass, _), planes) in sample_plan.passes.iter().zip(self.passes) {
            let mut columns = vec![vec![0.0; atoms]; pass.columns];
            planes
                .for_each(&state.gpu, &storage, |column, atom, parts| columns[column][atom] = parts.float())
                .await?;
            sample.passes.push((pass.handle, Arc::new(columns)));
        }
        Ok((sample, storage))
    }
}
