//! Taking samples on the GPU, with kernels that only read the state, and decoding them later.
//!
//! The potential is measured before a tick's other work and the rest after it. So, as in LAMMPS, a step that
//! ends by changing the cell reports the energy that its forces were computed with.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, UVec3};

use super::summing::Lowered;
use super::{Handles, Needs, NeighborPass, Sample, Scope, Sums, Totals, Width};
use crate::error::Result;
use crate::evaluator::Evaluator;
use crate::expr::Expr;
use crate::gpu::{Buffer, Dispatch, Readback, wgsl};
use crate::ops::clear;
use crate::potential::{Parts, Quantity, TOTALS};
use crate::state::{
    Batch, Download, FixWords, MAX_FIX_VALUES, MAX_SAMPLE_WORDS, Report, Slot, State, TALLY_WORDS, tallies,
};
use crate::system::{Group, Motion, System};

/// A slot holds a snapshot, then the sums of each term of the force field, the results of `extremes`, those of `motion` for each
/// group, and the sums of formulas.
const TERM_WORDS: usize = TOTALS * TALLY_WORDS;
const EXTREME_WORDS: usize = 2 * TALLY_WORDS;
const MOTION_WORDS: usize = 11 * TALLY_WORDS;

/// Makes and keeps the plans for a run's samples. Their kernels are made when first needed, and last until the step's are
/// bound anew.
pub(crate) struct Sampler {
    snapshot: Dispatch,
    snapshot_words: usize,
    cell_changes: bool,
    /// The words that a sample may take.
    room: usize,
    /// The potential's kernels, and the planes that they add to.
    measuring: HashMap<Quantity, (Vec<Dispatch>, Buffer<Parts>)>,
    sample_plans: HashMap<Needs, Arc<SamplePlan>>,
}

/// How to take a sample that meets some needs.
pub(crate) struct SamplePlan {
    /// What the sample will hold: what was asked for, and what the host needs for sums that the GPU cannot take.
    pub holds: Needs,
    /// The words of the status that it takes.
    pub words: usize,
    snapshot_words: usize,
    /// Where in the slot the results of `extremes` are.
    extremes: usize,
    /// What runs before the tick's other work, and after it.
    pub before: Vec<Dispatch>,
    after: Vec<Dispatch>,
    /// Each with its offset in the slot.
    sums: Vec<(Arc<Sums>, usize)>,
    /// The formulas of the step that the sums read.
    timed: Vec<(Expr, Width)>,
    read_back: Vec<(Quantity, Buffer<Parts>)>,
    /// The values of computes' kernels that are read back.
    passes: Vec<(Handles, Buffer<Parts>)>,
    /// The kernels that leave a histogram, each with its offset in the slot.
    histograms: Vec<(Arc<NeighborPass>, usize)>,
    /// What the force field's per-atom values have been multiplied by.
    sum_scale: f64,
}

/// A sample that has been recorded.
pub(crate) struct PendingSample {
    pub step: i64,
    sample_plan: Arc<SamplePlan>,
    pub slot: Slot,
    atoms: Option<Download>,
    planes: Vec<Readback<Parts>>,
    passes: Vec<Readback<Parts>>,
}

impl Sampler {
    pub fn new(state: &State, fixes: &FixWords, cell_changes: bool, samples_a_tick: usize) -> Result<Self> {
        Ok(Self {
            snapshot: state.snapshot(fixes)?,
            snapshot_words: State::snapshot_words(fixes),
            cell_changes,
            room: MAX_SAMPLE_WORDS / samples_a_tick,
            measuring: HashMap::new(),
            sample_plans: HashMap::new(),
        })
    }

    /// Forgets what depends on a script's variables and computes, which may have been defined anew.
    pub fn forget_formulas(&mut self) {
        self.sample_plans.retain(|needs, _| needs.sums | needs.passes == 0);
    }

    /// The scope has a system, but no atoms.
    #[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]
    pub fn sample_plan(
        &mut self,
        needs: Needs,
        subject: &Evaluator,
        scope: Scope<'_>,
    ) -> Result<Arc<SamplePlan>> {
        if !self.sample_plans.contains_key(&needs) {
            let sample_plan = self.new_sample_plan(needs, subject, scope)?;
            self.sample_plans.insert(needs, Arc::new(sample_plan));
        }
        Ok(self.sample_plans[&needs].clone())
    }

    fn new_sample_plan(&mut self, needs: Needs, subject: &Evaluator, scope: Scope<'_>) -> Result<SamplePlan> {
        let (state, mut holds, mut lowered) = (&subject.state, needs, Vec::new());
        let extremes = self.snapshot_words + subject.forces.terms() * TERM_WORDS;
        // Sums that fall to the host may need the motion of any group.
        let mut room = self.room.saturating_sub(extremes + EXTREME_WORDS + 32 * MOTION_WORDS);
        for sums in scope.names.sums_in(needs) {
            let fits = |wgsl: &Lowered| {
                sums.words() <= room && wgsl.pass.iter().all(|pass| pass.fits(state, &scope))
            };
            let first_timed =
                lowered.last().map_or(MAX_FIX_VALUES, |(_, last): &(_, Lowered)| last.end_of_timed());
            match Lowered::new(&sums, scope, self.cell_changes, first_timed).filter(fits) {
                Some(wgsl) => {
                    room -= sums.words();
                    lowered.push((sums, wgsl));
                }
                None => holds = holds | scope.names.on_host(Needs { sums: sums.bit, ..Needs::NOTHING })?,
            }
        }
        let mut passes = Vec::new();
        for pass in scope.names.passes.each(holds.passes) {
            if pass.fits(state, &scope) && pass.words() <= room {
                room -= pass.words();
                passes.push(pass);
            } else {
                holds.atoms = true;
            }
        }
        let mut sample_plan = SamplePlan {
            holds,
            words: extremes + EXTREME_WORDS,
            snapshot_words: self.snapshot_words,
            extremes,
            before: Vec::new(),
            after: vec![self.snapshot.clone()],
            sums: Vec::new(),
            timed: lowered.iter().flat_map(|(_, wgsl)| wgsl.timed.clone()).collect(),
            read_back: Vec::new(),
            passes: Vec::new(),
            histograms: Vec::new(),
            sum_scale: subject.forces.sum_scale(),
        };

        let mut quantities = holds.quantities();
        quantities.extend(lowered.iter().filter_map(|(_, wgsl)| wgsl.quantity()));
        quantities.extend(holds.totals.then_some(Quantity::Totals));
        quantities.sort_by_key(|quantity| quantity.planes());
        quantities.dedup();
        for quantity in quantities {
            sample_plan.before.extend_from_slice(self.measure(quantity, subject)?);
        }
        let planes = |quantity| &self.measuring[&quantity].1;
        sample_plan.read_back =
            holds.quantities().into_iter().map(|wanted| (wanted, planes(wanted).clone())).collect();

        let totals = state.assembly("totals").sources(&[
            wgsl!("measure/totals"),
            wgsl!("state/tally"),
            wgsl!("state/extent"),
        ]);
        let workgroups = state.atoms().div_ceil(256);
        if holds.totals || scope.view()?.system.cell.follows_atoms() {
            let offset = extremes as u32;
            let extremes = totals.clone().set("OFFSET", offset).set("FORCE_GAIN", sample_plan.force_gain());
            sample_plan.after.push(extremes.dispatch("extremes", workgroups)?);
        }
        for group in Group::each(holds.groups) {
            let motion = totals
                .clone()
                .set("TALLIES", 11)
                .set("GROUP", group.0)
                .set("OFFSET", sample_plan.words as u32);
            sample_plan.after.push(motion.dispatch("motion", workgroups)?);
            sample_plan.words += MOTION_WORDS;
        }
        let mut analysed: Vec<(Arc<NeighborPass>, Buffer<Parts>)> = Vec::new();
        for pass in passes.iter().chain(lowered.iter().flat_map(|(_, wgsl)| &wgsl.pass)) {
            if !analysed.iter().any(|(known, _)| Arc::ptr_eq(known, pass)) {
                let (kernels, values) = pass.kernels(state, &scope, sample_plan.words)?;
                sample_plan.after.extend(kernels);
                sample_plan.histograms.extend((pass.bins > 0).then(|| (pass.clone(), sample_plan.words)));
                sample_plan.words += pass.words();
                analysed.push((pass.clone(), values));
            }
        }
        let values_of =
            |pass| analysed.iter().find(|(known, _)| Arc::ptr_eq(known, pass)).map(|(_, values)| values);
        let read_back = passes.iter().filter(|pass| pass.columns > 0);
        sample_plan.passes =
            read_back.filter_map(|pass| Some((pass.handle, values_of(pass)?.clone()))).collect();
        for (sums, wgsl) in &lowered {
            let shares = wgsl.pass.as_ref().and_then(values_of).or(wgsl.quantity().map(planes));
            sample_plan.after.extend(wgsl.kernels(
                sums,
                state,
                &subject.forces,
                shares,
                sample_plan.words,
            )?);
            sample_plan.sums.push((sums.clone(), sample_plan.words));
            sample_plan.words += sums.words();
        }
        Ok(sample_plan)
    }

    fn measure(
        &mut self,
        quantity: Quantity,
        Evaluator { state, lists, forces }: &Evaluator,
    ) -> Result<&[Dispatch]> {
        if !self.measuring.contains_key(&quantity) {
            let values = Buffer::zeroed(&state.gpu, "per-atom values", quantity.planes() * state.atoms())?;
            let mut kernels = forces.measure(state, lists, quantity, self.snapshot_words, &values)?;
            if !values.is_empty() {
                kernels.insert(0, clear(&state.gpu, &[values.binding()])?);
            }
            self.measuring.insert(quantity, (kernels, values));
        }
        Ok(&self.measuring[&quantity].0)
    }
}

impl SamplePlan {
    /// What forces are multiplied by before their squares are summed. It is 1 unless the potential is very weak, so that the
    /// forces of fixes keep their range.
    fn force_gain(&self) -> f64 {
        (self.sum_scale / 16.0).max(1.0)
    }

    /// The words that its kernels find in the tick, after those of the fixes.
    pub fn values(&self, scope: &Scope<'_>) -> Result<Vec<u32>> {
        let words = self.timed.iter().map(|(expr, width)| scope.number(expr).map(|value| width.words(value)));
        Ok(words.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Records the kernels that see the atoms as they are at this point of a tick.
    pub fn finish(
        self: Arc<Self>,
        batch: &mut Batch,
        state: &State,
        step: i64,
        slot: Slot,
    ) -> Result<PendingSample> {
        batch.run_in(slot, &self.after);
        let planes = self.read_back.iter().map(|(_, planes)| batch.recorder.read(planes));
        let planes = planes.collect::<crate::gpu::Result<_>>()?;
        let passes = self
            .passes
            .iter()
            .map(|(_, values)| batch.recorder.read(values))
            .collect::<crate::gpu::Result<_>>()?;
        let atoms = self.holds.is_per_atom().then(|| state.download(&mut batch.recorder)).transpose()?;
        Ok(PendingSample { step, sample_plan: self, slot, atoms, planes, passes })
    }
}

impl PendingSample {
    pub fn has_atoms(&self) -> bool {
        self.atoms.is_some()
    }

    /// Decodes the sample from its batch's report. The state has taken its snapshot in, and `system` is the
    /// one that was uploaded.
    pub async fn decode(self, report: &Report, state: &State, system: &System) -> Result<Sample> {
        let (sample_plan, slot) = (&self.sample_plan, report.words(self.slot));
        let terms: Vec<_> = slot[sample_plan.snapshot_words..sample_plan.extremes]
            .chunks(TERM_WORDS)
            .map(tallies::<TOTALS>)
            .collect();
        let [energy, virial @ ..] =
            std::array::from_fn::<_, TOTALS, _>(|sum| terms.iter().map(|term| term[sum]).sum());
        let words = &slot[sample_plan.extremes..];
        let ([force_squared], maxima) = (tallies(words), &words[TALLY_WORDS..]);
        let mut sample = Sample { holds: sample_plan.holds, ..Sample::empty(system, self.step) };
        sample.totals = Totals {
            energy,
            virial,
            force_norm: force_squared.sqrt() / sample_plan.force_gain(),
            force_max: f32::from_bits(maxima[6]).into(),
        };
        sample.term_energies = terms.iter().map(|[energy, ..]| *energy).collect();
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

        let Some(download) = self.atoms else { return Ok(sample) };
        let order = download.apply(&state.encoding, sample.system.insert(system.copy())).await?;
        let share = |parts: Parts| parts.value() / sample_plan.sum_scale;
        for ((quantity, _), readback) in sample_plan.read_back.iter().zip(self.planes) {
            let planes = readback.get().await?;
            sample.energies = in_order::<1>(&planes, &order, share).into_flattened();
            match quantity {
                Quantity::Virials => sample.virials = in_order(&planes[order.len()..], &order, share),
                Quantity::Centroids => sample.centroids = in_order(&planes[order.len()..], &order, share),
                Quantity::Totals | Quantity::Energies => {}
            }
        }
        for (&(handle, _), readback) in sample_plan.passes.iter().zip(self.passes) {
            let planes = readback.get().await?;
            let column = |plane: &[Parts]| in_order::<1>(plane, &order, Parts::float).into_flattened();
            sample.passes.push((handle, Arc::new(planes.chunks(order.len().max(1)).map(column).collect())));
        }
        Ok(sample)
    }
}

/// The first `N` planes as a row for each atom, given each stored atom's place in the system.
fn in_order<const N: usize>(planes: &[Parts], order: &[u32], value: impl Fn(Parts) -> f64) -> Vec<[f64; N]> {
    let mut rows = vec![[0.0; N]; order.len()];
    for (slot, &index) in order.iter().enumerate() {
        rows[index as usize] = std::array::from_fn(|plane| value(planes[plane * order.len() + slot]));
    }
    rows
}
