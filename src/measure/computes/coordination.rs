//! `compute coord/atom`: how many neighbours each atom has within a cutoff.

use super::neighbours::{Analysis, Kinds, from_neighbours, from_zero, is_of};
use crate::gpu::wgsl;
use crate::measure::{Names, NeighborPass, Reach};
use crate::system::Group;

impl Analysis {
    /// The neighbours that count are those of a group, with some types for each column.
    pub fn coordination(names: &Names, group: Group, cutoff: f64, counted: Group, kinds: Vec<Kinds>) -> Self {
        let parameters: Vec<_> =
            kinds.iter().map(from_zero).map(|[first, last]| [first, last, counted.0, 0]).collect();
        let pass = NeighborPass {
            sources: &[wgsl!("measure/coordination")],
            group,
            reach: Reach::Own(cutoff),
            columns: kinds.len(),
            parameters: parameters.into(),
            turns: [kinds.len(), 0],
            ..NeighborPass::default()
        };
        let analysis = Self::new(names, pass, move |pass, scope| {
            from_neighbours(scope, group, pass.reach, kinds.len(), |neighbours| {
                let counted = neighbours.iter().filter(|(atom, _)| atom.is_in(counted));
                let count = |kinds| counted.clone().filter(|(atom, _)| is_of(atom, kinds)).count() as f64;
                kinds.iter().map(count).collect()
            })
        });
        analysis.with_groups([group, counted])
    }
}
