//! What a walk over neighbours keeps of those within its cutoff at this step, which it picks from its Verlet list: a short list
//! with room for what it works out for each, or a table of bonds.

use glam::UVec4;

use crate::gpu::{Buffer, Gpu, Layout, Result, shared_struct};
use crate::ops::Lanes;
use crate::system::MAX_TYPES;

/// The most neighbours that an atom may have in it: what `sum.wgsl` can add up.
pub(super) const MAX_NEIGHBORS: u32 = 1023;
/// lavapipe silently ends a thread's loops after 65,535 turns, which two passes over the triplets of more could take.
const MAX_NEIGHBORS_IN_SOFTWARE: u32 = 170;

/// Kernels go through bonds three deep.
const MAX_BONDS: u32 = 32;

shared_struct! {
    /// How a term of a hybrid force field sees atom types.
    pub(crate) struct TermTypes {
        /// Each type's element, counted from 1, or 0 if the term does not act on it.
        elements: [UVec4; MAX_TYPES / 4],
        /// A bit for each pair that it acts between, at I × 256 + J.
        acts: [UVec4; MAX_TYPES * MAX_TYPES / 128],
    }
}

impl TermTypes {
    pub fn new(elements: &[u32], acts: impl Fn([usize; 2]) -> bool) -> Self {
        let mut types = Self::zero();
        for (i, j) in (0..elements.len().pow(2)).map(|index| (index / elements.len(), index % elements.len()))
        {
            if acts([i, j]) {
                let bit = i * MAX_TYPES + j;
                types.elements[i / 4][i % 4] = elements[i] + 1;
                types.acts[bit / 128][bit / 32 % 4] |= 1 << (bit % 32);
            }
        }
        types
    }
}

/// What a walk keeps of the neighbours that are in range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keeps {
    Nothing,
    /// A short list, whose entries are visited singly.
    Pairs,
    /// One whose entries are visited in twos, perhaps with four numbers of scratch for each, and so many more.
    Triplets {
        late_scratch: Option<u32>,
    },
    /// For each, its vector and a gradient, in scratch that only its own lane reads.
    Gradients,
    /// The table of `wgsl/neighbor/bonds.wgsl`, which the walks after it read.
    Bonds,
}

/// What a walk over neighbours needs of its lists.
#[derive(Clone, Debug)]
pub(crate) struct Usage {
    /// With 0, it has no list.
    pub cutoff: f64,
    pub types: Box<TermTypes>,
    /// How many atom types there are, and whether it acts between all.
    pub type_count: usize,
    pub has_all_types: bool,
    pub keeps: Keeps,
    pub lanes: Lanes,
    /// Whether an atom's number of neighbours depends on its element, so that atoms are best stored with their like.
    pub differs_by_element: bool,
}

/// A short list's buffers for one range of atoms.
#[derive(Clone)]
pub(super) struct ShortList {
    pub neighbors: Buffer<u32>,
    pub scratch: Buffer<[f32; 4]>,
}

/// The size of a short list.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// The words, and the entries of scratch, for each atom.
    words: usize,
    scratch: usize,
}

impl Usage {
    fn stores_scratch(&self) -> bool {
        matches!(self.keeps, Keeps::Triplets { late_scratch: Some(_) })
    }

    /// The words of scratch that are kept in the list itself.
    pub(super) fn late_scratch_words(&self) -> u32 {
        if let Keeps::Triplets { late_scratch: Some(words) } = self.keeps { words } else { 0 }
    }

    pub(super) fn most_neighbors(&self, gpu: &Gpu) -> u32 {
        match self.keeps {
            Keeps::Bonds => MAX_BONDS,
            Keeps::Triplets { .. } if gpu.is_software() => MAX_NEIGHBORS_IN_SOFTWARE,
            _ => MAX_NEIGHBORS,
        }
    }

    /// For so many neighbours a lane. In a thin cell each takes a word more, for its image.
    pub(super) fn room(&self, capacity: u32, is_thin: bool) -> Room {
        if self.keeps == Keeps::Gradients {
            return Room { words: 0, scratch: (2 * self.lanes.0 * capacity) as usize };
        }
        let lanes = if matches!(self.keeps, Keeps::Nothing | Keeps::Bonds) { 0 } else { self.lanes.0 };
        let words_per_neighbor = 1 + u32::from(is_thin) + self.late_scratch_words();
        let scratch = if self.stores_scratch() { lanes * capacity } else { 0 };
        Room { words: (lanes * (1 + words_per_neighbor * capacity)) as usize, scratch: scratch as usize }
    }
}

impl Room {
    /// The bytes that an atom takes in the larger buffer.
    pub fn bytes_per_atom(self) -> usize {
        4 * self.words.max(4 * self.scratch)
    }

    pub fn allocate(self, gpu: &Gpu, atoms: usize) -> Result<ShortList> {
        Ok(ShortList {
            neighbors: Buffer::zeroed(gpu, "short list", atoms * self.words)?,
            scratch: Buffer::zeroed(gpu, "neighbours' scratch", atoms * self.scratch)?,
        })
    }
}
