//! Taking samples on the GPU, with kernels that change nothing of the dynamics.
//!
//! The potential is measured before a tick's other work and the rest after it. So, as in LAMMPS, a step that
//! ends by changing the cell reports the energy that its forces were computed with.

use std::collections::HashMap;
use std::collections::hash_map::Entry::Vacant;
use std::ops::Range;
use std::sync::Arc;

use super::formula_kernel::{Lowered, Lowerer, Measured};
use super::summing::Summing;
use super::{Handles, Needs, NeighborPass, Scope, Selection, Sums, Update, Width};
use crate::error::Result;
use crate::evaluator::Evaluator;
use crate::expr::Expr;
use crate::gpu::{Buffer, Dispatch, wgsl};
use crate::ops::clear;
use crate::potential::{Parts, Quantity, TOTALS};
use crate::state::{Entry, FixWords, MAX_SAMPLE_WORDS, State, TALLY_WORDS};
use crate::system::Group;

/// A slot holds a snapshot, then the sums of each term of the force field, the results of `extremes`, those of `motion` for each
/// group, and the sums of formulas.
pub(super) const TERM_WORDS: usize = TOTALS * TALLY_WORDS;
pub(super) const EXTREME_WORDS: usize = 2 * TALLY_WORDS;
pub(super) const MOTION_WORDS: usize = 11 * TALLY_WORDS;

/// Makes and keeps the plans for a run's samples. Their kernels are made when first needed, and last until the step's are
/// bound anew.
pub(crate) struct Sampler {
    snapshot: Dispatch,
    /// Where in a snapshot the fixes' sums start, and its end.
    first_tally: usize,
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
    pub(super) snapshot_words: usize,
    /// Where in the slot the results of `extremes` are.
    pub(super) extremes: usize,
    /// The parts of the slot that each rank has its own sums in.
    pub(super) partial: Vec<Range<usize>>,
    /// What runs before the tick's other work, and after it.
    pub before: Vec<Dispatch>,
    pub(super) after: Vec<Dispatch>,
    /// Each with its offset in the slot.
    pub(super) sums: Vec<(Arc<Sums>, usize)>,
    /// The formulas of the step that the sums read.
    timed: Vec<(Expr, Width)>,
    pub(super) read_back: Vec<(Quantity, Buffer<Parts>)>,
    /// The values of computes' kernels that are read back.
    pub(super) passes: Vec<(Arc<NeighborPass>, Buffer<Parts>)>,
    /// The kernels that leave a histogram, each with its offset in the slot.
    pub(super) histograms: Vec<(Arc<NeighborPass>, usize)>,
    /// Each with its rows, and the offset of their count in the slot.
    pub(super) selections: Vec<(Arc<Selection>, Buffer<Entry>, usize)>,
    /// Whether the host makes the updates, so that the next step must wait for it.
    pub updates_on_host: bool,
    /// What the force field's per-atom values have been multiplied by.
    pub(super) sum_scale: f64,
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
        // Ranks do not keep the atoms in order.
        if state.domains().is_some() || state.is_large() {
            holds.atoms |= std::mem::take(&mut holds.forces);
        }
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
            first_tally: State::snapshot_words(fixes) - fixes.tallies.len(),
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

    pub fn forget_kernels(&mut self) {
        (self.sample_plans, self.measuring) = Default::default();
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
            partial: vec![self.first_tally..extremes + TALLY_WORDS; 1],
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
        let workgroups = state.slots().div_ceil(256);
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
            sample_plan.partial.push(sample_plan.words..sample_plan.words + MOTION_WORDS);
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
            let values = Buffer::zeroed(&state.gpu, "per-atom values", quantity.planes() * state.slots())?;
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
                self.partial.push(self.words..self.words + pass.words());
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
    pub(super) fn force_gain(&self) -> f64 {
        (self.sum_scale / 16.0).max(1.0)
    }

    /// The words that its kernels find in the tick, after those of the fixes.
    pub fn values(&self, scope: &Scope<'_>) -> Result<Vec<u32>> {
        let words = self.timed.iter().map(|(expr, width)| scope.number(expr).map(|value| width.words(value)));
        Ok(words.collect::<Result<Vec<_>>>()?.concat())
    }
}
