//! `compute centro/atom` (Kelchner, Plimpton and Hamilton, Phys. Rev. B 58, 11085): among an atom's N nearest neighbours, the sum of
//! the N/2 smallest |R_i + R_j|².

use glam::DVec3;

use super::neighbours::{Analysis, by_distance, from_neighbours};
use crate::gpu::wgsl;
use crate::measure::{Names, NeighborPass, Reach};
use crate::system::Group;

/// The value, then the axes of the two most nearly opposite pairs and the normal to those.
fn row(nearest: &[DVec3]) -> Vec<f64> {
    let pairs =
        (0..nearest.len()).flat_map(|one| nearest[one + 1..].iter().map(move |&other| (nearest[one], other)));
    let mut pairs: Vec<_> = pairs.map(|(one, other)| ((one + other).length_squared(), one - other)).collect();
    pairs.sort_by(|one, other| one.0.total_cmp(&other.0));
    pairs.truncate(nearest.len() / 2);
    let [first, second] = [0, 1].map(|rank| pairs[rank.min(pairs.len() - 1)].1.normalize_or_zero());
    let axes = [first, second, first.cross(second).normalize_or_zero()].map(|axis| axis.to_array());
    [&[pairs.iter().map(|(square, _)| square).sum()], axes.as_flattened()].concat()
}

impl Analysis {
    pub const MOST_OPPOSITES: usize = 64;

    /// An atom with fewer than `count` neighbours within the potential's cutoff gets 0.
    pub fn centrosymmetry(names: &Names, group: Group, count: usize, with_axes: bool) -> Self {
        let pass = NeighborPass {
            sources: &[wgsl!("measure/nearest"), wgsl!("measure/centrosymmetry")],
            group,
            reach: Reach::Nearest,
            columns: if with_axes { 10 } else { 1 },
            parameters: Vec::new().into(),
            sizes: vec![("NEAREST", count)],
            turns: [count / 4, count.pow(3) / 4],
            is_rounded: true,
            ..NeighborPass::default()
        };
        Self::new(names, pass, move |pass, scope| {
            from_neighbours(scope, group, Reach::Potential, pass.columns, |neighbours| {
                by_distance(neighbours).get(..count).map_or(vec![0.0; pass.columns], row)
            })
        })
    }
}
