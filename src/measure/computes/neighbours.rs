//! Visiting neighbours on the host, to any distance.

use std::ops::RangeInclusive;

use glam::DVec3;
use rayon::prelude::*;

use crate::error::{Result, ensure, error};
use crate::measure::Scope;
use crate::neighbor::HostSearch;
use crate::system::{Atom, Group, MAX_TYPES, System};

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

/// A search among the sampled atoms, by default as far as the potential reaches.
pub(super) fn search<'a>(scope: &Scope<'a>, cutoff: Option<f64>) -> Result<(&'a System, HostSearch, f64)> {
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
