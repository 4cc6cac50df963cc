//! Common-neighbour analysis (Honeycutt and Andersen, J. Phys. Chem. 91, 4950), and `compute cna/atom`.
//!
//! Each of an atom's neighbours has a signature: how many of the others it is bonded to, how many bonds there are among those, and
//! how the bonds hang together.

use glam::DVec3;

use super::neighbours::{Analysis, by_distance, from_neighbours};
use crate::gpu::wgsl;
use crate::measure::{Names, NeighborPass, Reach};
use crate::system::Group;

/// By the numbers that `structure/atom` gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Structure {
    Other,
    Fcc,
    Hcp,
    Bcc,
    Icosahedral,
    CubicDiamond,
    HexagonalDiamond,
}

fn bits(mask: u32) -> impl Iterator<Item = usize> + Clone {
    (0..14).filter(move |bit| mask >> bit & 1 == 1)
}

/// The structure of 12 or 14 neighbours. Where a signature has as many bonds as common neighbours, LAMMPS goes `by_rings` and asks
/// that each of those has two. Otherwise the bonds must form one cluster.
pub(super) fn pattern(shell: &[DVec3], cutoff: f64, by_rings: bool) -> Structure {
    let mask = |(one, here): (usize, &DVec3)| {
        let is_bonded =
            |&other: &usize| other != one && here.distance_squared(shell[other]) < cutoff * cutoff;
        (0..shell.len()).filter(is_bonded).fold(0, |mask, other| mask | 1 << other)
    };
    let (bonded, mut signatures): (Vec<u32>, _) = (shell.iter().enumerate().map(mask).collect(), [0; 5]);
    for &shared in &bonded {
        let links = bits(shared).map(|other| bonded[other] & shared);
        let (size, ends, most) = (
            shared.count_ones(),
            links.clone().map(u32::count_ones).sum::<u32>(),
            links.clone().map(u32::count_ones).max(),
        );
        let linked = links.fold(0, |linked, links| linked | links);
        let grown =
            |reached: u32, _| bits(reached).fold(reached, |reached, other| reached | bonded[other] & linked);
        let is_closed = || {
            if by_rings {
                most == Some(2)
            } else {
                (0..size).fold(linked & linked.wrapping_neg(), grown) == linked
            }
        };
        match (size, ends, most) {
            (4, 4, Some(most)) => signatures[most as usize - 1] += 1,
            (4..=6, ..) if ends == 2 * size && is_closed() => signatures[size as usize - 2] += 1,
            _ => return Structure::Other,
        }
    }
    // Those with the signatures 421, 422, 444, 555 and 666.
    match signatures {
        [12, 0, 0, 0, 0] => Structure::Fcc,
        [6, 6, 0, 0, 0] => Structure::Hcp,
        [0, 0, 0, 12, 0] => Structure::Icosahedral,
        [0, 0, 6, 0, 8] => Structure::Bcc,
        _ => Structure::Other,
    }
}

impl Analysis {
    /// As in LAMMPS, another structure is 5.
    pub fn common_neighbors(names: &Names, group: Group, cutoff: f64) -> Self {
        let pass = NeighborPass {
            sources: &[wgsl!("measure/nearest"), wgsl!("measure/common_neighbors"), wgsl!("measure/cna")],
            group,
            reach: Reach::Own(cutoff),
            columns: 1,
            parameters: Vec::new().into(),
            sizes: vec![("NEAREST", 14)],
            turns: [0, 500],
            ..NeighborPass::default()
        };
        Self::new(names, pass, move |pass, scope| {
            from_neighbours(scope, group, pass.reach, 1, |neighbours| {
                let found = [12, 14]
                    .contains(&neighbours.len())
                    .then(|| pattern(&by_distance(neighbours), cutoff, true));
                vec![found.filter(|&found| found != Structure::Other).map_or(5, |found| found as u8).into()]
            })
        })
    }
}
