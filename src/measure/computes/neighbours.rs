//! Visiting neighbours on the host, to any distance, and `rdf`.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use glam::DVec3;
use rayon::prelude::*;

use crate::error::{Result, ensure, error};
use crate::measure::{Compute, Names, Needs, Reading, Scope, Shape};
use crate::neighbor::HostSearch;
use crate::system::{Atom, Group, System};

/// The most neighbours that an atom may be expected to have within a compute's cutoff.
const MAX_NEIGHBOURS: f64 = 1e6;

/// A range of atom types, counted from 1.
pub(crate) type Kinds = RangeInclusive<usize>;

pub(super) fn is_of(atom: &Atom, kinds: &Kinds) -> bool {
    kinds.contains(&(atom.kind as usize + 1))
}

/// A search among the sampled atoms, by default as far as the potential reaches.
fn search<'a>(scope: &Scope<'a>, cutoff: Option<f64>) -> Result<(&'a System, HostSearch, f64)> {
    let cutoff =
        cutoff.or(scope.names.cutoff).ok_or_else(|| error!("it needs a `cutoff`, or a potential"))?;
    let system = scope.system()?;
    let expected = system.atoms.len() as f64 / system.cell.volume() * 4.0 * cutoff.powi(3);
    ensure!(
        expected <= MAX_NEIGHBOURS || !system.cell.periodic().any(),
        "a cutoff of {cutoff} takes in more than {MAX_NEIGHBOURS:e} neighbours an atom"
    );
    Ok((system, HostSearch::new(system, cutoff)?, cutoff))
}

/// Columns of values that `row` works out for each member of a group, from its neighbours and the vectors to them.
pub(super) fn from_neighbours(
    scope: &Scope<'_>,
    group: Group,
    cutoff: Option<f64>,
    width: usize,
    row: impl Fn(Vec<(&Atom, DVec3)>) -> Vec<f64> + Sync,
) -> Result<Vec<Vec<f64>>> {
    let (system, search, _) = search(scope, cutoff)?;
    let row_of = |(index, atom): (usize, &Atom)| {
        if !atom.is_in(group) {
            return vec![0.0; width];
        }
        let mut neighbours = Vec::new();
        search.around(index, |other, delta| neighbours.push((&system.atoms[other], delta)));
        row(neighbours)
    };
    let rows: Vec<_> = system.atoms.par_iter().enumerate().with_min_len(64).map(row_of).collect();
    Ok((0..width).map(|column| rows.iter().map(|row| row[column]).collect()).collect())
}

pub(crate) struct RadialDistribution {
    pub group: Group,
    pub bins: usize,
    /// The types of the centres and of their neighbours.
    pub pairs: Vec<[Kinds; 2]>,
    pub cutoff: Option<f64>,
}

impl RadialDistribution {
    /// The distance, then g(r) and the running coordination for each pair.
    fn table(&self, scope: &Scope<'_>) -> Result<Vec<Vec<f64>>> {
        let (system, search, cutoff) = search(scope, self.cutoff)?;
        let (width, empty) = (cutoff / self.bins as f64, || vec![0u64; self.bins * self.pairs.len()]);
        let count_around = |mut counts: Vec<u64>, centre: usize| {
            search.around(centre, |other, delta| {
                let (centre, other) = (&system.atoms[centre], &system.atoms[other]);
                let bin = ((delta.length() / width) as usize).min(self.bins - 1);
                for (pair, [centres, others]) in self.pairs.iter().enumerate() {
                    let counts_here =
                        is_of(centre, centres) && is_of(other, others) && other.is_in(self.group);
                    counts[pair * self.bins + bin] += u64::from(counts_here);
                }
            });
            counts
        };
        let add =
            |sum: Vec<u64>, part: Vec<u64>| sum.iter().zip(part).map(|(sum, part)| sum + part).collect();
        let centres = system.indices(self.group).into_par_iter().with_min_len(256);
        let counts = centres.fold(empty, count_around).reduce(empty, add);

        let mut columns = vec![(0..self.bins).map(|bin| (bin as f64 + 0.5) * width).collect()];
        for ([centres, others], counts) in self.pairs.iter().zip(counts.chunks(self.bins)) {
            let census = |one, other| {
                system.members(self.group).filter(|atom| is_of(atom, one) && is_of(atom, other)).count()
                    as f64
            };
            // An atom is not its own neighbour.
            let pairs = census(centres, centres) * census(others, others) - census(centres, others);
            let shell = |bin: f64| 4.0 / 3.0 * PI * width.powi(3) * ((bin + 1.0).powi(3) - bin.powi(3));
            let ratio = |count: u64, whole: f64| if whole > 0.0 { count as f64 / whole } else { 0.0 };
            let ideal = |bin: u32| pairs * shell(bin.into()) / system.cell.volume();
            columns.push(counts.iter().zip(0..).map(|(&count, bin)| ratio(count, ideal(bin))).collect());
            let (mut so_far, centres) = (0, census(centres, centres));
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
        self.group
    }

    fn shape(&self) -> Shape {
        Shape { array: [self.bins, 1 + 2 * self.pairs.len()], ..Shape::default() }
    }

    fn needs(&self, _: &Names) -> Result<Needs> {
        Ok(Needs::ATOMS)
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        let columns = scope.view()?.sample.derived.get(self, || self.table(scope))?;
        Ok(Reading { columns: columns.to_vec(), ..Reading::default() })
    }
}
