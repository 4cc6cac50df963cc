//! `compute ackland/atom`: the structure by the angles between bonds (Ackland and Jones, Phys. Rev. B 73, 054104).

use glam::DVec3;

use super::neighbours::{Analysis, by_distance, from_neighbours};
use crate::gpu::wgsl;
use crate::measure::{Names, NeighborPass, Reach};
use crate::system::Group;

/// The cosines that part the counts χ₀ to χ₇.
const EDGES: [f64; 7] = [-0.945, -0.915, -0.755, -0.195, 0.195, 0.245, 0.795];
/// Of more bonds than this, two always lie within the last of those.
const MOST_BONDS: usize = 36;

enum Kind {
    Unknown,
    Bcc,
    Fcc,
    Hcp,
    Icosahedral,
}

/// Only the `legacy` rules are the paper's. LAMMPS's usual ones are stricter.
fn kind(bonds: &[DVec3], is_legacy: bool) -> Kind {
    let Some(mean) =
        bonds.get(..6).map(|six| six.iter().map(|bond| bond.length_squared() / 6.0).sum::<f64>())
    else {
        return Kind::Unknown;
    };
    let [near, further] = [1.45, 1.55]
        .map(|limit| bonds.partition_point(|bond| bond.length_squared() < limit * mean).min(MOST_BONDS));
    let mut chi = [0i32; 8];
    for (one, other) in (0..near).flat_map(|one| (0..one).map(move |other| (bonds[one], bonds[other]))) {
        chi[EDGES.partition_point(|&edge| edge <= one.normalize_or_zero().dot(other.normalize_or_zero()))] +=
            1;
    }
    // δ_bcc ≤ δ_cp and δ_fcc < δ_hcp, in whole numbers.
    let spread = chi[5] + chi[6] - chi[4];
    let is_bcc = spread < 0 || (spread > 0 && 42 * chi[4] <= 5 * spread * (24 - chi[6]).abs());
    let is_fcc = 61 * ((chi[0] + chi[1] - 6).abs() + chi[2])
        < 50 * ((chi[0] - 3).abs() + (chi[..4].iter().sum::<i32>() - 9).abs());
    match chi[0] {
        _ if chi[7] > 0 => Kind::Unknown,
        // The paper takes a structure's δ as 0 where χ₀ is that structure's.
        straight if is_legacy => match further {
            11..=13 if chi[4] < 3 => Kind::Icosahedral,
            11.. if chi[4] >= 3 && (is_bcc || straight == 7) => Kind::Bcc,
            11 | 12 if straight == 6 || (is_fcc && straight > 3) => Kind::Fcc,
            11 | 12 => Kind::Hcp,
            _ => Kind::Unknown,
        },
        _ if near < 11 => Kind::Unknown,
        7 => Kind::Bcc,
        6 => Kind::Fcc,
        3 => Kind::Hcp,
        _ if chi[4] < 3 && further == 12 => Kind::Icosahedral,
        _ if is_bcc && further <= 12 => Kind::Bcc,
        _ if near > 12 => Kind::Unknown,
        _ if is_fcc => Kind::Fcc,
        _ => Kind::Hcp,
    }
}

impl Analysis {
    pub fn ackland(names: &Names, group: Group, is_legacy: bool) -> Self {
        let pass = NeighborPass {
            sources: &[wgsl!("measure/nearest"), wgsl!("measure/ackland")],
            group,
            reach: Reach::Nearest,
            columns: 1,
            parameters: Vec::new().into(),
            sizes: vec![("NEAREST", MOST_BONDS), ("LEGACY", is_legacy.into())],
            turns: [6, 1000],
            ..NeighborPass::default()
        };
        Self::new(names, pass, move |_, scope| {
            from_neighbours(scope, group, Reach::Potential, 1, |neighbours| {
                vec![(kind(&by_distance(neighbours), is_legacy) as u8).into()]
            })
        })
    }
}
