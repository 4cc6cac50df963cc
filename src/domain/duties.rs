//! What a rank does for its domain in the middle of a submission: passing on positions, adding up sums, and agreeing on halts.
//!
//! Most duties wait for the device and for the other ranks. Once the ranks agree that a tick must not run, they skip the rest of its batch's.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use web_time::Instant;

use super::{Census, Depths, Partition, Scope};
use crate::gpu::team::{Duties, Id, Server, Span};
use crate::gpu::{Readback, Result};
use crate::state::Entry;

#[derive(Serialize, Deserialize)]
pub(crate) enum Duty {
    Adopt(Holdings),
    BeginBatch,
    Migrate(Migration),
    SendHalo,
    ReceiveHalo,
    Agree,
    Launch(OfRange),
    Refresh(Vec<Span>),
    AddUp { sums: Vec<Span>, maxima: Vec<Span> },
    Lend(Span),
    TakeBack(Span),
    Report(Span),
}

/// A system that the ranks have been given.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Holdings {
    pub partition: Partition,
    /// The atoms that a rank has room for, and those that each has started with.
    pub slots: usize,
    pub owned: Vec<usize>,
    /// The per-atom arrays, each with the entries that an atom has in it.
    pub arrays: Vec<(Id, usize)>,
    /// Those that a ghost has its entries in. The positions are first.
    pub of_ghosts: Vec<Span>,
    /// See [`State::holding`](crate::state::State::holding).
    pub counts: Span,
    /// These are parts of the status. The first is the tick to halt at, the reasons and the culprit.
    pub halt: Span,
    pub domain_is_full: Span,
    pub sums_of_forces: Span,
}

/// The kernels and buffers of `wgsl/domain/border.wgsl`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Migration {
    pub depths: Depths,
    /// `pick_up` and `put_down`, for each entry of each array.
    pub movers: Vec<Id>,
    pub border: Span,
    pub binned: Id,
    pub anchors: Id,
}

/// See [`on_scope`](super::on_scope).
#[derive(Serialize, Deserialize)]
pub(crate) struct OfRange {
    pub kernel: Id,
    pub scope: Scope,
    pub range: Range<usize>,
    pub atoms_a_workgroup: usize,
    pub bounds: Span,
}

/// Where each zone of a rank's arrays ends.
#[derive(Clone, Copy, Default)]
pub(super) struct Zones {
    pub interior: usize,
    pub owned: usize,
    pub centres: usize,
    pub present: usize,
}

/// What passes between this rank and another at each step: the inner ghosts, and then the outer ones.
#[derive(Clone, Default)]
pub(super) struct Route {
    /// The places in the rim of the atoms that the other has ghosts of.
    pub sent: Vec<u32>,
    /// Where this one's ghosts of the other's atoms are.
    pub received: [Range<usize>; 2],
}

impl Route {
    /// The entries of a rim that are sent, with room for a few more bytes.
    pub fn parcel(&self, rim: &[[u8; size_of::<Entry>()]]) -> Vec<u8> {
        let mut parcel = Vec::with_capacity(self.sent.len() + 1);
        parcel.extend(self.sent.iter().map(|&place| rim[place as usize]));
        parcel.into_flattened()
    }
}

/// A rank's own knowledge of its domain.
#[derive(Default)]
pub(crate) struct Domain {
    pub(super) holdings: Holdings,
    pub(super) zones: Zones,
    /// For each rank.
    pub(super) routes: Vec<Route>,
    /// The migrations since the atoms were handed out.
    pub(super) age: usize,
    pub(super) has_halted: bool,
    /// The halt and the rim's positions, on their way from the device.
    halo: Option<Readback<u32>>,
    /// The kernels that have had the interior, and are yet to have the rest.
    half_done: HashSet<Id>,
    /// What the kernels' uniforms hold.
    bounds: HashMap<Id, [u32; 2]>,
    /// The other ranks' parts of some sums.
    borrowed: Vec<u64>,
    pub(super) census: Census,
}

/// Some entries of a per-atom array.
pub(super) fn entries(buffer: Id, entries: Range<usize>) -> Span {
    let [offset, size] = [entries.start, entries.len()].map(|count| (count * size_of::<Entry>()) as u64);
    Span { buffer, offset, size }
}

impl Duties for Domain {
    type Duty = Duty;

    /// The argument is the tick's index for the duties that start or halt a tick, and otherwise the offset of its uniform.
    fn perform(&mut self, server: &mut Server, duty: Duty, argument: u32) -> Result<()> {
        match duty {
            Duty::Adopt(holdings) => {
                let (owned, routes) =
                    (holdings.owned[server.rank()], vec![Route::default(); holdings.owned.len()]);
                *self = Self { holdings, routes, census: self.census, ..Self::default() };
                self.set_zones(server, Zones { interior: owned, owned, centres: owned, present: owned })?;
            }
            Duty::BeginBatch => self.has_halted = false,
            Duty::Report(place) => {
                let Zones { owned, present, .. } = self.zones;
                let census = Census {
                    owned: owned as f64,
                    ghosts: (present - owned) as f64,
                    ..std::mem::take(&mut self.census)
                };
                server.write(place.buffer, 0, &[census])?;
            }
            _ if self.has_halted => {}
            Duty::Migrate(migration) => self.migrate(server, &migration, argument)?,
            Duty::SendHalo => {
                let rim = entries(self.holdings.of_ghosts[0].buffer, self.zones.interior..self.zones.owned);
                self.halo = Some(server.read(&[rim, self.holdings.halt])?);
                server.submit()?;
            }
            Duty::ReceiveHalo => self.receive_halo(server, argument)?,
            Duty::Agree => {
                let own = server.read_now(&[self.holdings.halt])?;
                self.agree(server, &own, argument)?;
                server.take_turn(self.routes.len())?;
            }
            Duty::Launch(launch) => self.launch(server, launch, argument)?,
            Duty::Refresh(arrays) => self.refresh(server, &arrays)?,
            Duty::AddUp { sums, maxima } => {
                self.add_up(server, &sums, &maxima)?;
                server.take_turn(self.routes.len())?;
            }
            Duty::Lend(sums) => {
                let own: Vec<u64> = server.read_now(&[sums])?;
                self.add_up(server, &[sums], &[])?;
                let total: Vec<u64> = server.read_now(&[sums])?;
                self.borrowed = total.iter().zip(own).map(|(total, own)| total.wrapping_sub(own)).collect();
            }
            Duty::TakeBack(sums) => {
                let mut own: Vec<u64> = server.read_now(&[sums])?;
                own.iter_mut().zip(&self.borrowed).for_each(|(own, &others)| *own = own.wrapping_sub(others));
                server.write(sums.buffer, sums.offset, &own)?;
            }
        }
        Ok(())
    }
}

impl Domain {
    /// Nothing may be waiting to be submitted.
    pub(super) fn set_zones(&mut self, server: &Server, zones: Zones) -> Result<()> {
        let Holdings { counts, slots, .. } = self.holdings;
        self.zones = zones;
        self.bounds.clear();
        server.write(
            counts.buffer,
            counts.offset,
            &[slots, zones.owned, zones.present, server.rank()].map(|count| count as u32),
        )
    }

    /// Each rank's words, this one's among them.
    pub(super) fn gather(&self, server: &mut Server, own: &[u32]) -> Result<Vec<Vec<u32>>> {
        server.exchange(vec![own.to_vec(); self.routes.len()])
    }

    /// Gives this rank the earliest halt of all, with the reasons for it. Nothing may be waiting to be submitted.
    pub(super) fn agree(&mut self, server: &mut Server, own: &[u32], tick: u32) -> Result<()> {
        let all = self.gather(server, own)?;
        let halt = all.iter().fold(u32::MAX, |earliest, other| earliest.min(other[0]));
        let reasons =
            all.iter().filter(|other| other[0] == halt).fold(0, |reasons, other| reasons | other[1]);
        self.has_halted = halt <= tick;
        // A ghost is named by its owner.
        let culprit = if own[0] == halt && (own[2] as usize) < self.zones.owned { own[2] } else { u32::MAX };
        let place = self.holdings.halt;
        if reasons == 0 {
            Ok(())
        } else {
            server.write(place.buffer, place.offset, &[halt, reasons, culprit])
        }
    }

    fn receive_halo(&mut self, server: &mut Server, tick: u32) -> Result<()> {
        let Some(halo) = self.halo.take() else { return Ok(()) };
        server.submit()?;
        let (started, parcels, halt) = pollster::block_on(halo.with_bytes(|bytes| {
            let (rim, halt) = bytes.as_chunks();
            (Instant::now(), self.parcels(rim), bytemuck::pod_collect_to_vec(halt))
        }))?;
        let (packing, sent) = (started.elapsed(), parcels.iter().map(Vec::len).sum::<usize>());
        self.agree(server, &halt, tick)?;
        if self.has_halted {
            // The interior's kernels have not known of another rank's halt.
            let sums = self.holdings.sums_of_forces;
            self.half_done.clear();
            return server.write(sums.buffer, sums.offset, &vec![0u8; sums.size as usize]);
        }
        let (started, parcels) = (Instant::now(), server.exchange_bytes(parcels)?);
        self.put_ghosts(server, &parcels, self.holdings.of_ghosts[0].buffer)?;
        let [count, bytes, seconds] = &mut self.census.halos;
        (*count, *bytes) = (*count + 1.0, *bytes + sent as f64);
        *seconds += (packing + started.elapsed()).as_secs_f64();
        server.take_turn(self.routes.len())
    }

    /// For each rank, those of the rim's entries that it has ghosts of.
    fn parcels(&self, rim: &[[u8; size_of::<Entry>()]]) -> Vec<Vec<u8>> {
        self.routes.iter().map(|route| route.parcel(rim)).collect()
    }

    /// Given each rank's entries for this one.
    pub(super) fn put_ghosts(&self, server: &Server, parcels: &[Vec<u8>], array: Id) -> Result<()> {
        for (Route { received, .. }, parcel) in self.routes.iter().zip(parcels) {
            let [inner, outer] = received.clone().map(|ghosts| entries(array, ghosts));
            let (of_inner, of_outer) = parcel.split_at(inner.size as usize);
            server.write(array, inner.offset, of_inner)?;
            server.write(array, outer.offset, &of_outer[..outer.size as usize])?;
        }
        Ok(())
    }

    /// Sends the rim's entries of some arrays to those who have its ghosts, and takes in this rank's ghosts'.
    pub(super) fn refresh(&self, server: &mut Server, arrays: &[Span]) -> Result<()> {
        let rim =
            |array: &Span| server.read::<u8>(&[entries(array.buffer, self.zones.interior..self.zones.owned)]);
        let rims = arrays.iter().map(rim).collect::<Result<Vec<_>>>()?;
        server.submit()?;
        for (array, rim) in arrays.iter().zip(rims) {
            let parcels = pollster::block_on(rim.with_bytes(|bytes| self.parcels(bytes.as_chunks().0)))?;
            let parcels = server.exchange_bytes(parcels)?;
            self.put_ghosts(server, &parcels, array.buffer)?;
        }
        Ok(())
    }

    fn add_up(&self, server: &mut Server, sums: &[Span], maxima: &[Span]) -> Result<()> {
        let spans = [sums, maxima].concat();
        let own: Vec<u32> = server.read_now(&spans)?;
        let (mut total, summed) = (vec![0; own.len()], sums.iter().map(|span| span.size as usize / 4).sum());
        for words in self.gather(server, &own)? {
            super::add_words(&mut total[..summed], &words);
            super::raise_words(&mut total[summed..], &words[summed..]);
        }
        let mut rest = &total[..];
        for Span { buffer, offset, size } in spans {
            server.write(buffer, offset, rest.split_off(..size as usize / 4).unwrap_or_default())?;
        }
        Ok(())
    }

    fn launch(&mut self, server: &mut Server, launch: OfRange, offset: u32) -> Result<()> {
        let (OfRange { kernel, scope, range, atoms_a_workgroup, bounds }, zones) = (launch, self.zones);
        let end = if scope == Scope::Owned { zones.owned } else { zones.centres };
        let row = |atom: usize| atom.clamp(range.start, range.end) - range.start;
        let interior_groups = row(zones.interior) / atoms_a_workgroup;
        let (first_group, end) = match self.halo {
            Some(_) => {
                self.half_done.insert(kernel);
                (0, interior_groups * atoms_a_workgroup)
            }
            None if self.half_done.remove(&kernel) => (interior_groups, row(end)),
            None => (0, row(end)),
        };
        let words = [first_group as u32, end as u32];
        if self.bounds.insert(kernel, words) != Some(words) {
            server.write(bounds.buffer, bounds.offset, &words)?;
        }
        // A stage may start with the one-thread work, which a rank without atoms must do too.
        let workgroups = (end.div_ceil(atoms_a_workgroup) - first_group).max(usize::from(range.start == 0));
        if workgroups > 0 { server.launch(kernel, offset, workgroups) } else { Ok(()) }
    }
}
