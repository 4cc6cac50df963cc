//! `lj/cut`.
//!
//! ```text
//! φ = 4ε [(σ/r)¹² − (σ/r)⁶]
//! ```

use super::PairFunction;
use crate::gpu::wgsl;
use crate::potential::Mixing;

pub(in crate::potential) const FUNCTION: PairFunction = PairFunction {
    name: "lj/cut",
    coefficients: &["epsilon", "sigma"],
    takes_negative: false,
    at: |c, r| {
        let (epsilon, sixth) = (c[0], (c[1] / r).powi(6));
        (4.0 * epsilon * sixth * (sixth - 1.0), 24.0 * epsilon * sixth * (1.0 - 2.0 * sixth) / r)
    },
    mix: Some(mix),
    energy_and_length: |c| (c[0], c[1]),
    source: wgsl!("potential/pair/lennard_jones"),
    on_gpu: &[("sigma_squared", |c| c[1] * c[1]), ("epsilon", |c| c[0])],
};

fn mix(one: &[f64], other: &[f64], mixing: Mixing) -> Vec<f64> {
    let (mut epsilon, sigma) = ((one[0] * other[0]).sqrt(), mixing.length(one[1], other[1]));
    if mixing == Mixing::SixthPower && sigma > 0.0 {
        epsilon *= (one[1] * other[1]).powi(3) / sigma.powi(6);
    }
    vec![epsilon, sigma]
}
