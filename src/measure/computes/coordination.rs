//! `compute coord/atom`: how many neighbours each atom has within a cutoff.

use std::sync::Arc;

use super::neighbours::{Kinds, from_neighbours, from_zero, is_of};
use crate::error::Result;
use crate::gpu::wgsl;
use crate::measure::{Compute, Names, NeighborPass, Scope, Shape};
use crate::system::Group;

pub(crate) struct Coordination {
    pass: Arc<NeighborPass>,
    /// The group of the neighbours that count, and their types for each column.
    counted: Group,
    kinds: Vec<Kinds>,
}

impl Coordination {
    pub fn new(names: &Names, group: Group, cutoff: f64, counted: Group, kinds: Vec<Kinds>) -> Self {
        let parameters = kinds.iter().map(|kinds| {
            let [first, last] = from_zero(kinds);
            [first, last, counted.0, 0]
        });
        let (source, columns, parameters) =
            (wgsl!("measure/coordination"), kinds.len(), parameters.collect());
        let pass = names.passes.add(|handle| NeighborPass {
            source,
            group,
            cutoff: Some(cutoff),
            columns,
            bins: 0,
            parameters,
            sizes: Vec::new(),
            turns: [columns, 0],
            is_rounded: false,
            handle,
        });
        Self { pass, counted, kinds }
    }
}

impl Compute for Coordination {
    fn group(&self) -> Group {
        Group(self.pass.group.0 | self.counted.0)
    }

    fn shape(&self) -> Shape {
        Shape::per_atom(if self.kinds.len() == 1 { 0 } else { self.kinds.len() })
    }

    fn neighbor_pass(&self) -> Option<&Arc<NeighborPass>> {
        Some(&self.pass)
    }

    fn columns(&self, scope: &Scope<'_>) -> Result<Vec<Vec<f64>>> {
        from_neighbours(scope, self.pass.group, self.pass.cutoff, self.kinds.len(), |neighbours| {
            let counted = neighbours.iter().filter(|(atom, _)| atom.is_in(self.counted));
            let count = |kinds| counted.clone().filter(|(atom, _)| is_of(atom, kinds)).count() as f64;
            self.kinds.iter().map(count).collect()
        })
    }
}
