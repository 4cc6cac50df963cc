//! Tersoff's bond-order potential, for any number of elements; with ZBL repulsion at short range; and as Kumagai et al. modified it.
//!
//! ```text
//! E    = ½ Σ_i Σ_{j≠i} f_C(r_ij) [A exp(−λ₁ r_ij) − b_ij B exp(−λ₂ r_ij)]
//! b_ij = (1 + x_ijⁿ)^(−1/2n),    x_ij = β Σ_k f_C(r_ik) g(θ_jik) exp(λ₃^m (r_ij − r_ik)^m)
//! g    = γ (1 + c²/d² − c² / (d² + (cos θ − cos θ₀)²))
//! ```
//!
//! With ZBL, a bond's energy is F times the above plus (1 − F) times the screened repulsion of the nuclei, where
//! F = 1 / (1 + exp(−A_F (r − r_C))). The keyword `shift` adds to every distance, which the parameters take up.
//!
//! The modified form (Comput. Mater. Sci. 39, 457, 2007; Phys. Rev. B 95, 224103, 2017) has 3f² − 2f³ for f_C, adds c₀ to the bracket
//! of E, and has
//!
//! ```text
//! b_ij = (1 + x_ij^η)^(−1/2n),    g = c₁ + c₂ t² / (c₃ + t²) · (1 + c₄ exp(−c₅ t²)),    t = cos θ − cos θ₀
//! ```

mod file;

pub(super) use file::{Variant, style};

use super::file::Mapping;
use super::pair::zbl::screened;
use super::radial::{Radial, Switch, decay, product, smooth_step, sum};
use super::terms::{End, Neighbor, Terms};
use super::{Potential, Scratch, Walk, Way, walk};
use crate::gpu::{Overrides, wgsl};

/// The exponent past which the last factor of x stays at 1e30, as in LAMMPS.
const LARGEST_EXPONENT: f64 = 69.0776;
/// The universal screening function, as weights and rates of decay.
const SCREENING: [[f64; 2]; 4] = [[0.1818, 3.2], [0.5099, 0.9423], [0.2802, 0.4029], [0.02817, 0.2016]];

/// f_C falls from 1 to 0 within `half_width` of `middle`.
#[derive(Clone, Copy, Debug)]
struct Shell {
    middle: f64,
    half_width: f64,
    is_modified: bool,
}

/// The parameters of a bond from a centre I to an end J: those of entry I J J.
#[derive(Clone, Copy, Debug)]
struct Pair {
    shell: Shell,
    /// A and λ₁, and B and λ₂.
    repulsion: [f64; 2],
    attraction: [f64; 2],
    /// c₀.
    constant: f64,
    eta: f64,
    n: f64,
    nuclei: Option<Nuclei>,
}

#[derive(Clone, Copy, Debug)]
struct Nuclei {
    /// Z_I Z_J e² / 4πε₀.
    strength: f64,
    screening_length: f64,
    /// r_C and A_F.
    switch: [f64; 2],
    /// What is added to the distance between them.
    shift: f64,
}

/// How a bond to K lowers the order of that from I to J: entry I J K, with the β of I J J.
#[derive(Clone, Copy, Debug)]
struct Triplet {
    shell: Shell,
    /// β g = `base` + `gain` t² / (d² + t²) with t = cos θ − cos θ₀, a form in which nothing cancels.
    base: f64,
    gain: f64,
    d_squared: f64,
    cos0: f64,
    /// c₄ and c₅.
    bump: [f64; 2],
    lambda: f64,
    m: i32,
}

#[derive(Clone)]
struct Tersoff {
    mapping: Mapping,
    /// By I × count + J.
    pairs: Vec<Pair>,
    /// By (I × count + J) × count + K.
    triplets: Vec<Triplet>,
}

impl Shell {
    fn end(&self) -> f64 {
        self.middle + self.half_width
    }

    fn switch(&self) -> Switch {
        Switch { start: self.middle - self.half_width, end: self.end() }
    }

    fn at(&self, r: f64) -> Radial {
        let plain = self.switch().cosine(r);
        if self.is_modified { smooth_step(plain) } else { plain }
    }
}

impl Pair {
    /// The repulsive part, and the attractive one at a bond order of 1.
    fn parts(&self, r: f64) -> [Radial; 2] {
        let uncut = [sum([decay(self.repulsion, r), (self.constant, 0.0)]), decay(self.attraction, r)];
        let [repulsive, attractive] = uncut.map(|term| product(self.shell.at(r), term));
        let Some(Nuclei { strength, screening_length, switch: [middle, sharpness], shift }) = self.nuclei
        else {
            return [repulsive, attractive];
        };
        let r = r + shift;
        let far = 1.0 / (1.0 + (-sharpness * (r - middle)).exp());
        let switch = (far, sharpness * far * (1.0 - far));
        let near =
            product((1.0 - far, -switch.1), screened(SCREENING, strength, screening_length.recip(), r));
        let repulsive = product(switch, repulsive);
        [(near.0 + repulsive.0, near.1 + repulsive.1), product(switch, attractive)]
    }

    /// b and its derivative by x.
    fn order(&self, x: f64) -> (f64, f64) {
        if x <= 0.0 {
            return (1.0, 0.0);
        }
        let logarithm = self.eta * x.ln();
        let order = (-(logarithm.max(0.0) + (-logarithm.abs()).exp().ln_1p()) / (2.0 * self.n)).exp();
        (order, -order * self.eta / (1.0 + (-logarithm).exp()) / (2.0 * self.n * x))
    }
}

impl Triplet {
    /// A term of x, and its derivatives by cos θ, r_ij and r_ik.
    fn crowding(&self, cosine: f64, r_j: f64, r_k: f64) -> [f64; 4] {
        let (t, (cut, cut_slope)) = (cosine - self.cos0, self.shell.at(r_k));
        let denominator = self.d_squared + t * t;
        let rise =
            (self.gain * t * t / denominator, 2.0 * self.gain * self.d_squared * t / denominator.powi(2));
        let (bump, by_square) = if self.bump[0] == 0.0 { (0.0, 0.0) } else { decay(self.bump, t * t) };
        let (g, g_slope) = sum([(self.base, 0.0), product(rise, (1.0 + bump, 2.0 * t * by_square))]);
        let argument = self.lambda * (r_j - r_k);
        let factor = argument.powi(self.m).min(LARGEST_EXPONENT).exp();
        let by_r_j = cut * g * factor * self.lambda * f64::from(self.m) * argument.powi(self.m - 1);
        [cut * g * factor, cut * g_slope * factor, by_r_j, cut_slope * g * factor - by_r_j]
    }
}

impl Tersoff {
    fn count(&self) -> usize {
        self.mapping.names.len()
    }

    /// How far from a centre an end can matter, to its own bond or to another.
    fn reach(&self, centre: usize, end: usize) -> f64 {
        let shells =
            (0..self.count()).map(|j| self.triplets[(centre * self.count() + j) * self.count() + end].shell);
        shells.map(|shell| shell.end()).fold(0.0, f64::max)
    }
}

impl Potential for Tersoff {
    fn cutoff(&self) -> f64 {
        self.triplets.iter().map(|triplet| triplet.shell.end()).fold(0.0, f64::max)
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    /// A bond's energy goes half to each of its atoms, and the virial of a triplet in thirds.
    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        let legs: Vec<_> = neighbors.iter().map(|neighbor| neighbor.delta.normalize_and_length()).collect();
        for (j, &(u_j, r_j)) in legs.iter().enumerate() {
            let index = centre as usize * self.count() + neighbors[j].element as usize;
            let pair = &self.pairs[index];
            if r_j >= pair.shell.end() {
                continue;
            }
            let crowding = |k: usize| {
                self.triplets[index * self.count() + neighbors[k].element as usize].crowding(
                    u_j.dot(legs[k].0),
                    r_j,
                    legs[k].1,
                )
            };
            let others: Vec<_> = (0..neighbors.len()).filter(|&k| k != j).map(|k| (k, crowding(k))).collect();
            let (order, by_x) = pair.order(others.iter().map(|(_, [term, ..])| term).sum());
            let [repulsive, attractive] = pair.parts(r_j);
            // Atoms in one place have no direction between them.
            let stretch = if r_j > 0.0 { 0.5 * (repulsive.1 - order * attractive.1) } else { f64::NAN };
            terms.add(
                0.5 * (repulsive.0 - order * attractive.0),
                &[End { neighbor: j, gradient: stretch * u_j, shares: [0.5; 2] }],
            );
            for (k, [_, by_cosine, by_r_j, by_r_k]) in others {
                let ((u_k, r_k), weight) = (legs[k], -0.5 * attractive.0 * by_x);
                let gradient_j = weight * (by_r_j * u_j + by_cosine / r_j * (u_k - u_j.dot(u_k) * u_j));
                let gradient_k = weight * (by_r_k * u_k + by_cosine / r_k * (u_j - u_j.dot(u_k) * u_k));
                terms.add(
                    0.0,
                    &[
                        End { neighbor: j, gradient: gradient_j, shares: [0.5, 1.0 / 3.0] },
                        End { neighbor: k, gradient: gradient_k, shares: [0.0, 1.0 / 3.0] },
                    ],
                );
            }
        }
    }

    fn walks(&self) -> Vec<Walk> {
        let shell = |shell: Shell| shell.switch().on_gpu();
        let pairs = self.pairs.iter().enumerate().flat_map(|(index, pair)| {
            let ([end, per_width], [a, lambda_1], [b, lambda_2]) =
                (shell(pair.shell), pair.repulsion, pair.attraction);
            let nuclei =
                pair.nuclei.map_or([0.0; 4], |Nuclei { strength, screening_length, switch, .. }| {
                    [strength, screening_length.recip(), switch[0], switch[1]]
                });
            // Exponents are taken from a typical length, so that they are small and their rounding too.
            let typical = 0.8 * pair.shell.middle;
            let reach = self.reach(index / self.count(), index % self.count());
            [
                [reach * reach, end, per_width, pair.eta],
                [a * (-lambda_1 * typical).exp(), lambda_1, b * (-lambda_2 * typical).exp(), lambda_2],
                [typical, pair.nuclei.map_or(0.0, |nuclei| nuclei.shift), -0.5 / pair.n, pair.constant],
                nuclei,
            ]
        });
        let triplets = self.triplets.iter().flat_map(|triplet| {
            let [end, per_width] = shell(triplet.shell);
            [
                [triplet.base, triplet.gain, triplet.d_squared, triplet.cos0],
                [triplet.lambda, triplet.m.into(), end, per_width],
                [triplet.bump[0], triplet.bump[1], 0.0, 0.0],
            ]
        });
        let overrides = Overrides::new()
            .set("ELEMENTS", self.count() as u32)
            .set("ZBL", self.pairs.iter().any(|pair| pair.nuclei.is_some()))
            .set("MODIFIED", self.pairs[0].shell.is_modified)
            .set("COMPARES_LENGTHS", self.triplets.iter().any(|triplet| triplet.lambda != 0.0));
        // With ZBL, the range is needed whatever the rest is.
        let strength = |pair: &Pair| {
            let at_typical = |[weight, rate]: [f64; 2]| weight * (-rate * 0.8 * pair.shell.middle).exp();
            at_typical(pair.repulsion).max(at_typical(pair.attraction)).max(pair.nuclei.is_some().into())
        };
        vec![Walk {
            skin: 0.15,
            sum_scale: walk::sum_scale(self.pairs.iter().map(strength).fold(0.0, f64::max), 1.0),
            common: vec![
                wgsl!("potential/radial").into(),
                wgsl!("potential/tersoff/functions").into(),
                wgsl!("lib/floating_sum").into(),
            ],
            overrides,
            tables: walk::tables(pairs.chain(triplets)),
            rate: 4e9,
            ..Walk::new(
                "tersoff",
                self.cutoff(),
                Way::Centred(wgsl!("potential/tersoff/terms"), Scratch::Stored(2)),
            )
        }]
    }
}
