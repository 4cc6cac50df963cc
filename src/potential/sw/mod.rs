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
use super::radial::fading;
use super::terms::{End, Neighbor, Terms};
use super::triplets::{angles, arms};
use super::{Potential, Walk};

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
        fading(self.gamma * self.sigma, self.a_sigma, r)
    }
}

impl Potential for StillingerWeber {
    fn cutoff(&self) -> f64 {
        self.pairs.iter().map(|pair| pair.cutoff).fold(0.0, f64::max)
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        let first = centre as usize * self.count;
        for (neighbor, &Neighbor { element, delta, .. }) in neighbors.iter().enumerate() {
            let (pair, r) = (&self.pairs[first + element as usize], delta.length());
            if r < pair.cutoff {
                let (phi, slope) = pair.two_body(r);
                // The end adds the other half in its turn.
                terms
                    .add(0.5 * phi, &[End { neighbor, gradient: 0.5 * slope / r * delta, shares: [0.0; 2] }]);
            }
        }
        let weight = |end: usize, r| {
            if r < self.pairs[first + end].cutoff { self.pairs[first + end].weight(r) } else { (0.0, 0.0) }
        };
        for angle in angles(&arms(neighbors, weight)) {
            let Angle { stiffness, cos0 } =
                self.angles[(first + angle.arms[0].element) * self.count + angle.arms[1].element];
            let bend = self.switched(angle.cosine - cos0);
            angle.add((stiffness * bend * bend, 2.0 * stiffness * bend), true, terms);
        }
    }

    fn walks(&self) -> Vec<Walk> {
        vec![kernels::of(self)]
    }
}
