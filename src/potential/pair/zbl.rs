//! `zbl`: the screened repulsion of two nuclei, after Ziegler, Biersack and Littmark.
//!
//! ```text
//! φ = k Z_i Z_j / r · Σ w_n exp(−d_n r / a) + A t³ / 3 + B t⁴ / 4 + C,    a = 0.4685 / (Z_i^0.23 + Z_j^0.23)
//! ```
//!
//! Here t is how far r is beyond the start of the switch, if it is. A, B and C take φ and two derivatives to 0 at the cutoff.

use super::{Pair, PairFunction, Settings};
use crate::gpu::wgsl;
use crate::potential::radial::{Radial, decay, inverse_power, product, sum};

/// The universal screening function, as weights and rates of decay.
pub(in crate::potential) const SCREENING: [[f64; 2]; 4] =
    [[0.18175, 3.1998], [0.50986, 0.94229], [0.28022, 0.4029], [0.02817, 0.20162]];

pub(in crate::potential) const FUNCTION: PairFunction = PairFunction {
    name: "zbl",
    coefficients: &["Z_i", "Z_j"],
    fault: |c, are_alike| match c {
        [one, other] if one * other == 0.0 => Some("an atomic number must be positive"),
        [one, other] if are_alike && one != other => {
            Some("two atoms of one type must have the same atomic number")
        }
        _ => None,
    },
    settings: Settings::Switch,
    more,
    at: |c, r| {
        let t = (r - c[4]).max(0.0);
        let switch = (t.powi(3) * (c[5] / 3.0 + c[6] * t / 4.0) + c[7], t * t * (c[5] + c[6] * t));
        sum([screened(SCREENING, c[2], c[3], r), switch])
    },
    mix: Some(|one, other, _| vec![one[0], other[0]]),
    source: wgsl!("potential/pair/zbl"),
    on_gpu: &[
        ("strength", |c| c[2]),
        ("per_length", |c| c[3]),
        ("start", |c| c[4]),
        ("a", |c| c[5]),
        ("b", |c| c[6]),
        ("c", |c| c[7]),
    ],
    ..PairFunction::USUAL
};

/// The inverse of the screening length.
pub(in crate::potential) fn per_length(atomic_numbers: [f64; 2]) -> f64 {
    atomic_numbers.iter().map(|z| z.powf(0.23)).sum::<f64>() / 0.4685
}

/// The repulsion without a switch. The styles that use it each round the screening function in their own way.
pub(in crate::potential) fn screened(
    screening: [[f64; 2]; 4],
    strength: f64,
    per_length: f64,
    r: f64,
) -> Radial {
    product(
        inverse_power(strength, 1.0, r),
        sum(screening.map(|[weight, rate]| decay([weight, rate * per_length], r))),
    )
}

/// k Z_i Z_j, 1 / a, the start of the switch, A, B and C.
fn more(Pair { coefficients: z, cutoff: r, switch_start, coulomb, .. }: &Pair) -> Vec<f64> {
    let (strength, per_length, width) = (coulomb * z[0] * z[1], per_length([z[0], z[1]]), r - switch_start);
    let (energy, slope) = screened(SCREENING, strength, per_length, *r);
    let curved = SCREENING.map(|[weight, rate]| [weight * (rate * per_length).powi(2), rate]);
    let curvature = screened(curved, strength, per_length, *r).0 - 2.0 * slope / r;
    let a = (width * curvature - 3.0 * slope) / width.max(1e-6).powi(2);
    let b = (2.0 * slope - width * curvature) / width.max(1e-6).powi(3);
    vec![
        strength,
        per_length,
        *switch_start,
        a,
        b,
        0.5 * width * slope - energy - width * width * curvature / 12.0,
    ]
}
