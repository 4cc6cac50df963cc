//! The lists on the GPU: each atom's neighbours within cutoff and skin, and its bonds at this step.

use glam::{DVec3, IVec3};

use super::grid::{Bins, Grid};
use super::{BALL, check_thickness, density};
use crate::error::{Result, ensure};
use crate::gpu::{self, Assembly, Buffer, Dispatch, Layout, shared_struct, wgsl};
use crate::ops::Lanes;
use crate::state::{Batch, Entry, Header, State};

/// The threads in a workgroup of the kernels that walk lists, as in `site.wgsl`.
pub(super) const GROUP_SIZE: usize = 128;
/// The most bonds that an atom may have: what `sum.wgsl` can add up.
const MAX_BONDS: u32 = 1023;
/// lavapipe silently ends a thread's loops after 65,535 turns, which two passes over the triplets of more bonds could take.
const MAX_BONDS_IN_SOFTWARE: u32 = 170;

/// What a potential does with an atom's bonds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Usage {
    pub visits_triplets: bool,
    /// Whether it stores a note and a remark for each.
    pub stores_notes: bool,
    /// Whether an atom's number of bonds depends on its element, so that atoms are best stored with their like.
    pub differs_by_element: bool,
}

impl Usage {
    fn remark_words(self) -> u32 {
        2 * u32::from(self.stores_notes)
    }
}

/// Room in the lists. It changes no result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Capacity {
    /// For each atom, in chunks of four neighbours.
    pub list: u32,
    /// For each lane.
    pub bonds: u32,
}

shared_struct! {
    /// The grid is part of it because lavapipe 22 crashes on a kernel with more than three uniforms.
    struct Extent as Range {
        grid: Bins,
        first: u32,
        atoms: u32,
        /// Room for each atom's neighbours, in chunks of four.
        list_capacity: u32,
        /// Room for each lane's bonds.
        bond_capacity: u32,
    }
}

/// As many consecutive atoms as have lists that fit one binding.
struct Range {
    atoms: usize,
    extent: Buffer<u32>,
    list: Buffer<Entry>,
    bonds: Buffer<u32>,
    notes: Buffer<[f32; 4]>,
}

pub(crate) struct Lists {
    pub skin: f64,
    pub capacity: Capacity,
    pub lanes: Lanes,
    usage: Usage,
    images: IVec3,
    /// The period's widths that the grid was laid out for.
    widths: DVec3,
    grid: Grid,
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
        (lanes, usage): (Lanes, Usage),
        capacity: Option<Capacity>,
    ) -> Result<Self> {
        let (period, cutoff) = (&state.frame.period, state.frame.cutoff);
        check_thickness(period, cutoff)?;
        let within = |radius: f64| (density(state) * BALL * radius.powi(3)).min(160.0) as u32;
        let guess = Capacity { list: within(cutoff + skin) / 3 + 2, bonds: within(cutoff) / lanes.0 + 4 };
        let anchors = Buffer::zeroed(&state.gpu, "anchors", state.atoms())?;
        let mut lists = Self {
            skin,
            capacity: capacity.unwrap_or(guess),
            lanes,
            usage,
            images: state.frame.images,
            widths: period.widths(),
            grid: Grid::new(state, skin, usage.differs_by_element, &anchors)?,
            anchors,
            lengths: Buffer::zeroed(&state.gpu, "list lengths", state.atoms())?,
            ranges: Vec::new(),
            build: Vec::new(),
        };
        lists.allocate(state)?;
        Ok(lists)
    }

    /// Makes the room that a halted kernel has asked for. The lists must then be rebuilt, and kernels that
    /// use them bound again.
    pub fn grow(&mut self, state: &State, header: &Header) -> Result<()> {
        let limit = if state.gpu.is_software() && self.usage.visits_triplets {
            MAX_BONDS_IN_SOFTWARE
        } else {
            MAX_BONDS
        };
        let most = limit / self.lanes.0;
        ensure!(
            header.bonds_needed <= most && header.list_needed <= 2 * MAX_BONDS,
            "an atom has more than about {limit} neighbours within the cutoff: check the units and the density"
        );
        let with_slack = |needed: u32| needed + needed.div_ceil(4);
        self.capacity.list = self.capacity.list.max(with_slack(header.list_needed));
        self.capacity.bonds = self.capacity.bonds.max(with_slack(header.bonds_needed)).min(most);
        Ok(self.allocate(state)?)
    }

    fn allocate(&mut self, state: &State) -> gpu::Result<()> {
        let gpu = &state.gpu;
        let Capacity { list: list_capacity, bonds: bond_capacity } = self.capacity;
        let words_per_bond = if self.images == IVec3::ZERO { 1 } else { 2 } + self.usage.remark_words();
        let bond_words = (self.lanes.0 * (1 + words_per_bond * bond_capacity)) as usize;
        let notes = if self.usage.stores_notes { (self.lanes.0 * bond_capacity) as usize } else { 0 };
        let bytes_per_atom = 4 * bond_words.max(4 * notes.max(list_capacity as usize));
        let most = (gpu.binding_limit() as usize / bytes_per_atom).max(1);

        self.build.clear();
        self.ranges.clear();
        for first in (0..state.atoms()).step_by(most) {
            let atoms = most.min(state.atoms() - first);
            let extent = Extent {
                grid: self.grid.layout,
                first: first as u32,
                atoms: atoms as u32,
                list_capacity,
                bond_capacity,
            };
            self.ranges.push(Range {
                atoms,
                extent: Buffer::from_slice(gpu, "range", &extent.to_words())?,
                list: Buffer::zeroed(gpu, "neighbour list", atoms * list_capacity as usize)?,
                bonds: Buffer::zeroed(gpu, "bonds", atoms * bond_words)?,
                notes: Buffer::zeroed(gpu, "notes on bonds", atoms * notes)?,
            });
        }
        self.build = self.per_atom(state.assembly("lists").source(wgsl!("neighbor/build")), "build")?;
        Ok(())
    }

    /// Lays the grid out anew if the cell has changed enough to slow rebuilds down, and says whether it did.
    /// The lists must then be rebuilt, and kernels that use them bound again.
    pub fn follow_cell(&mut self, state: &State) -> Result<bool> {
        let change = state.frame.period.widths() / self.widths;
        let stale = change.min_element() < 1.0 / super::grid::ROOM_TO_SHRINK || change.max_element() > 1.1;
        if stale {
            *self = Self::new(state, self.skin, (self.lanes, self.usage), Some(self.capacity))?;
        }
        Ok(stale)
    }

    /// The same, if another skin would be much faster.
    pub fn follow_skin(&mut self, state: &State, skin: f64) -> Result<bool> {
        let differs = skin.max(self.skin) > 1.25 * skin.min(self.skin);
        if differs {
            *self = Self::new(state, skin, (self.lanes, self.usage), None)?;
        }
        Ok(differs)
    }

    /// Records a rebuild, after sorting the atoms in storage if asked.
    pub fn rebuild(&self, batch: &mut Batch, sort: bool) {
        if sort {
            batch.run(&self.grid.sort_storage);
        }
        batch.run(&self.grid.bin);
        batch.run(&self.build);
    }

    /// The dispatches, one for each range of atoms, of a kernel that works on bonds.
    pub fn dispatches(&self, assembly: Assembly<'_>, entry: &str) -> gpu::Result<Vec<Dispatch>> {
        let lanes = self.lanes.source(assembly.gpu());
        let assembly = assembly
            .sources(&[wgsl!("neighbor/bonds"), lanes])
            .set("LANES", self.lanes.0)
            .set("REMARK_WORDS", self.usage.remark_words());
        let assembly = assembly
            .set("IMAGES_X", self.images.x)
            .set("IMAGES_Y", self.images.y)
            .set("IMAGES_Z", self.images.z);
        self.in_ranges(assembly, entry, self.lanes.0 as usize)
    }

    /// The same with one thread for each atom, and without its bonds.
    pub fn per_atom(&self, assembly: Assembly<'_>, entry: &str) -> gpu::Result<Vec<Dispatch>> {
        self.in_ranges(assembly, entry, 1)
    }

    fn in_ranges(&self, assembly: Assembly<'_>, entry: &str, lanes: usize) -> gpu::Result<Vec<Dispatch>> {
        let assembly = self.grid.include(assembly).declare::<Extent>().source(wgsl!("neighbor/site"));
        let assembly = assembly.bind("anchors", &self.anchors).bind("list_lengths", &self.lengths);
        let dispatch = |range: &Range| {
            let assembly = assembly
                .clone()
                .bind("range", &range.extent)
                .bind("list", &range.list)
                .bind("bonds", &range.bonds)
                .bind("notes", &range.notes);
            assembly.dispatch(entry, (range.atoms * lanes).div_ceil(GROUP_SIZE))
        };
        self.ranges.iter().map(dispatch).collect()
    }

    #[cfg(test)]
    pub fn ranges(&self) -> usize {
        self.ranges.len()
    }
}
