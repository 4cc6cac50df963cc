//! The host's side of `wgsl/state/control.wgsl` and `tally.wgsl`: ticks going out, and status coming back.

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, UVec4};

use crate::domain::{TickDuties, add_words, raise_words};
use crate::gpu::{
    Assembly, Binding, Buffer, Dispatch, Gpu, Layout, Readback, Recorder, Result, shared_constants,
    shared_struct, wgsl,
};

/// The most ticks in one submission, with a tick counted once for each of its slots.
const MAX_TICKS: usize = 128;
/// The words of `status.words`.
const STATUS_WORDS: usize = 98_304;
/// The words that one sum over atoms takes.
pub(crate) const TALLY_WORDS: usize = 8;

/// The most sums that the fixes may have. Theirs are the first words, which outlast a batch.
pub(crate) const MAX_TALLIES: usize = 511;
/// Where the step keeps the highest position words and the complements of the lowest.
pub(crate) const EXTENT_WORD: usize = MAX_TALLIES * TALLY_WORDS;
/// Where the fixes' maxima over atoms are, and how many there may be.
pub(crate) const MAXIMA_WORD: usize = EXTENT_WORD + 8;
pub(crate) const MOST_MAXIMA: usize = 8;
/// Where `wgsl/dynamics/global_fused.wgsl` counts.
pub(crate) const ARRIVALS_WORD: usize = MAXIMA_WORD + MOST_MAXIMA;
/// Where the long-range solver sums three moments of a slab's charges.
pub(crate) const SLAB_WORD: usize = (ARRIVALS_WORD + 1).next_multiple_of(TALLY_WORDS);
const LASTING_WORDS: usize = SLAB_WORD + 3 * TALLY_WORDS;
/// The most words that one sample may take.
pub(crate) const MAX_SAMPLE_WORDS: usize = STATUS_WORDS - LASTING_WORDS;
/// The most walks over neighbours that the terms of a force field may have in all.
pub(crate) const MAX_WALKS: usize = 32;
/// The most words that the host can tabulate for one tick, and those of them that are for the fixes. The rest are for samples.
pub(crate) const MAX_TICK_VALUES: usize = 312;
pub(crate) const MAX_FIX_VALUES: usize = 248;

shared_constants! {
    /// What a tick does, as bits.
    pub(crate) mod action {
        COMPUTE_FORCES = 1;
        FINISH_STEP = 2;
        START_STEP = 4;
        REBUILD_FOLLOWS = 8;
        /// With `COMPUTE_FORCES`, at the first step of a run that does not simply go on from the last.
        SET_UP = 16;
        /// The lists have just been rebuilt.
        REBUILT = 32;
    }
}

shared_constants! {
    /// Why work has halted, as bits.
    pub(crate) mod reason {
        LIST_IS_STALE = 1;
        LIST_IS_FULL = 2;
        SHORT_LIST_IS_FULL = 4;
        /// An atom has left the room that the encoding has beyond a free surface.
        PAST_THE_FENCE = 8;
        /// A force or a term of a sum is too large for its fixed-point number.
        OUT_OF_RANGE = 16;
        /// An atom would move too far in one step.
        RUNAWAY = 32;
        /// The cell has become too thin for the encoding, or has left the range that the mesh of charges was chosen for.
        OUTGROWN = 64;
        TOO_SKEWED = 128;
        CELL_RUNAWAY = 256;
        /// A fix's WGSL has used more sums than the fix asked for.
        PAST_ITS_SUMS = 512;
        /// A minimiser has done what it was asked to.
        AT_REST = 1024;
        /// The charge at a point of the mesh, or its energy, is too large.
        MESH_IS_FULL = 2048;
        /// This bit and those above it stand for the errors that the run's fixes have registered.
        FIRST_OF_FIXES = 4096;
    }
}

shared_struct! {
    struct Tick {
        index: u32,
        actions: u32,
        /// Where a sample's numbers go in `status.words`.
        slot: u32,
        /// For a rebuild, how many steps ahead of each atom its anchor is put.
        lead: f32,
        /// A 64-bit count that is never reset, for random numbers.
        steps_taken: UVec2,
        /// Always 0, which compilers cannot know.
        zero: u32,
        /// What the host has worked out for this step, for the fixes and the sample. Only as much is stored as they read.
        values: [UVec4; MAX_TICK_VALUES / 4],
    }
}

/// The words of a [`Tick`] before its values.
const TICK_HEAD_WORDS: usize = Tick::WORDS - MAX_TICK_VALUES;

/// What a tick's kernels are told.
pub(crate) struct Orders<'a> {
    pub actions: u32,
    pub steps_taken: u64,
    /// For a rebuild, how many steps ahead of each atom its anchor is put.
    pub lead: f32,
    /// What the host has worked out for the fixes.
    pub values: &'a [u32],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Header {
    pub halt: u32,
    pub reasons: u32,
    /// A slot. In a report, it counts on from one rank's slots into the next's.
    pub culprit: u32,
    /// With `LIST_IS_FULL`, whether the system's domains must be cut anew.
    pub domain_is_full: u32,
    pub list_needed: [u32; MAX_WALKS],
    pub neighbors_needed: [u32; MAX_WALKS],
    pub drift_used: f32,
}

const HEADER_WORDS: usize = size_of::<Header>() / 4;

pub(crate) struct Control {
    ticks: Buffer<u32>,
    status: Buffer<u32>,
    next_index: u32,
    /// The words that the latest batch has used, and the next must clear.
    words_used: usize,
}

/// One submission of ticks, being recorded.
pub(crate) struct Batch {
    pub recorder: Recorder,
    /// A [`Tick`] for each slot, each at a multiple of `alignment`.
    entries: Vec<u32>,
    alignment: usize,
    slots: usize,
    /// The latest tick's first slot.
    latest: Slot,
    first_index: u32,
    ticks: usize,
    words_used: usize,
}

/// Zeroed words of the status that a tick's kernels may add to.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    /// Where its [`Tick`] starts among the batch's.
    entry: usize,
    word: usize,
}

/// A batch that the GPU has been given.
pub(crate) struct Submitted {
    first_index: u32,
    /// Each rank's.
    statuses: Vec<Readback<u32>>,
}

/// How a batch went.
pub(crate) struct Report {
    pub header: Header,
    /// How many ticks, counted from its first, were allowed to run.
    pub ticks_run: usize,
    /// For each rank, the header and then the slots.
    statuses: Vec<Vec<u32>>,
}

impl Control {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let ticks = Buffer::zeroed(gpu, "ticks", MAX_TICKS * Tick::WORDS)?;
        let mut control = Self {
            ticks,
            status: Buffer::zeroed(gpu, "status", HEADER_WORDS + STATUS_WORDS)?,
            next_index: 0,
            words_used: LASTING_WORDS,
        };
        control.reset(gpu)?;
        Ok(control)
    }

    /// Lifts a halt and numbers ticks from 0 again, for the batches submitted from now on.
    pub fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        self.next_index = 0;
        self.status.write(
            gpu,
            0,
            bytemuck::cast_slice(&[Header { halt: u32::MAX, culprit: u32::MAX, ..Header::zeroed() }]),
        )
    }

    /// Whether the ticks' numbers are running out.
    pub fn needs_reset(&self) -> bool {
        self.next_index > u32::MAX / 2
    }

    pub fn include<'a>(&'a self, assembly: Assembly<'a>) -> Assembly<'a> {
        assembly
            .declare::<Tick>()
            .sources(&[action::WGSL, reason::WGSL, wgsl!("state/control")])
            .bind_dynamic("tick", self.ticks.part(0..Tick::WORDS))
            .bind("status", &self.status)
    }

    /// The tick to halt at, the reasons and the culprit.
    pub fn halt(&self) -> Binding<'_> {
        self.status.part(0..3)
    }

    pub fn domain_is_full(&self) -> Binding<'_> {
        let word = std::mem::offset_of!(Header, domain_is_full) / 4;
        self.status.part(word..word + 1)
    }

    /// The words of some of the fixes' sums.
    pub fn tallies(&self, sums: std::ops::Range<usize>) -> Binding<'_> {
        self.status.part(HEADER_WORDS + TALLY_WORDS * sums.start..HEADER_WORDS + TALLY_WORDS * sums.end)
    }

    /// Those of the atoms' extent and of the fixes' maxima.
    pub fn maxima(&self) -> Binding<'_> {
        self.status.part(HEADER_WORDS + EXTENT_WORD..HEADER_WORDS + ARRIVALS_WORD)
    }

    /// Sets the fixes' sums, and zeroes the other words that outlast a batch. Each rank has a part of a sum, and here the first gets all.
    pub fn write_tallies(&self, gpu: &Gpu, tallies: &[u32]) -> Result<()> {
        let is_used = tallies.iter().any(|&word| word != 0);
        self.status.write_zeros(gpu, HEADER_WORDS..HEADER_WORDS + LASTING_WORDS)?;
        if is_used { self.status.write(&gpu.on_ranks(0..1), HEADER_WORDS, tallies) } else { Ok(()) }
    }

    pub async fn read_tallies(&self, gpu: &Gpu) -> Result<Vec<u32>> {
        let mut recorder = gpu.recorder();
        let parts = recorder.read_each(gpu, &[self.tallies(0..MAX_TALLIES)], EXTENT_WORD)?;
        recorder.submit()?;
        let mut total = vec![0; EXTENT_WORD];
        for part in parts {
            add_words(&mut total, &part.get().await?);
        }
        Ok(total)
    }

    pub fn begin(&self, gpu: &Gpu, duties: &TickDuties) -> Result<Batch> {
        let mut recorder = gpu.recorder();
        recorder.dispatch(&duties.begin_batch);
        let per_batch = std::mem::offset_of!(Header, drift_used) / 4;
        recorder.zero(self.status.part(per_batch..per_batch + 1))?;
        recorder.zero(self.slots())?;
        Ok(Batch {
            recorder,
            entries: Vec::new(),
            alignment: gpu.dynamic_alignment(4 * TICK_HEAD_WORDS) / 4,
            slots: 0,
            latest: Slot { entry: 0, word: LASTING_WORDS },
            first_index: self.next_index,
            ticks: 0,
            words_used: LASTING_WORDS,
        })
    }

    /// The words of the latest batch's slots.
    fn slots(&self) -> Binding<'_> {
        self.status.part(HEADER_WORDS + LASTING_WORDS..HEADER_WORDS + self.words_used)
    }

    pub fn submit(&mut self, gpu: &Gpu, mut batch: Batch) -> Result<Submitted> {
        self.ticks.write(gpu, 0, &batch.entries)?;
        (self.next_index, self.words_used) = (self.next_index + batch.ticks as u32, batch.words_used);
        let parts = [self.status.part(0..HEADER_WORDS), self.slots()];
        let statuses =
            batch.recorder.read_each(gpu, &parts, HEADER_WORDS + self.words_used - LASTING_WORDS)?;
        batch.recorder.submit()?;
        Ok(Submitted { first_index: batch.first_index, statuses })
    }
}

impl Batch {
    /// Starts a tick, with a slot. See [`Self::slot`].
    pub fn tick(&mut self, orders: &Orders<'_>, words: usize, for_sample: &[u32]) -> Slot {
        self.ticks += 1;
        self.latest = self.slot(orders, words, for_sample);
        self.latest
    }

    /// Gives the latest tick a slot of so many words. The kernels that use it find `for_sample` after the fixes' values.
    pub fn slot(&mut self, orders: &Orders<'_>, words: usize, for_sample: &[u32]) -> Slot {
        let slot = Slot { entry: self.entries.len(), word: self.words_used };
        let &Orders { actions, steps_taken, lead, values } = orders;
        let index = self.first_index + self.ticks as u32 - 1;
        let head: [u32; TICK_HEAD_WORDS] = [
            index,
            actions,
            slot.word as u32,
            lead.to_bits(),
            steps_taken as u32,
            (steps_taken >> 32) as u32,
            0,
            0,
        ];
        self.entries.extend(head.iter().chain(values));
        if !for_sample.is_empty() {
            self.entries.resize(slot.entry + TICK_HEAD_WORDS + MAX_FIX_VALUES, 0);
            self.entries.extend(for_sample);
        }
        self.entries.resize(self.entries.len().next_multiple_of(self.alignment), 0);
        (self.slots, self.words_used) = (self.slots + 1, self.words_used + words);
        slot
    }

    /// Records dispatches in the latest tick.
    pub fn run(&mut self, dispatches: &[Dispatch]) {
        self.run_in(self.latest, dispatches);
    }

    /// Records a duty that is told the latest tick's index.
    pub fn perform(&mut self, duty: &Dispatch) {
        self.recorder.dispatch_at(duty, self.first_index + self.ticks as u32 - 1);
    }

    /// Records dispatches that use a slot.
    pub fn run_in(&mut self, slot: Slot, dispatches: &[Dispatch]) {
        for dispatch in dispatches {
            self.recorder.dispatch_at(dispatch, 4 * slot.entry as u32);
        }
    }

    pub fn ticks(&self) -> usize {
        self.ticks
    }

    pub fn has_room_for(&self, slots: usize, words: usize) -> bool {
        self.slots + slots <= MAX_TICKS && self.words_used + words <= STATUS_WORDS
    }
}

impl Header {
    /// Takes in another rank's, whose slots follow so many.
    fn merge(&mut self, other: &Self, slots_before: usize) {
        if other.halt < self.halt {
            (self.halt, self.reasons, self.culprit) = (other.halt, 0, u32::MAX);
        }
        if other.halt == self.halt {
            self.reasons |= other.reasons;
            self.culprit = self.culprit.min(other.culprit.saturating_add(slots_before as u32));
        }
        self.domain_is_full |= other.domain_is_full;
        raise_words(&mut self.list_needed, &other.list_needed);
        raise_words(&mut self.neighbors_needed, &other.neighbors_needed);
        self.drift_used = self.drift_used.max(other.drift_used);
    }
}

impl Submitted {
    /// `slots` are each rank's.
    pub async fn report(self, slots: usize) -> Result<Report> {
        let mut statuses = Vec::new();
        for status in self.statuses {
            statuses.push(status.get().await?);
        }
        let header_of = |rank: usize| -> Header {
            *bytemuck::from_bytes(bytemuck::cast_slice(&statuses[rank][..HEADER_WORDS]))
        };
        let mut header = header_of(0);
        (1..statuses.len()).for_each(|rank| header.merge(&header_of(rank), rank * slots));
        Ok(Report { header, ticks_run: header.halt.saturating_sub(self.first_index) as usize, statuses })
    }
}

impl Report {
    /// Each rank's words from a slot on.
    pub fn words(&self, slot: Slot) -> Vec<&[u32]> {
        self.statuses.iter().map(|status| &status[HEADER_WORDS + slot.word - LASTING_WORDS..]).collect()
    }
}

/// A sum over atoms in units of 2⁻⁴⁴, from its words.
pub(crate) fn exact_tally(words: &[u32]) -> i128 {
    let limbs = words[..TALLY_WORDS].chunks_exact(2);
    limbs.fold(0, |sum, limb| (sum << 22) + (i128::from(limb[1] as i32) << 32) + i128::from(limb[0]))
}

/// The inverse of [`exact_tally`].
pub(crate) fn tally_words(exact: i128) -> [u32; TALLY_WORDS] {
    let digit = |shift: u32| (exact >> shift) as u32 & ((1 << 22) - 1);
    [(exact >> 66) as u32, (exact >> 98) as u32, digit(44), 0, digit(22), 0, digit(0), 0]
}

pub(crate) fn tally_value(exact: i128) -> f64 {
    exact as f64 / 2f64.powi(44)
}

/// The values of consecutive sums over atoms.
pub(crate) fn tallies<const N: usize>(words: &[u32]) -> [f64; N] {
    std::array::from_fn(|index| tally_value(exact_tally(&words[index * TALLY_WORDS..])))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Shader;

    #[test]
    fn the_header_is_the_start_of_the_status() {
        let shader = Shader::new("control", wgsl!("state/control")).with(Tick::declarations().concat());
        let (module, _) = shader.reflect().unwrap();
        let (_, status) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some("Status")).unwrap();
        let naga::TypeInner::Struct { members, .. } = &status.inner else { panic!() };
        macro_rules! offsets {
            ($($field:ident),*) => { [$((stringify!($field), std::mem::offset_of!(Header, $field)),)* ("words", size_of::<Header>())] };
        }
        let found = members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset as usize));
        assert!(found.eq(offsets!(
            halt,
            reasons,
            culprit,
            domain_is_full,
            list_needed,
            neighbors_needed,
            drift_used
        )));
    }

    #[test]
    fn a_batch_stores_a_tick_as_shaders_declare_it() {
        let gpu = Gpu::for_tests();
        let mut batch = Control::new(&gpu).unwrap().begin(&gpu, &TickDuties::default()).unwrap();
        let orders = Orders { actions: 5, steps_taken: 7 << 32 | 9, lead: 1.5, values: &[11, 12] };
        batch.tick(&orders, 3, &[]);
        let slot = batch.tick(&orders, 0, &[13]);
        batch.entries.resize(slot.entry + Tick::WORDS, 0);
        let Tick { index, actions, slot, lead, steps_taken, zero, values } =
            Tick::read(&batch.entries[slot.entry..]);
        assert_eq!((index, actions, slot as usize, lead, zero), (1, 5, LASTING_WORDS + 3, 1.5, 0));
        assert_eq!((steps_taken, values[0].y, values[MAX_FIX_VALUES / 4].x), (UVec2::new(9, 7), 12, 13));
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(256))]
        #[test]
        fn a_sum_survives_its_words(exact in -(1i128 << 110)..1 << 110) {
            assert_eq!(exact_tally(&tally_words(exact)), exact);
        }
    }
}
