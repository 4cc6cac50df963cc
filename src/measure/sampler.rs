//! Taking samples on the GPU, with kernels that change nothing of the dynamics, and decoding them later.
//!
//! The potential is measured before a tick's other work and the rest after it. So, as in LAMMPS, a step that
//! ends by changing the cell reports the energy that its forces were computed with.

use std::collections::HashMap;
use std::collections::hash_map::Entry::Vacant;
use std::sync::Arc;

use glam::{DVec3, UVec3};

use super::formula_kernel::{Lowered, Lowerer, Measured};
use super::summing::Summing;
use super::{Handles, Needs, NeighborPass, Sample, Scope, Selection, Sums, Totals, Update, Width};
use crate::error::Result;
use crate::evaluator::Evaluator;
use crate::expr::Expr;
use crate::gpu::{Buffer, Dispatch, Readback, wgsl};
use crate::ops::clear;
use crate::potential::{Parts, Quantity, TOTALS, TermEnergy};
use crate::state::{
    Batch, Download, Entry, FixWords, MAX_SAMPLE_WORDS, Report, Slot, State, TALLY_WORDS, floats, tallies,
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
    passes: Vec<(Arc<NeighborPass>, Buffer<Parts>)>,
    /// The kernels that leave a histogram, each with its offset in the slot.
    histograms: Vec<(Arc<NeighborPass>, usize)>,
    /// Each with its rows, and the offset of their count in the slot.
    selections: Vec<(Arc<Selection>, Buffer<Entry>, usize)>,
    /// Whether the host makes the updates, so that the next step must wait for it.
    pub updates_on_host: bool,
    /// What the force field's per-atom values have been multiplied by.
    sum_scale: f64,
}

/// A sample that has been recorded.
pub(crate) struct PendingSample {
    pub step: i64,
    sample_plan: Arc<SamplePlan>,
    pub slot: Slot,
    atoms: Option<Download>,
    forces: Option<Readback<Entry>>,
    planes: Vec<Readback<Parts>>,
    passes: Vec<Readback<Parts>>,
    /// Copies of the selections' rows, which stay on the GPU until their counts are known.
    selected: Vec<Buffer<Entry>>,
}

/// How the work for some needs is shared out.
struct Division {
    /// What the host must be given.
    holds: Needs,
    /// What the GPU does.
    passes: Vec<Arc<NeighborPass>>,
    updates: Vec<(Arc<Update>, Lowered)>,
    sums: Vec<(Arc<Sums>, Summing)>,
    selections: Vec<(Arc<Selection>, Lowered)>,
    timed: Vec<(Expr, Width)>,
}

impl Division {
    /// `room` is in words of the sample's slot.
    fn new(
        needs: Needs,
        state: &State,
        scope: Scope<'_>,
        cell_changes: bool,
        mut room: usize,
    ) -> Result<Self> {
        let (names, mut lowerer, mut left) =
            (scope.names, Lowerer::new(scope, state, cell_changes), Needs::NOTHING);
        let lower = |update: Arc<Update>| {
            let has_room = lowerer.has_room_for(update.formulas.len() * size_of::<Parts>());
            lowerer.lower_all(&update.formulas).filter(|_| has_room).map(|lowered| (update, lowered))
        };
        // What follows an update of the host's must be the host's too.
        let updates: Option<Vec<_>> = names.updates_in(needs).into_iter().map(lower).collect();
        left.updates = if updates.is_none() { needs.updates } else { 0 };
        let (mut sums, mut selections) = (Vec::new(), Vec::new());
        for wanted in names.sums_in(needs) {
            match (updates.is_some() && wanted.words() <= room)
                .then(|| Summing::new(&wanted, &mut lowerer))
                .flatten()
            {
                Some(summing) => {
                    room -= wanted.words();
                    sums.push((wanted, summing));
                }
                None => left.sums |= wanted.bit,
            }
        }
        for wanted in names.selections.each(needs.selections) {
            match (updates.is_some() && state.atoms() > 0).then(|| wanted.lower(&mut lowerer)).flatten() {
                Some(lowered) => selections.push((wanted, lowered)),
                None => left.selections |= wanted.handle,
            }
        }
        let (mut holds, mut passes) = (needs | names.on_host(left)?, Vec::new());
        for pass in names.passes.each(holds.passes) {
            if pass.fits(state, &scope) && pass.words() <= room {
                room -= pass.words();
                passes.push(pass);
            } else {
                holds.atoms = true;
            }
        }
        Ok(Self {
            holds,
            passes,
            updates: updates.unwrap_or_default(),
            sums,
            selections,
            timed: lowerer.timed,
        })
    }

    fn formulas(&self) -> impl Iterator<Item = &Lowered> {
        let of_sums = self.sums.iter().map(|(_, summing)| &summing.formulas);
        self.updates
            .iter()
            .map(|(_, lowered)| lowered)
            .chain(of_sums)
            .chain(self.selections.iter().map(|(_, lowered)| lowered))
    }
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
        self.sample_plans
            .retain(|needs, _| needs.sums | needs.passes | needs.updates | needs.selections == 0);
    }

    /// The scope has a system, but no atoms.
    #[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]
    pub fn sample_plan(
        &mut self,
        needs: Needs,
        subject: &Evaluator,
        scope: Scope<'_>,
    ) -> Result<Arc<SamplePlan>> {
        if let Some(known) = self.sample_plans.get(&needs) {
            return Ok(known.clone());
        }
        let sample_plan = Arc::new(self.new_sample_plan(needs, subject, scope)?);
        // The host evaluates a pass that is not ready, which makes it so.
        if scope.names.passes.each(sample_plan.holds.passes).iter().all(|pass| pass.is_ready()) {
            self.sample_plans.insert(needs, sample_plan.clone());
        }
        Ok(sample_plan)
    }

    fn new_sample_plan(&mut self, needs: Needs, subject: &Evaluator, scope: Scope<'_>) -> Result<SamplePlan> {
        let (state, extremes) = (&subject.state, self.snapshot_words + subject.forces.terms() * TERM_WORDS);
        // Sums that fall to the host may need the motion of any group, and each pass and selection a few words.
        let room = self
            .room
            .saturating_sub(extremes + EXTREME_WORDS + 32 * MOTION_WORDS + 16 * Handles::BITS as usize);
        let work = Division::new(needs, state, scope, self.cell_changes, room)?;
        let (holds, sum_scale) = (work.holds, subject.forces.sum_scale());
        let mut sample_plan = SamplePlan {
            holds,
            words: extremes + EXTREME_WORDS,
            snapshot_words: self.snapshot_words,
            extremes,
            before: Vec::new(),
            after: vec![self.snapshot.clone()],
            sums: Vec::new(),
            timed: work.timed.clone(),
            read_back: Vec::new(),
            passes: Vec::new(),
            histograms: Vec::new(),
            selections: Vec::new(),
            updates_on_host: holds.updates != 0 && work.updates.is_empty(),
            sum_scale,
        };

        let mut measured = Measured { state, sum_scale, potential: HashMap::new(), passes: Vec::new() };
        let of_formulas = work.formulas().fold(Needs::NOTHING, |needs, lowered| needs | lowered.needs());
        for quantity in [
            holds.totals.then_some(Quantity::Totals).as_slice(),
            &holds.quantities(),
            &of_formulas.quantities(),
        ]
        .concat()
        {
            if let Vacant(place) = measured.potential.entry(quantity) {
                sample_plan.before.extend_from_slice(self.measure(quantity, subject)?);
                place.insert(self.measuring[&quantity].1.clone());
            }
        }
        sample_plan.read_back = holds
            .quantities()
            .into_iter()
            .map(|wanted| (wanted, measured.potential[&wanted].clone()))
            .collect();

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
        sample_plan.add_analysis(&work, measured, &scope)?;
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
    /// Adds the kernels of computes, and then those of the formulas that may read them.
    fn add_analysis(&mut self, work: &Division, mut measured: Measured<'_>, scope: &Scope<'_>) -> Result<()> {
        for pass in work.passes.iter().chain(work.formulas().flat_map(Lowered::passes)) {
            if measured.of_pass(pass).is_none() {
                let (kernels, values) = pass.kernels(measured.state, scope, self.words)?;
                self.after.extend(kernels);
                self.histograms.extend((pass.bins > 0).then(|| (pass.clone(), self.words)));
                self.words += pass.words();
                measured.passes.push((pass.clone(), values));
            }
        }
        let read_back = work.passes.iter().filter(|pass| pass.columns > 0 && work.holds.is_per_atom());
        self.passes =
            read_back.filter_map(|pass| Some((pass.clone(), measured.of_pass(pass)?.clone()))).collect();
        for (update, formulas) in &work.updates {
            self.after.extend(update.kernels(formulas, &measured, scope.view()?.system)?);
        }
        for (sums, summing) in &work.sums {
            self.after.extend(summing.kernels(sums, &measured, self.words)?);
            self.sums.push((sums.clone(), self.words));
            self.words += sums.words();
        }
        for (selection, formulas) in &work.selections {
            let (kernels, rows) = selection.kernels(formulas, &measured, self.words)?;
            self.after.extend(kernels);
            self.selections.push((selection.clone(), rows, self.words));
            self.words += 1;
        }
        Ok(())
    }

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
            .map(|(pass, values)| batch.recorder.read_start(values, pass.columns * state.atoms()))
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

    /// Decodes the sample from its batch's report. The state has taken its snapshot in, and `system` is the
    /// one that was uploaded. If the atoms have been fetched, each stored atom's index in that comes too.
    pub async fn decode(self, report: &Report, state: &State, system: &System) -> Result<(Sample, Vec<u32>)> {
        let (sample_plan, slot) = (&self.sample_plan, report.words(self.slot));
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
            let columns = selection.fetch(rows, slot[*offset] as usize, state, system, &sample.cell).await?;
            sample.selections.push((selection.handle, columns));
        }
        if let Some(forces) = self.forces {
            sample.forces = forces.get().await?.iter().map(|entry| floats(entry).as_dvec3()).collect();
        }
        let Some(download) = self.atoms else { return Ok((sample, Vec::new())) };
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
        for ((pass, _), readback) in sample_plan.passes.iter().zip(self.passes) {
            let planes = readback.get().await?;
            let column = |plane: &[Parts]| in_order::<1>(plane, &order, Parts::float).into_flattened();
            sample
                .passes
                .push((pass.handle, Arc::new(planes.chunks(order.len().max(1)).map(column).collect())));
        }
        Ok((sample, order))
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
