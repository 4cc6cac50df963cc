//! Terms of an angle, g(r_ij) g(r_ik) h(cos θ_jik), which several potentials have. `wgsl/potential/triplets.wgsl` has the same.

use glam::DVec3;

use super::radial::Radial;
use super::terms::{End, Neighbor, Terms};

/// One side of a centre's angles.
#[derive(Clone, Copy)]
pub(super) struct Arm {
    pub neighbor: usize,
    pub element: usize,
    pub direction: DVec3,
    pub length: f64,
    /// g.
    pub weight: Radial,
}

pub(super) struct Angle<'a> {
    pub arms: [&'a Arm; 2],
    pub cosine: f64,
}

/// The neighbours that have any weight, which comes from the element and the distance.
pub(super) fn arms(neighbors: &[Neighbor], weight: impl Fn(usize, f64) -> Radial) -> Vec<Arm> {
    let arm = |(neighbor, &Neighbor { element, delta, .. }): (usize, &Neighbor)| {
        let (element, length) = (element as usize, delta.length());
        let weight = weight(element, length);
        (weight != (0.0, 0.0)).then(|| Arm { neighbor, element, direction: delta / length, length, weight })
    };
    neighbors.iter().enumerate().filter_map(arm).collect()
}

/// Each angle between two of them, once.
pub(super) fn angles(arms: &[Arm]) -> impl Iterator<Item = Angle<'_>> {
    (0..arms.len()).flat_map(move |place| {
        arms[..place]
            .iter()
            .map(move |k| Angle { arms: [&arms[place], k], cosine: arms[place].direction.dot(k.direction) })
    })
}

impl Angle<'_> {
    /// g g.
    pub fn weight(&self) -> f64 {
        self.arms[0].weight.0 * self.arms[1].weight.0
    }

    /// Adds its term, given h. The three atoms share the virial equally. If `has_energy`, they share the energy too; otherwise
    /// that is part of a function of the centre's whole neighbourhood.
    pub fn add(&self, (h, by_cosine): Radial, has_energy: bool, terms: &mut Terms<'_>) {
        let (share, [j, k]) = (f64::from(has_energy) / 3.0, self.arms);
        let end = |own: &Arm, other: &Arm| {
            let turning = (other.direction - self.cosine * own.direction) / own.length;
            let gradient =
                other.weight.0 * (h * own.weight.1 * own.direction + by_cosine * own.weight.0 * turning);
            End { neighbor: own.neighbor, gradient, shares: [share, 1.0 / 3.0] }
        };
        terms.add(if has_energy { h * self.weight() } else { 0.0 }, &[end(j, k), end(k, j)]);
    }
}
