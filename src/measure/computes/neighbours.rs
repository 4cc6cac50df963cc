//! What the computes of neighbours share: visiting those on the host, to any distance, and pairing that with a kernel.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use glam::DVec3;
use rayon::prelude::*;

use crate::error::{Result, ensure};
use crate::measure::{Compute, Names, NeighborPass, Reach, Reading, Scope, Shape};
use crate::neighbor::{HostSearch, SiteTree};
use crate::state::Entry;
use crate::system::{Atom, Group, MAX_TYPES, System};
use crate::text::Fields;

/// The most neighbours that an atom may be expected to have within a compute's cutoff.
const MAX_NEIGHBOURS: f64 = 1e6;

/// A range of atom types, counted from 1.
pub(crate) type Kinds = RangeInclusive<usize>;

pub(super) fn is_of(atom: &Atom, kinds: &Kinds) -> bool {
    kinds.contains(&(atom.kind as usize + 1))
}

/// The first and the last of some types, as the GPU counts them.
pub(super) fn from_zero(kinds: &Kinds) -> [u32; 2] {
    [kinds.start(), kinds.end()].map(|&atom_type| atom_type.clamp(1, MAX_TYPES) as u32 - 1)
}

/// A search among the sampled atoms, and its cutoff.
pub(super) fn search<'a>(scope: &Scope<'a>, reach: Reach) -> Result<(&'a System, HostSearch, f64)> {
    let (cutoff, system) = (reach.radius(scope)?, scope.system()?);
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
    reach: Reach,
    width: usize,
    row: impl Fn(Vec<(&Atom, DVec3)>) -> Vec<f64> + Sync,
) -> Result<Vec<Vec<f64>>> {
    let (system, search, _) = search(scope, reach)?;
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

/// The vectors to an atom's neighbours, the nearest first. As on the GPU, those of one length go by their components.
pub(super) fn by_distance(neighbours: Vec<(&Atom, DVec3)>) -> Vec<DVec3> {
    let mut vectors: Vec<_> = neighbours.into_iter().map(|(_, delta)| delta).collect();
    vectors.sort_by(nearer_first);
    vectors
}

pub(super) fn nearer_first(one: &DVec3, other: &DVec3) -> std::cmp::Ordering {
    let key = |vector: &DVec3| (vector.length_squared(), vector.to_array());
    key(one).partial_cmp(&key(other)).unwrap_or(std::cmp::Ordering::Equal)
}

pub(super) fn float_row(values: [f64; 4]) -> Entry {
    values.map(|value| (value as f32).to_bits())
}

type OnHost = dyn Fn(&NeighborPass, &Scope<'_>) -> Result<Vec<Vec<f64>>> + Send + Sync;

/// A compute with values for each atom that a kernel gives during a run, and a function in `f64` otherwise.
///
/// If the kernel has a histogram, that counts the members with each of the values 1, 2 and so on, and last those with 0. It is the
/// compute's global vector.
pub(crate) struct Analysis {
    pass: Arc<NeighborPass>,
    /// The group that gets values, and any other that it reads.
    groups: [Group; 2],
    on_host: Box<OnHost>,
    /// The sites that it compares the atoms with, if it takes those when it is first evaluated.
    sites: Option<Arc<OnceLock<SiteTree>>>,
}

impl Analysis {
    pub(super) fn new(
        names: &Names,
        pass: NeighborPass,
        on_host: impl Fn(&NeighborPass, &Scope<'_>) -> Result<Vec<Vec<f64>>> + Send + Sync + 'static,
    ) -> Self {
        Self { groups: [pass.group; 2], pass: names.add_pass(pass), on_host: Box::new(on_host), sites: None }
    }

    pub(super) fn with_sites(self, sites: Arc<OnceLock<SiteTree>>) -> Self {
        Self { sites: Some(sites), ..self }
    }

    pub(super) fn with_groups(self, groups: [Group; 2]) -> Self {
        Self { groups, ..self }
    }
}

impl Compute for Analysis {
    fn group(&self) -> Group {
        Group(self.groups[0].0 | self.groups[1].0)
    }

    fn shape(&self) -> Shape {
        Shape {
            vector: self.pass.bins,
            ..Shape::per_atom(if self.pass.columns == 1 { 0 } else { self.pass.columns })
        }
    }

    fn declare_state(&self, fields: &mut Fields<'_>) {
        if let Some(sites) = &self.sites {
            fields.once("sites", sites);
            sites.get().inspect(|sites| super::occupation::give_sites(&self.pass, self.groups[0], sites));
        }
    }

    fn neighbor_pass(&self) -> Option<&Arc<NeighborPass>> {
        Some(&self.pass)
    }

    fn columns(&self, scope: &Scope<'_>) -> Result<Vec<Vec<f64>>> {
        (self.on_host)(&self.pass, scope)
    }

    fn read(&self, scope: &Scope<'_>) -> Result<Reading> {
        let (sample, bins) = (scope.view()?.sample, self.pass.bins);
        let mut vector = vec![0.0; bins];
        if let Some((_, counts)) = sample.histograms.iter().find(|(handle, _)| *handle == self.pass.handle) {
            vector.clone_from(counts);
        } else if bins > 0 {
            let values = sample.derived.get(self, || self.columns(scope))?;
            scope
                .system()?
                .indices(self.groups[0])
                .into_iter()
                .for_each(|atom| vector[(values[0][atom] as usize + bins - 1) % bins] += 1.0);
        }
        Ok(Reading { vector, ..Reading::default() })
    }
}
