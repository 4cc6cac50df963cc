//! How many threads share one item of work, and how they combine their sums.

use crate::gpu::{Gpu, wgsl};

/// The threads that share an atom: a power of two up to 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lanes(pub u32);

impl Lanes {
    /// Small systems leave most of a GPU idle, so their atoms are spread over more threads.
    pub fn for_atoms(gpu: &Gpu, atoms: usize) -> Self {
        Self(match atoms {
            _ if gpu.is_software() => 1,
            0..=8_192 => 8,
            8_193..=16_384 => 4,
            16_385..=49_152 => 2,
            _ => 1,
        })
    }

    /// The same, for work in which no lane has to walk through what the others have.
    pub fn for_independent_work(gpu: &Gpu, atoms: usize) -> Self {
        if atoms <= 1_024 && !gpu.is_software() { Self(32) } else { Self::for_atoms(gpu, atoms) }
    }

    /// The same, for sums over a long list. Up to a few waves of workgroups, the last would leave much of a GPU idle.
    pub fn for_long_lists(gpu: &Gpu, atoms: usize) -> Self {
        let Self(usual) = Self::for_independent_work(gpu, atoms);
        Self(if atoms <= 300_000 && !gpu.is_software() { usual.max(2) } else { usual })
    }

    /// The same, for hundreds of neighbours, or costly ones.
    pub fn for_heavy_work(gpu: &Gpu, atoms: usize) -> Self {
        Self(if gpu.is_software() { 1 } else { 1 << (600_000 / atoms.max(1)).max(1).ilog2().min(5) })
    }

    /// The same, for threads of which a GPU holds only some 32,000 at a time, and that each repeat much of an atom's work.
    pub fn for_many_registers(gpu: &Gpu, atoms: usize) -> Self {
        Self(if gpu.is_software() { 1 } else { 1 << (24_000 / atoms.max(1)).max(1).ilog2().min(5) })
    }

    /// The same, for building lists with room for so many chunks of four neighbours. One thread an atom does less work in all.
    pub fn for_building(atoms: usize, chunks: u32) -> Self {
        Self(match atoms {
            _ if atoms > 2_800 * chunks as usize => 1,
            0..=32_768 => 32,
            _ => 8,
        })
    }

    /// As many as get four or more of some items each.
    pub fn at_most_for(self, items: usize) -> Self {
        Self(self.0.min(1 << (items / 4).max(1).ilog2().min(5)))
    }

    /// The WGSL that defines `across_lanes` and `lane_total`. The shader must define `LANES` and `GROUP_SIZE`.
    pub fn source(self, gpu: &Gpu) -> &'static str {
        if gpu.proof().get().is_some_and(|proof| proof.consecutive_threads >= self.0) {
            concat!(wgsl!("lib/lanes_subgroup"), wgsl!("lib/lane_total"))
        } else {
            concat!(wgsl!("lib/lanes_shared"), wgsl!("lib/lane_total"))
        }
    }
}
