//! `compute adf`: the distribution of the angles between two bonds of an atom, and its running sum.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::neighbours::{Kinds, from_zero, is_of, search};
use crate::error::Result;
use crate::gpu::wgsl;
use crate::measure::{Compute, Names, Needs, NeighborPass, Reach, Reading, Scope, Shape};
use crate::system::{Atom, Group};

/// The types of the centres, and for each of the two ends its types and the radii of its shell.
pub(crate) struct Triple {
    pub centres: Kinds,
    pub ends: [(Kinds, [f64; 2]); 2],
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ordinate {
    Degrees,
    Radians,
    Cosine,
}

pub(crate) struct AngleDistribution {
    pass: Arc<NeighborPass>,
    bins: usize,
    triples: Vec<Triple>,
    ordinate: Ordinate,
}

impl AngleDistribution {
    /// An outer radius that is infinite stands for the potential's cutoff.
    pub fn new(names: &Names, group: Group, bins: usize, triples: Vec<Triple>, ordinate: Ordinate) -> Self {
        let mut parameters =
            vec![[bins as u32, triples.len() as u32, (ordinate == Ordinate::Cosine).into(), 0]];
        for Triple { centres, ends } in &triples {
            let row = |(kinds, radii): (&Kinds, [f64; 2])| {
                bytemuck::cast::<_, [u32; 4]>([
                    from_zero(kinds),
                    radii.map(|r| (r.min(1e15).powi(2) as f32).to_bits()),
                ])
            };
            parameters
                .extend([(centres, [0.0; 2]), (&ends[0].0, ends[0].1), (&ends[1].0, ends[1].1)].map(row));
        }
        let furthest =
            triples.iter().flat_map(|triple| &triple.ends).map(|(_, [_, outer])| *outer).fold(0.0, f64::max);
        let pass = names.add_pass(NeighborPass {
            sources: &[wgsl!("lib/angle"), wgsl!("measure/angles")],
            group,
            reach: Reach::own_or_usual(Some(furthest).filter(|radius| radius.is_finite())),
            bins: (bins + 1) * triples.len(),
            parameters: parameters.into(),
            turns: [24 * triples.len(), 0],
            is_rounded: true,
            ..NeighborPass::default()
        });
        Self { pass, bins, triples, ordinate }
    }

    /// For each triple, the angles in each bin and then the centres, counted on the host.
    fn count(&self, scope: &Scope<'_>) -> Result<Vec<f64>> {
        let ((system, search, _), group) = (search(scope, self.pass.reach)?, self.pass.group);
        let count_around = |mut counts: Vec<f64>, centre: usize| {
            let mut legs = Vec::new();
            search.around(centre, |other, delta| {
                legs.extend(Some((&system.atoms[other], delta)).filter(|(atom, _)| atom.is_in(group)))
            });
            let of_triples = self.triples.iter().zip(counts.chunks_mut(self.bins + 1));
            for (Triple { ends: [first, second], .. }, counts) in
                of_triples.filter(|(triple, _)| is_of(&system.atoms[centre], &triple.centres))
            {
                let is_end = |&(atom, delta): &(&Atom, DVec3),
                              (kinds, [inner, outer]): &(Kinds, [f64; 2])| {
                    is_of(atom, kinds) && (inner * inner..=outer * outer).contains(&delta.length_squared())
                };
                for (one, other) in
                    (0..legs.len()).flat_map(|one| legs[..one].iter().zip(std::iter::repeat(&legs[one])))
                {
                    if (is_end(one, first) && is_end(other, second))
                        || (is_end(other, first) && is_end(one, second))
                    {
                        let cosine =
                            (one.1.dot(other.1) / (one.1.length() * other.1.length())).clamp(-1.0, 1.0);
                        let share = if self.ordinate == Ordinate::Cosine {
                            0.5 * (cosine + 1.0)
                        } else {
                            cosine.acos() / PI
                        };
                        counts[((share * self.bins as f64) as usize).min(self.bins - 1)] += 1.0;
                    }
                }
                counts[self.bins] += 1.0;
            }
            counts
        };
        let (empty, add) = (
            || vec![0.0; self.pass.bins],
            |sum: Vec<f64>, part: Vec<f64>| sum.iter().zip(part).map(|(sum, part)| sum + part).collect(),
        );
        Ok(system
            .indices(group)
            .into_par_iter()
            .with_min_len(64)
            .fold(empty, count_around)
            .reduce(empty, add))
    }

    /// The angle, then for each triple the density of its angles and their running sum for one centre.
    fn table(&self, scope: &Scope<'_>) -> Result<Vec<Vec<f64>>> {
        let counted = scope.view()?.sample.histograms.iter().find(|(handle, _)| *handle == self.pass.handle);
        let counts = counted.map_or_else(|| self.count(scope), |(_, counts)| Ok(counts.clone()))?;
        let (start, span) = match self.ordinate {
            Ordinate::Degrees => (0.0, 180.0),
            Ordinate::Radians => (0.0, PI),
            Ordinate::Cosine => (-1.0, 2.0),
        };
        let width = span / self.bins as f64;
        let mut columns = vec![(0..self.bins).map(|bin| start + (bin as f64 + 0.5) * width).collect()];
        for (counts, centres) in
            counts.chunks(self.bins + 1).map(|counts| (&counts[..self.bins], counts[self.bins].max(1.0)))
        {
            let total = counts.iter().sum::<f64>().max(1.0);
            columns.push(counts.iter().map(|count| count / (total * width)).collect());
            let running = counts.iter().scan(0.0, |sum, count| {
                *sum += count;
                Some(*sum / centres)
            });
            columns.push(running.collect());
        }
        Ok(columns)
    }
}

impl Compute for AngleDistribution {
    fn group(&self) -> Group {
        self.pass.group
    }

    fn shape(&self) -> Shape {
        Shape { array: [self.bins, 1 + 2 * self.triples.len()], ..Shape::default() }
    }

    fn needs(&self, _: &Names) -> Result<Needs> {
        Ok(Needs { passes: self.pass.handle, atoms: self.pass.handle == 0, ..Needs::NOTHING })
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        let columns = scope.view()?.sample.derived.get(self, || self.table(scope))?;
        Ok(Reading { columns: columns.to_vec(), ..Reading::default() })
    }
}
