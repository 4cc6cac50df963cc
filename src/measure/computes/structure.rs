//! `compute structure/atom`: common-neighbour analysis with a cutoff that each atom finds for itself.
//!
//! That is adaptive (Stukowski, Modelling Simul. Mater. Sci. Eng. 20, 045021), or the widest interval of cutoffs that gives a
//! structure (Larsen, arXiv:2003.08879). Diamond is told by its second neighbours (Maras et al., Comput. Phys. Commun. 205, 13).

use std::f64::consts::SQRT_2;

use glam::DVec3;
use rayon::prelude::*;

use super::common_neighbors::{Structure, pattern};
use super::neighbours::{Analysis, nearer_first, search};
use crate::error::Result;
use crate::gpu::wgsl;
use crate::measure::{Names, NeighborPass, Reach, Scope};
use crate::neighbor::HostSearch;
use crate::system::Group;

/// A search that finds fewer than 14 neighbours is widened by this factor, up to so many times.
const WIDENING: f64 = 1.3;
const WIDENINGS: usize = 3;

/// The mean length of 12 vectors, or of 14 as if all were of bcc's second shell.
fn scale(shell: &[DVec3]) -> f64 {
    let length = |(rank, vector): (usize, &DVec3)| {
        vector.length() / if shell.len() == 14 && rank < 8 { 0.75f64.sqrt() } else { 1.0 }
    };
    shell.iter().enumerate().map(length).sum::<f64>() / shell.len() as f64
}

/// The cutoff is half way between the first two shells of fcc, or the second and the third of bcc.
fn adaptive(shell: &[DVec3]) -> Structure {
    pattern(shell, scale(shell) * (1.0 + SQRT_2) / 2.0, false)
}

/// The structure that some neighbours have with so many bonds among them, and the width of the interval of cutoffs that give those.
fn with_bonds(shell: &[DVec3], bonds: usize) -> (Structure, f64) {
    let pairs =
        (0..shell.len()).flat_map(|one| shell[..one].iter().map(move |other| other.distance(shell[one])));
    let (mut lengths, longest): (Vec<_>, _) = (pairs.collect(), scale(shell) * (1.0 + 2.0 * SQRT_2) / 3.0);
    lengths.sort_by(f64::total_cmp);
    let [from, to] = [bonds - 1, bonds].map(|rank| lengths[rank].min(longest));
    (if from < to { pattern(shell, 0.5 * (from + to), false) } else { Structure::Other }, to - from)
}

fn metal(nearest: &[DVec3], by_intervals: bool) -> Structure {
    let is_found = |found: &Structure| *found != Structure::Other;
    let found = if by_intervals {
        let candidates = [(12, 24), (12, 30), (14, 36)]
            .into_iter()
            .filter_map(|(count, bonds)| Some(with_bonds(nearest.get(..count)?, bonds)));
        candidates
            .filter(|(found, _)| is_found(found))
            .max_by(|one, other| one.1.total_cmp(&other.1))
            .map(|(found, _)| found)
    } else {
        [12, 14].into_iter().filter_map(|count| nearest.get(..count)).map(adaptive).find(is_found)
    };
    found.unwrap_or(Structure::Other)
}

/// `bonds` has each atom's four nearest neighbours, if it has so many.
fn diamond(atom: usize, bonds: &[Option<[(DVec3, usize); 4]>]) -> Option<Structure> {
    let mut seconds = Vec::new();
    for (bond, middle) in bonds[atom]? {
        let onward = bonds[middle]?.map(|(next, _)| bond + next);
        let is_other = |second: &DVec3| second.length_squared() > 1e-6 * bond.length_squared();
        (onward.into_iter().filter(is_other).count() == 3)
            .then(|| seconds.extend(onward.into_iter().filter(is_other)))?;
    }
    match adaptive(&seconds) {
        Structure::Fcc => Some(Structure::CubicDiamond),
        Structure::Hcp => Some(Structure::HexagonalDiamond),
        _ => None,
    }
}

fn on_host(scope: &Scope<'_>, group: Group, by_intervals: bool) -> Result<Vec<f64>> {
    let (system, narrow, radius) = search(scope, Reach::Nearest)?;
    let wide = HostSearch::new(system, radius * WIDENING.powi(WIDENINGS as i32))?;
    let around = |search: &HostSearch, atom| {
        let mut neighbours = Vec::new();
        search.around(atom, |other, delta| neighbours.push((delta, other)));
        neighbours
    };
    let first_round = |atom: usize| {
        let mut neighbours = around(&narrow, atom);
        if neighbours.len() < 14 {
            neighbours = around(&wide, atom);
        }
        neighbours.sort_by(|one, other| nearer_first(&one.0, &other.0));
        let nearest: Vec<_> = neighbours.iter().take(14).map(|&(delta, _)| delta).collect();
        (metal(&nearest, by_intervals), neighbours.first_chunk().copied())
    };
    let (metals, bonds): (Vec<_>, Vec<_>) =
        (0..system.atoms.len()).into_par_iter().with_min_len(64).map(first_round).unzip();
    let value = |(atom, found): (usize, Structure)| {
        let found = if found == Structure::Other { diamond(atom, &bonds).unwrap_or(found) } else { found };
        f64::from(found as u8 * u8::from(system.atoms[atom].is_in(group)))
    };
    Ok(metals.into_par_iter().enumerate().with_min_len(64).map(value).collect())
}

impl Analysis {
    pub fn structure(names: &Names, group: Group, by_intervals: bool) -> Self {
        let pass = NeighborPass {
            sources: &[
                wgsl!("measure/nearest"),
                wgsl!("measure/common_neighbors"),
                wgsl!("measure/structure"),
            ],
            reach: Reach::Nearest,
            widening: WIDENING.powi(WIDENINGS as i32) - 1.0,
            columns: 1,
            scratch: 4,
            later_rounds: 1,
            bins: 7,
            parameters: vec![[group.0, (WIDENING as f32).to_bits(), 0, 0]].into(),
            sizes: vec![("NEAREST", 14), ("WIDENINGS", WIDENINGS), ("BY_INTERVALS", by_intervals.into())],
            turns: [6, 2000],
            // The shift of an image has four bits.
            condition: Some(|system| {
                system.cell.least_period() > (system.cell.volume() / system.atoms.len() as f64).cbrt() / 1.5
            }),
            ..NeighborPass::default()
        };
        Self::new(names, pass, move |_, scope| Ok(vec![on_host(scope, group, by_intervals)?]))
            .with_groups([group; 2])
    }
}
