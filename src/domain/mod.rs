//! One system, split in space over the ranks of a [team](crate::gpu::team).
//!
//! Each rank *owns* the atoms whose anchors were in its *domain* at the latest rebuild (`partition.rs`), and has *ghosts* of those near it. Positions are
//! words of the whole period, so a ghost needs no shift, and no rank has an atom twice. A rank works out every term that acts on an atom of its own, those
//! centred on ghosts too, so no force is sent back. Terms are summed as integers, so the result has one GPU's bits.
//!
//! A rank's arrays have four zones in turn:
//!
//! | Zone | Atoms |
//! |---|---|
//! | Interior | Its own, of which no other rank has a ghost. They have no ghosts in their lists. |
//! | Rim | The rest of its own |
//! | Inner ghosts | Those whose terms may act on its own. With those they are the *centres*. |
//! | Outer ghosts | Those that such terms only read |
//!
//! This file is the leader's side, which records duties. The servers perform them (`duties.rs`, `migration.rs`).

mod duties;
mod migration;
mod partition;
mod sharing;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use serde::{Deserialize, Serialize};

pub(crate) use self::duties::Domain;
use self::duties::{Duty, Holdings, Migration, OfRange};
pub(crate) use self::partition::Partition;
pub(crate) use self::sharing::{Demands, Sharing};
use crate::gpu::team::Named;
use crate::gpu::{Assembly, Binding, Buffer, Dispatch, Gpu, Result, wgsl};
use crate::state::{Array, Entry, State};

/// How far from a domain the ghosts reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Depths {
    pub inner: f64,
    pub outer: f64,
}

impl Depths {
    /// Those of the anchors, if these are the atoms' and the longest walk has this cutoff. The atoms at the two ends of a chain of neighbours may each
    /// drift by half the skin, and a cell may shrink by as large a share as the skin is of the lists' radius.
    pub fn with_skin(self, skin: f64, cutoff: f64) -> Self {
        let widened = |depth: f64| if depth > 0.0 { depth + skin * (depth / cutoff).max(1.0) } else { 0.0 };
        Self { inner: widened(self.inner), outer: widened(self.outer) }
    }
}

/// The atoms that a kernel of the lists works on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Scope {
    Owned,
    Centres,
}

/// What a rank has, and what its halo has cost since it was last asked.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub(crate) struct Census {
    pub owned: f64,
    pub ghosts: f64,
    /// The times that it has passed on positions, the bytes that it has sent, and the seconds from having them to having the others'.
    pub halos: [f64; 3],
    /// The times that it has passed on atoms, and the seconds.
    pub migrations: [f64; 2],
}

/// A system's domains.
#[derive(Clone)]
pub(crate) struct Domains {
    pub partition: Partition,
    pub depths: Depths,
}

/// What every batch of a split system records. Each takes the tick's index, and for one that is not split does nothing.
#[derive(Clone, Default)]
pub(crate) struct TickDuties {
    pub begin_batch: Dispatch,
    /// Between these two, kernels of the lists work on the interior alone. The next time that they are recorded, they do the rest.
    pub send_halo: Dispatch,
    pub receive_halo: Dispatch,
    /// Makes one rank's halt that of all, as those two do.
    pub agree: Dispatch,
}

/// A duty, or nothing if there is only one rank.
fn duty(gpu: &Gpu, describe: impl FnOnce(&mut Named) -> Result<Duty>) -> Result<Dispatch> {
    if gpu.ranks() > 1 { Dispatch::of_duty(describe) } else { Ok(Dispatch::default()) }
}

impl TickDuties {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let plain = |plain| duty(gpu, |_| Ok(plain));
        Ok(Self {
            begin_batch: plain(Duty::BeginBatch)?,
            send_halo: plain(Duty::SendHalo)?,
            receive_halo: plain(Duty::ReceiveHalo)?,
            agree: plain(Duty::Agree)?,
        })
    }
}

/// Gives all ranks the totals of some 64-bit integers, and the largest of some words.
pub(crate) fn add_up(gpu: &Gpu, sums: &[Binding<'_>], maxima: &[Binding<'_>]) -> Result<Dispatch> {
    duty(gpu, |named| Ok(Duty::AddUp { sums: named.spans(sums)?, maxima: named.spans(maxima)? }))
}

/// Does the same for sums that are to go on growing. The second dispatch takes the other ranks' parts off again.
pub(crate) fn add_up_for_a_while(gpu: &Gpu, sums: Binding<'_>) -> Result<[Dispatch; 2]> {
    Ok([
        duty(gpu, |named| named.span(sums).map(Duty::Lend))?,
        duty(gpu, |named| named.span(sums).map(Duty::TakeBack))?,
    ])
}

/// Brings the ghosts' entries in some per-atom arrays up to date.
pub(crate) fn refresh_ghosts(gpu: &Gpu, arrays: &[Binding<'_>]) -> Result<Dispatch> {
    duty(gpu, |named| named.spans(arrays).map(Duty::Refresh))
}

/// Has each rank launch a kernel of the lists on only those of a range's atoms that it has in a scope. `bounds` are two words of the kernel's own
/// uniform, which the rank sets to the first workgroup and the end of the rows.
pub(crate) fn on_scope(
    kernel: &Dispatch,
    scope: Scope,
    range: std::ops::Range<usize>,
    atoms_a_workgroup: usize,
    bounds: Binding<'_>,
) -> Result<Dispatch> {
    Dispatch::of_duty(|named| {
        let (kernel, bounds) = (named.launch(kernel)?, named.span(bounds)?);
        Ok(Duty::Launch(OfRange { kernel, scope, range, atoms_a_workgroup, bounds }))
    })
}

impl Domains {
    /// The largest share of the period that a rank's atoms span, along each axis.
    pub fn share(&self, widths: DVec3) -> DVec3 {
        (self.partition.largest_share() + 2.0 * self.depths.outer / widths).min(DVec3::ONE)
    }

    /// Tells the ranks that they have been given so many atoms each.
    pub fn hand_out(&self, state: &State, owned: Vec<usize>) -> Result<()> {
        let adopt = Dispatch::of_duty(|named| {
            let of_array = |array: &Array| Ok((named.span(array.buffer.binding())?.buffer, array.width));
            Ok(Duty::Adopt(Holdings {
                arrays: state.arrays().iter().map(of_array).collect::<Result<_>>()?,
                of_ghosts: named.spans(&state.arrays_of_ghosts())?,
                counts: named.span(state.holding())?,
                halt: named.span(state.control.halt())?,
                domain_is_full: named.span(state.control.domain_is_full())?,
                sums_of_forces: named.span(state.control.tallies(0..7))?,
                partition: self.partition.clone(),
                slots: state.slots(),
                owned,
            }))
        })?;
        let mut recorder = state.gpu.recorder();
        recorder.dispatch(&adopt);
        recorder.submit()
    }

    /// The kernel that finds the border, and the duty that then gives atoms to their new owners and chooses the ghosts.
    /// `kernels` has `wgsl/neighbor/bin.wgsl` and these two buffers of it.
    pub fn migration(
        &self,
        state: &State,
        skin: f64,
        kernels: Assembly<'_>,
        [binned, anchors]: [&Buffer<Entry>; 2],
    ) -> Result<[Dispatch; 2]> {
        let (border, depths) =
            (Buffer::zeroed(&state.gpu, "border", 1)?, self.depths.with_skin(skin, state.encoding.cutoff));
        for (rank, &domain) in self.partition.0.iter().enumerate() {
            border.write(
                &state.gpu.on_ranks(rank..rank + 1),
                0,
                &[migration::Border::new(domain, depths)],
            )?;
        }
        let kernels = kernels.source(wgsl!("domain/border")).bind("border", &border);
        let migrate = Dispatch::of_duty(|named| {
            let mut movers = Vec::new();
            for Array { buffer, width } in state.arrays() {
                for entry in 0..*width as u32 {
                    let kernels = kernels
                        .clone()
                        .bind("per_atom", buffer)
                        .set("WIDTH", *width as u32)
                        .set("ENTRY", entry);
                    for name in ["pick_up", "put_down"] {
                        movers.push(named.launch(&kernels.dispatch(name, 0)?)?);
                    }
                }
            }
            Ok(Duty::Migrate(Migration {
                depths,
                movers,
                border: named.span(border.binding())?,
                binned: named.span(binned.binding())?.buffer,
                anchors: named.span(anchors.binding())?.buffer,
            }))
        })?;
        Ok([kernels.dispatch("find_border", state.slots().div_ceil(migration::GROUP_SIZE))?, migrate])
    }
}

/// Each rank's.
pub(crate) async fn take_census(gpu: &Gpu) -> Result<Vec<Census>> {
    let census = Buffer::<Census>::zeroed(gpu, "census", 1)?;
    let mut recorder = gpu.recorder();
    recorder.dispatch(&duty(gpu, |named| named.span(census.binding()).map(Duty::Report))?);
    let (readbacks, mut all) = (recorder.read_each::<Census>(gpu, &[census.binding()], 1)?, Vec::new());
    recorder.submit()?;
    for readback in readbacks {
        all.extend(readback.get().await?);
    }
    Ok(all)
}

/// Adds one rank's sums to others'. Each is a low word and a high one.
pub(crate) fn add_words(total: &mut [u32], sums: &[u32]) {
    for ([low, high], &[more_low, more_high]) in total.as_chunks_mut().0.iter_mut().zip(sums.as_chunks().0) {
        let (sum, carries) = low.overflowing_add(more_low);
        (*low, *high) = (sum, high.wrapping_add(more_high).wrapping_add(carries.into()));
    }
}

/// The same for maxima, which are a word each.
pub(crate) fn raise_words(largest: &mut [u32], maxima: &[u32]) {
    largest.iter_mut().zip(maxima).for_each(|(largest, &word)| *largest = word.max(*largest));
}
