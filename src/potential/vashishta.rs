//! Vashishta's potential (J. Appl. Phys. 101, 103515, 2007): long screened pairs, and angles at short range.
//!
//! ```text
//! E  = Σ_i Σ_{j>i} [U(r_ij) − U(r_c) − (r_ij − r_c) U′(r_c)] + Σ_i Σ_{j≠i} Σ_{k>j} g(r_ij) g(r_ik) h(cos θ_jik)
//! U  = H / r^η + k Z_i Z_j exp(−r/λ₁) / r − D exp(−r/λ₄) / r⁴ − W / r⁶
//! g  = exp(γ / (r − r₀)),    h = B Δ² / (1 + C Δ²),    Δ = cos θ − cos θ₀
//! ```

use std::sync::Arc;

use super::entries::{Columns, Entries, bounded};
use super::pair::{Pair, PairFunction, Pairs};
use super::radial::{Radial, decay, fading, inverse_power, product, sum};
use super::terms::{Neighbor, Terms};
use super::triplets::{angles, arms};
use super::walk::tables;
use super::{Context, Mapping, Modifiers, Potential, Scratch, Walk, Way, ordered_pairs, ordered_triplets};
use crate::error::{Result, ensure};
use crate::gpu::{Overrides, wgsl};

const COLUMNS: Columns = Columns {
    names: &[
        "H",
        "eta",
        "Zi",
        "Zj",
        "lambda1",
        "D",
        "lambda4",
        "W",
        "rc",
        "B",
        "gamma",
        "r0",
        "C",
        "costheta0",
    ],
    required: 14,
    converts: true,
};

/// Its coefficients are H, η, k Z Z, 1/λ₁, D, 1/λ₄ and W. Then comes the tangent at the cutoff.
const PAIRS: PairFunction = PairFunction {
    name: "vashishta pair",
    more: |pair| {
        let (energy, slope) = unshifted(&pair.coefficients, pair.cutoff);
        vec![pair.cutoff, energy, slope]
    },
    at: |c, r| sum([unshifted(c, r), (-c[8] - (r - c[7]) * c[9], -c[9])]),
    energy_and_length: |c| (unshifted(c, 0.3 * c[7]).0.abs().max(c[2].abs() / c[7]), 0.3 * c[7]),
    source: wgsl!("potential/vashishta/pair"),
    on_gpu: &[
        ("steric", |c| c[0]),
        ("eta", |c| c[1]),
        ("coulomb", |c| c[2]),
        ("coulomb_rate", |c| c[3]),
        ("dipole", |c| c[4]),
        ("dipole_rate", |c| c[5]),
        ("dispersion", |c| c[6]),
        ("intercept", |c| c[8] - c[7] * c[9]),
        ("last_slope", |c| c[9]),
    ],
    ..PairFunction::USUAL
};

fn unshifted(c: &[f64], r: f64) -> Radial {
    let screened = |weight, rate, power| product(decay([weight, rate], r), inverse_power(1.0, power, r));
    sum([
        inverse_power(c[0], c[1], r),
        screened(c[2], c[3], 1.0),
        screened(-c[4], c[5], 4.0),
        inverse_power(-c[6], 6.0, r),
    ])
}

struct Vashishta {
    pairs: Pairs,
    /// γ and r₀, by I × count + J.
    arms: Vec<[f64; 2]>,
    /// B, C and cos θ₀, by (I × count + J) × count + K.
    angles: Vec<[f64; 3]>,
}

pub(super) fn read(words: &[&str], context: &mut Context<'_>) -> Result<Arc<dyn Potential>> {
    let entries = Entries::read(words, &COLUMNS, context)?;
    let (count, scale, coulomb) = (entries.count(), entries.energy_scale, context.units.coulomb());
    let values = |triplet| entries.checked::<14>(triplet, &COLUMNS, bounded(&["Zi", "Zj", "costheta0"], &[]));
    let of_pair = |triplet| {
        let [h, eta, z_i, z_j, lambda_1, d, lambda_4, w, cutoff, ..] = values(triplet)?;
        let [rate_1, rate_4] =
            [lambda_1, lambda_4].map(|length| if length > 0.0 { length.recip() } else { 0.0 });
        Ok([scale * h, eta, coulomb * z_i * z_j, rate_1, scale * d, rate_4, scale * w, cutoff])
    };
    let of_angle = |triplet| {
        values(triplet).map(|[.., b, _, _, c, cos0]| if b > 0.0 { [scale * b, c, cos0] } else { [0.0; 3] })
    };
    let (mut pairs, mut arms) = (Vec::new(), Vec::new());
    for [i, j] in ordered_pairs(count) {
        let [coefficients @ .., cutoff] = entries.mean([[i, j, j], [j, i, i]], of_pair, context)?;
        pairs.push(Some(Pair { coefficients: coefficients.into(), cutoff, ..Pair::default() }));
        arms.push(values([i, j, j]).map(|[.., gamma, r0, _, _]| [gamma, r0])?);
    }
    let angles = ordered_triplets(count)
        .map(|[i, j, k]| entries.mean([[i, j, k], [i, k, j]], of_angle, context))
        .collect::<Result<_>>()?;
    let pairs = Pairs::new(&PAIRS, entries.mapping, pairs, Modifiers::default());
    ensure!(pairs.cutoff() > 0.0, "every pair of these elements has a cutoff of zero in {}", entries.file);
    Ok(Arc::new(Vashishta { pairs, arms, angles }))
}

impl Vashishta {
    fn longest_arm(&self) -> f64 {
        self.arms.iter().map(|[_, r0]| *r0).fold(0.0, f64::max)
    }
}

impl Potential for Vashishta {
    fn cutoff(&self) -> f64 {
        self.pairs.cutoff().max(self.longest_arm())
    }

    fn mapping(&self) -> &Mapping {
        self.pairs.mapping()
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        self.pairs.centre_terms(centre, neighbors, terms);
        let count = self.element_names().len();
        let first = centre as usize * count;
        for angle in
            angles(&arms(neighbors, |end, r| fading(self.arms[first + end][0], self.arms[first + end][1], r)))
        {
            let [b, c, cos0] = self.angles[(first + angle.arms[0].element) * count + angle.arms[1].element];
            let bend = angle.cosine - cos0;
            let softening = 1.0 / (1.0 + c * bend * bend);
            angle.add((b * bend * bend * softening, 2.0 * b * bend * softening * softening), true, terms);
        }
    }

    fn walks(&self) -> Vec<Walk> {
        let arms = self.arms.iter().map(|&[gamma, r0]| [r0 * r0, gamma, r0, 0.0]);
        let angles = Walk {
            common: vec![wgsl!("potential/radial").into(), wgsl!("potential/triplets").into()],
            overrides: Overrides::new().set("ELEMENTS", self.element_names().len() as u32),
            tables: tables(arms.chain(self.angles.iter().map(|&[b, c, cos0]| [b, c, cos0, 0.0]))),
            ..Walk::new(
                "vashishta angle",
                self.longest_arm(),
                Way::Centred(wgsl!("potential/vashishta/angles"), Scratch::Stored(0)),
            )
        };
        self.pairs.walks().into_iter().chain((angles.cutoff > 0.0).then_some(angles)).collect()
    }
}
