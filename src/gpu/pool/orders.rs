//! A member's work for the device, in two lists: what is done in which order, which is often the same for many members, and where and how
//! much, which is its own.

use std::ops::Range;

use super::pages::PageId;

/// The words that one workgroup of `wgsl/gpu/transfer.wgsl` moves.
const TRANSFER_WORDS: u32 = 1024;

/// What the orders of one dispatch have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Work {
    /// A kernel on its pages, by their id.
    Kernel(u32),
    /// From one page to another.
    Copy(PageId, PageId),
    Zero(PageId),
}

/// What one member has to do in a dispatch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Part {
    /// In words. For a kernel, its launch's record and 0; otherwise the source and the target.
    pub places: [u32; 2],
    /// A kernel's workgroups, and otherwise words.
    pub size: u32,
}

#[derive(Default)]
pub(super) struct Orders {
    /// For each order: two words for its [`Work`], its place among the parts, and the offset of a kernel's dynamic uniform in words.
    sequence: Vec<[u32; 4]>,
    /// A launch has one, however often it is ordered.
    pub parts: Vec<Part>,
    /// The places in the sequence of the copies, which are few.
    copies: Vec<usize>,
}

impl Work {
    pub fn workgroups(self, part: &Part) -> u32 {
        if matches!(self, Self::Kernel(_)) { part.size } else { part.size.div_ceil(TRANSFER_WORDS) }
    }

    fn words(self) -> [u32; 2] {
        match self {
            Self::Kernel(id) => [0, id],
            Self::Copy(from, to) => [1, u32::from(from) << 16 | u32::from(to)],
            Self::Zero(page) => [2, page.into()],
        }
    }

    fn of_words([kind, rest]: [u32; 2]) -> Self {
        match kind {
            0 => Self::Kernel(rest),
            1 => Self::Copy((rest >> 16) as PageId, rest as PageId),
            _ => Self::Zero(rest as PageId),
        }
    }
}

impl Orders {
    fn push(&mut self, work: Work, part: usize, offset: u32) {
        let [kind, rest] = work.words();
        self.sequence.push([kind, rest, part as u32, offset]);
    }

    pub fn launch(&mut self, kernel: u32, part: Part, offset: u32) {
        // A step's kernels come again and again.
        let recent = self
            .sequence
            .iter()
            .rev()
            .take(64)
            .find(|order| order[..2] == [0, kernel] && self.parts[order[2] as usize] == part);
        let place = recent.map_or(self.parts.len(), |order| order[2] as usize);
        self.parts.extend((place == self.parts.len()).then_some(part));
        self.push(Work::Kernel(kernel), place, offset);
    }

    pub fn copy(&mut self, (from, source): (PageId, Range<u32>), (to, target): (PageId, u32)) {
        self.copies.push(self.sequence.len());
        self.push(Work::Copy(from, to), self.parts.len(), 0);
        self.parts.push(Part { places: [source.start, target], size: source.len() as u32 });
    }

    pub fn zero(&mut self, page: PageId, words: Range<u32>) {
        self.push(Work::Zero(page), self.parts.len(), 0);
        self.parts.push(Part { places: [0, words.start], size: words.len() as u32 });
    }

    pub fn append(&mut self, later: &Self) {
        let first = self.parts.len() as u32;
        self.copies.extend(later.copies.iter().map(|rank| self.sequence.len() + rank));
        self.sequence.extend(
            later.sequence.iter().map(|&[kind, rest, part, offset]| [kind, rest, first + part, offset]),
        );
        self.parts.extend(&later.parts);
    }

    /// Moves the sources of its copies from one page, and the targets of those to another, by some words each.
    pub fn shift(&mut self, (source, by): (PageId, u32), (target, target_by): (PageId, u32)) {
        for [kind, rest, part, _] in self.copies.iter().map(|&rank| self.sequence[rank]) {
            let Work::Copy(from, to) = Work::of_words([kind, rest]) else { continue };
            let places = &mut self.parts[part as usize].places;
            places[0] += if from == source { by } else { 0 };
            places[1] += if to == target { target_by } else { 0 };
        }
    }

    /// An order's work, its place among the parts, and its offset.
    pub fn get(&self, rank: usize) -> Option<(Work, usize, u32)> {
        self.sequence
            .get(rank)
            .map(|&[kind, rest, part, offset]| (Work::of_words([kind, rest]), part as usize, offset))
    }

    pub fn is_empty(&self) -> bool {
        self.sequence.is_empty()
    }

    /// Bytes that are the same for members whose orders differ only in their parts.
    pub fn shape(&self) -> &[u8] {
        bytemuck::cast_slice(&self.sequence)
    }
}
