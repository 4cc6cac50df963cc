//! `compute rdf`: the radial distribution function g(r), and the running coordination.

use std::f64::consts::PI;
use std::sync::Arc;

use rayon::prelude::*;

use super::neighbours::{Kinds, from_zero, is_of, search};
use crate::error::Result;
use crate::gpu::wgsl;
use crate::measure::{Compute, Names, Needs, NeighborPass, Reach, Reading, Scope, Shape};
use crate::system::Group;

pub(crate) struct RadialDistribution {
    pass: Arc<NeighborPass>,
    bins: usize,
    /// The types of the centres and of their neighbours.
    pairs: Vec<[Kinds; 2]>,
}

impl RadialDistribution {
    pub fn new(
        names: &Names,
        group: Group,
        bins: usize,
        pairs: Vec<[Kinds; 2]>,
        cutoff: Option<f64>,
    ) -> Self {
        let of_pairs = pairs.iter().map(|pair| bytemuck::cast(pair.each_ref().map(from_zero)));
        let parameters: Vec<_> =
            [[bins as u32, pairs.len() as u32, group.0, 0]].into_iter().chain(of_pairs).collect();
        let pass = names.add_pass(NeighborPass {
            sources: &[wgsl!("measure/radial_distribution")],
            group,
            reach: Reach::own_or_usual(cutoff),
            bins: bins * pairs.len(),
            parameters: parameters.into(),
            turns: [1 + pairs.len(), 0],
            is_rounded: true,
            ..NeighborPass::default()
        });
        Self { pass, bins, pairs }
    }

    /// The neighbours in each bin of each pair, counted on the host.
    fn count(&self, scope: &Scope<'_>) -> Result<Vec<f64>> {
        let ((system, search, cutoff), group) = (search(scope, self.pass.reach)?, self.pass.group);
        let (width, empty) = (cutoff / self.bins as f64, || vec![0u64; self.pass.bins]);
        let count_around = |mut counts: Vec<u64>, centre: usize| {
            search.around(centre, |other, delta| {
                let (centre, other) = (&system.atoms[centre], &system.atoms[other]);
                let bin = ((delta.length() / width) as usize).min(self.bins - 1);
                for (pair, [centres, others]) in self.pairs.iter().enumerate() {
                    let counts_here = is_of(centre, centres) && is_of(other, others) && other.is_in(group);
                    counts[pair * self.bins + bin] += u64::from(counts_here);
                }
            });
            counts
        };
        let add =
            |sum: Vec<u64>, part: Vec<u64>| sum.iter().zip(part).map(|(sum, part)| sum + part).collect();
        let centres = system.indices(group).into_par_iter().with_min_len(256);
        Ok(centres
            .fold(empty, count_around)
            .reduce(empty, add)
            .into_iter()
            .map(|count| count as f64)
            .collect())
    }

    /// The distance, then g(r) and the running coordination for each pair.
    fn table(&self, scope: &Scope<'_>) -> Result<Vec<Vec<f64>>> {
        let view = scope.view()?;
        let counted = view.sample.histograms.iter().find(|(handle, _)| *handle == self.pass.handle);
        let counts = counted.map_or_else(|| self.count(scope), |(_, counts)| Ok(counts.clone()))?;
        let cutoff = self.pass.reach.radius(scope)?;
        let (width, mut of_types) = (cutoff / self.bins as f64, vec![0.0; view.system.types()]);
        view.system.members(self.pass.group).for_each(|atom| of_types[atom.kind as usize] += 1.0);
        let census = |one: &Kinds, other: &Kinds| -> f64 {
            let in_both =
                of_types.iter().zip(1..).filter(|(_, kind)| one.contains(kind) && other.contains(kind));
            in_both.map(|(count, _)| count).sum()
        };

        let mut columns = vec![(0..self.bins).map(|bin| (bin as f64 + 0.5) * width).collect()];
        for ([centres, others], counts) in self.pairs.iter().zip(counts.chunks(self.bins)) {
            // An atom is not its own neighbour.
            let pairs = census(centres, centres) * census(others, others) - census(centres, others);
            let (dimension, ball) = if view.sample.cell.is_flat { (2, PI) } else { (3, 4.0 / 3.0 * PI) };
            let shell =
                |bin: f64| ball * width.powi(dimension) * ((bin + 1.0).powi(dimension) - bin.powi(dimension));
            let ratio = |count: f64, whole: f64| if whole > 0.0 { count / whole } else { 0.0 };
            let ideal = |bin: u32| pairs * shell(bin.into()) / view.sample.cell.volume();
            columns.push(counts.iter().zip(0..).map(|(&count, bin)| ratio(count, ideal(bin))).collect());
            let (mut so_far, centres) = (0.0, census(centres, centres));
            let running = counts.iter().map(|count| {
                so_far += count;
                ratio(so_far, centres)
            });
            columns.push(running.collect());
        }
        Ok(columns)
    }
}

impl Compute for RadialDistribution {
    fn group(&self) -> Group {
        self.pass.group
    }

    fn shape(&self) -> Shape {
        Shape { array: [self.bins, 1 + 2 * self.pairs.len()], ..Shape::default() }
    }

    fn needs(&self, _: &Names) -> Result<Needs> {
        Ok(Needs { passes: self.pass.handle, atoms: self.pass.handle == 0, ..Needs::NOTHING })
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        let columns = scope.view()?.sample.derived.get(self, || self.table(scope))?;
        Ok(Reading { columns: columns.to_vec(), ..Reading::default() })
    }
}
