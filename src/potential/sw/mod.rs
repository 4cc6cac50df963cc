//! The Stillinger-Weber potential (Phys. Rev. B 31, 5262, 1985), for any number of elements.
//!
//! ```text
//! E  = Σ_i Σ_{j>i} φ₂(r_ij) + Σ_i Σ_{j≠i} Σ_{k>j} φ₃(r_ij, r_ik, θ_jik)
//! φ₂ = Aε [B (σ/r)^p − (σ/r)^q] exp(σ / (r − aσ))
//! φ₃ = λε (cos θ − cos θ₀)² g(r_ij) g(r_ik),    g = exp(γσ / (r − aσ))
//! ```
//!
//! `sw/mod` multiplies cos θ − cos θ₀ by a switch that falls to 0 as its size grows. As in LAMMPS, the forces leave the
//! switch's slope out.

mod file;
mod kernels;
mod moments;

pub(crate) use file::style;

use super::file::Mapping;
use super::host::{End, Neighbor, Terms};
use super::{Potential, TermKernels};

/// The parameters of a bond from a centre I to an end J: those of entry I J J.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Pair {
    cutoff: f64,
    sigma: f64,
    a_sigma: f64,
    gamma: f64,
    /// AεB.
    repulsion: f64,
    /// Aε.
    attraction: f64,
    p: f64,
    q: f64,
}

/// The parameters of an angle at I between J and K: the mean of entries I J K and I K J.
#[derive(Clone, Copy, Debug, Default)]
struct Angle {
    /// λε.
    stiffness: f64,
    cos0: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct StillingerWeber {
    mapping: Mapping,
    /// The number of different elements.
    count: usize,
    /// By I × count + J.
    pairs: Vec<Pair>,
    /// By (I × count + J) × count + K.
    angles: Vec<Angle>,
    /// The sizes of cos θ − cos θ₀ between which the switch of `sw/mod` falls.
    switch: Option<[f64; 2]>,
}

impl StillingerWeber {
    fn switched(&self, bend: f64) -> f64 {
        let Some([start, end]) = self.switch else { return bend };
        let way = if bend.abs() < start { 0.0 } else { ((bend.abs() - start) / (end - start)).min(1.0) };
        bend * 0.5 * (1.0 + (std::f64::consts::PI * way).cos())
    }
}

impl Pair {
    /// φ₂ and its derivative.
    fn two_body(&self, r: f64) -> (f64, f64) {
        let repulsion = self.repulsion * (self.sigma / r).powf(self.p);
        let attraction = self.attraction * (self.sigma / r).powf(self.q);
        let gap = r - self.a_sigma;
        let decay = (self.sigma / gap).exp();
        let value = (repulsion - attraction) * decay;
        (value, (self.q * attraction - self.p * repulsion) / r * decay - value * self.sigma / (gap * gap))
    }

    /// g and its derivative.
    fn weight(&self, r: f64) -> (f64, f64) {
        let gap = r - self.a_sigma;
        let g = (self.gamma * self.sigma / gap).exp();
        (g, -g * self.gamma * self.sigma / (gap * gap))
    }
}

impl Potential for StillingerWeber {
    fn cutoff(&self) -> f64 {
        self.pairs.iter().map(|pair| pair.cutoff).fold(0.0, f64::max)
    }

    fn elements(&self) -> &[u32] {
        &self.mapping.elements
    }

    fn element_names(&self) -> &[String] {
        &self.mapping.names
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        let pair_index =
            |neighbor: usize| centre as usize * self.count + neighbors[neighbor].element as usize;
        let mut earlier: Vec<(usize, f64, glam::DVec3, f64, f64)> = Vec::with_capacity(neighbors.len());
        for (j, neighbor) in neighbors.iter().enumerate() {
            let (pair, r_j) = (&self.pairs[pair_index(j)], neighbor.delta.length());
            if r_j >= pair.cutoff {
                continue;
            }
            let u_j = neighbor.delta / r_j;
            let (phi, slope) = pair.two_body(r_j);
            // The end adds the other half in its turn.
            terms.add(0.5 * phi, &[End { neighbor: j, gradient: 0.5 * slope * u_j, shares: [0.0; 2] }]);

            let (g_j, slope_j) = pair.weight(r_j);
            for &(k, r_k, u_k, g_k, slope_k) in &earlier {
                let Angle { stiffness, cos0 } =
                    self.angles[pair_index(j) * self.count + neighbors[k].element as usize];
                let cosine = u_j.dot(u_k);
                let bend = self.switched(cosine - cos0);
                let (angular, by_cosine) = (stiffness * bend * bend, 2.0 * stiffness * bend * g_j * g_k);
                let by_j = angular * slope_j * g_k * u_j + by_cosine / r_j * (u_k - cosine * u_j);
                let by_k = angular * slope_k * g_j * u_k + by_cosine / r_k * (u_j - cosine * u_k);
                terms.add(
                    angular * g_j * g_k,
                    &[(j, by_j), (k, by_k)].map(|(neighbor, gradient)| End {
                        neighbor,
                        gradient,
                        shares: [1.0 / 3.0; 2],
                    }),
                );
            }
            earlier.push((j, r_j, u_j, g_j, slope_j));
        }
    }

    fn kernels(&self) -> TermKernels {
        kernels::of(self)
    }
}
