//! The lists on the GPU: the Verlet list of each atom's neighbours within cutoff and skin, and a short list for each term.

use glam::{DVec3, IVec3};

use super::grid::{Bins, Grid};
use super::short_list::{MAX_NEIGHBORS, ShortList, TermTypes, Usage};
use super::{BALL, check_thickness, density};
use crate::error::{Result, ensure};
use crate::gpu::{self, Assembly, Buffer, Dispatch, Layout, shared_struct, wgsl};
use crate::ops::Lanes;
use crate::state::{Batch, Entry, Header, MAX_TERMS, State};

/// The threads in a workgroup of the kernels that walk lists, as in `site.wgsl`.
pub(super) const GROUP_SIZE: usize = 128;

/// Room in the lists. It changes no result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Capacity {
    /// For each atom, in chunks of four neighbours.
    pub list: u32,
    /// For each term, in each lane of its short list.
    pub neighbors: [u32; MAX_TERMS],
}

shared_struct! {
    /// The grid is part of it because lavapipe 22 crashes on a kernel with more than three uniforms.
    struct Extent as Range {
        grid: Bins,
        first: u32,
        atoms: u32,
        /// Room for each atom's neighbours, in chunks of four.
        list_capacity: u32,
        /// Room for each lane's neighbours.
        neighbor_capacity: u32,
        /// The term whose short list is bound: its place in the force field, and its view of atom types.
        term: u32,
        types: TermTypes,
    }
}

/// As many consecutive atoms as have lists that fit one binding.
#[derive(Clone)]
struct Range {
    atoms: usize,
    /// The most atoms that its buffers hold, and how much for each.
    room: (usize, Capacity),
    list: Buffer<Entry>,
    /// For each term, its [`Extent`] and its short list.
    terms: Vec<(Buffer<u32>, ShortList)>,
}

pub(crate) struct Lists {
    pub skin: f64,
    pub capacity: Capacity,
    pub lanes: Lanes,
    usages: Vec<Usage>,
    images: IVec3,
    /// The period's widths that the grid was laid out for.
    widths: DVec3,
    grid: Grid,
    sort_storage: Vec<Dispatch>,
    /// The places that the lists were built for, each near its atom.
    anchors: Buffer<Entry>,
    lengths: Buffer<u32>,
    ranges: Vec<Range>,
    build: Vec<Dispatch>,
}

impl Lists {
    /// Empty lists, to be filled by [`Self::rebuild`]. The capacity defaults to a guess from the density.
    pub fn new(
        state: &State,
        skin: f64,
        lanes: Lanes,
        usages: Vec<Usage>,
        capacity: Option<Capacity>,
    ) -> Result<Self> {
        Self::reusing(Vec::new(), state, skin, lanes, usages, capacity)
    }

    /// The same, in the buffers of some earlier ranges where those are large enough.
    fn reusing(
        ranges: Vec<Range>,
        state: &State,
        skin: f64,
        lanes: Lanes,
        usages: Vec<Usage>,
        capacity: Option<Capacity>,
    ) -> Result<Self> {
        let (period, cutoff) = (&state.encoding.period, state.encoding.cutoff);
        check_thickness(period, cutoff)?;
        let within = |radius: f64| (density(state) * BALL * radius.powi(3)).min(160.0) as u32;
        let neighbors = std::array::from_fn(|term| {
            usages.get(term).map_or(0, |usage| within(usage.cutoff) / lanes.0 + 4)
        });
        let guess = Capacity { list: within(cutoff + skin) / 3 + 2, neighbors };
        let anchors = Buffer::zeroed(&state.gpu, "anchors", state.atoms())?;
        let by_element = usages.iter().any(|usage| usage.differs_by_element);
        let grid = Grid::new(state, cutoff, skin, &anchors)?;
        let mut lists = Self {
            skin,
            capacity: capacity.unwrap_or(guess),
            lanes,
            usages,
            images: state.encoding.images,
            widths: period.widths(),
            sort_storage: grid.sort_storage(state, by_element)?,
            grid,
            anchors,
            lengths: Buffer::zeroed(&state.gpu, "list lengths", state.atoms())?,
            ranges,
            build: Vec::new(),
        };
        lists.allocate(state)?;
        Ok(lists)
    }

    /// Makes the room that a halted kernel has asked for. The lists must then be rebuilt, and kernels that
    /// use them bound again.
    pub fn grow(&mut self, state: &State, header: &Header) -> Result<()> {
        let with_slack = |needed: u32| needed + needed.div_ceil(4);
        for ((usage, capacity), needed) in
            self.usages.iter().zip(&mut self.capacity.neighbors).zip(header.neighbors_needed)
        {
            let limit = usage.most_neighbors(&state.gpu);
            ensure!(
                needed <= limit / self.lanes.0 && header.list_needed <= 2 * MAX_NEIGHBORS,
                "an atom has more than about {limit} neighbours within the cutoff: check the units and the density"
            );
            *capacity = with_slack(needed).max(*capacity).min(limit / self.lanes.0);
        }
        self.capacity.list = self.capacity.list.max(with_slack(header.list_needed));
        Ok(self.allocate(state)?)
    }

    fn allocate(&mut self, state: &State) -> gpu::Result<()> {
        let (gpu, Capacity { list: list_capacity, neighbors }) = (&state.gpu, self.capacity);
        let room =
            |term: usize| self.usages[term].room(self.lanes, neighbors[term], self.images != IVec3::ZERO);
        let rooms: Vec<_> = (0..self.usages.len()).map(room).collect();
        let of_list = size_of::<Entry>() * list_capacity as usize;
        let bytes_per_atom = rooms.iter().map(|room| room.bytes_per_atom()).fold(of_list, usize::max);
        let most = (gpu.binding_limit() as usize / bytes_per_atom).max(1);

        self.build.clear();
        // Buffers that are too small are freed before larger ones are made.
        let fits = |range: &Range| range.room == (most.min(state.room()), self.capacity);
        let mut earlier =
            std::mem::take(&mut self.ranges).into_iter().filter(fits).collect::<Vec<_>>().into_iter();
        for first in (0..state.atoms()).step_by(most) {
            let (atoms, size, old) =
                (most.min(state.atoms() - first), most.min(state.room() - first), earlier.next());
            let of_term = |term: usize| {
                let extent = Extent {
                    grid: self.grid.layout,
                    first: first as u32,
                    atoms: atoms as u32,
                    list_capacity,
                    neighbor_capacity: neighbors[term],
                    term: term as u32,
                    types: *self.usages[term].types,
                };
                let short_list = old
                    .as_ref()
                    .map_or_else(|| rooms[term].allocate(gpu, size), |old| Ok(old.terms[term].1.clone()))?;
                Ok((Buffer::from_slice(gpu, "range", &extent.to_words())?, short_list))
            };
            let terms = (0..rooms.len()).map(of_term).collect::<gpu::Result<_>>()?;
            let list = old.map_or_else(
                || Buffer::zeroed(gpu, "neighbour list", size * list_capacity as usize),
                |old| Ok(old.list),
            )?;
            self.ranges.push(Range { atoms, room: (size, self.capacity), list, terms });
        }
        let build =
            state.assembly("lists").source(wgsl!("neighbor/build")).set("EXCLUDES", state.has_exclusions);
        self.build = self.per_atom(build, "build")?;
        Ok(())
    }

    /// Lays the grid out anew if the cell has changed enough to slow rebuilds down, and says whether it did.
    /// The lists must then be rebuilt, and kernels that use them bound again.
    pub fn follow_cell(&mut self, state: &State) -> Result<bool> {
        let change = state.encoding.period.widths() / self.widths;
        let stale = change.min_element() < 1.0 / super::grid::ROOM_TO_SHRINK || change.max_element() > 1.1;
        if stale {
            self.renew(state)?;
        }
        Ok(stale)
    }

    /// Lays the grid and the lists out anew, for the present cell and atoms.
    pub fn renew(&mut self, state: &State) -> Result<()> {
        *self = Self::reusing(
            self.ranges.clone(),
            state,
            self.skin,
            self.lanes,
            self.usages.clone(),
            Some(self.capacity),
        )?;
        Ok(())
    }

    /// The same, if another skin would be much faster.
    pub fn follow_skin(&mut self, state: &State, skin: f64) -> Result<bool> {
        let differs = skin.max(self.skin) > 1.25 * skin.min(self.skin);
        if differs {
            *self = Self::new(state, skin, self.lanes, self.usages.clone(), None)?;
        }
        Ok(differs)
    }

    /// Records a rebuild, after sorting the atoms in storage if asked.
    pub fn rebuild(&self, batch: &mut Batch, sort: bool) {
        if sort {
            batch.run(&self.sort_storage);
        }
        batch.run(&self.grid.bin);
        batch.run(&self.build);
    }

    /// The dispatches, one for each range of atoms, of a kernel that works on a term's short list.
    pub fn dispatches(&self, term: usize, assembly: Assembly<'_>, entry: &str) -> gpu::Result<Vec<Dispatch>> {
        let lanes = self.lanes.source(assembly.gpu());
        let assembly = assembly
            .sources(&[wgsl!("neighbor/short_list"), lanes])
            .set("LANES", self.lanes.0)
            .set("LATE_SCRATCH_WORDS", self.usages[term].late_scratch_words());
        let assembly = assembly
            .set("IMAGES_X", self.images.x)
            .set("IMAGES_Y", self.images.y)
            .set("IMAGES_Z", self.images.z);
        self.in_ranges(term, assembly, entry, self.lanes.0 as usize)
    }

    /// The same with one thread for each atom, and without a short list.
    pub fn per_atom(&self, assembly: Assembly<'_>, entry: &str) -> gpu::Result<Vec<Dispatch>> {
        self.in_ranges(0, assembly, entry, 1)
    }

    fn in_ranges(
        &self,
        term: usize,
        assembly: Assembly<'_>,
        entry: &str,
        lanes: usize,
    ) -> gpu::Result<Vec<Dispatch>> {
        let assembly = self.grid.include(assembly).declare::<Extent>().source(wgsl!("neighbor/site"));
        let assembly = assembly.bind("anchors", &self.anchors).bind("list_lengths", &self.lengths);
        let dispatch = |range: &Range| {
            let (extent, short_list) = &range.terms[term];
            let assembly = assembly
                .clone()
                .bind("range", extent)
                .bind("list", &range.list)
                .bind("neighbors", &short_list.neighbors)
                .bind("scratch", &short_list.scratch);
            assembly.dispatch(entry, (range.atoms * lanes).div_ceil(GROUP_SIZE))
        };
        self.ranges.iter().map(dispatch).collect()
    }

    #[cfg(test)]
    pub fn ranges(&self) -> usize {
        self.ranges.len()
    }
}
