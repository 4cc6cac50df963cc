//! `lj/cut`, `lj/smooth/linear` and `lj/expand`.
//!
//! ```text
//! φ        = 4ε [(σ/r)¹² − (σ/r)⁶]
//! smooth   = φ(r) − φ(r_c) − (r − r_c) φ′(r_c)
//! expanded = φ(r − Δ)
//! ```

use super::PairFunction;
use crate::gpu::wgsl;
use crate::potential::Mixing;
use crate::potential::radial::Radial;

pub(in crate::potential) const CUT: PairFunction = PairFunction {
    name: "lj/cut",
    coefficients: &["epsilon", "sigma"],
    at,
    tail: Some(|c, r| integral(c, r, 2)),
    mix: Some(mix),
    energy_and_length: |c| (c[0], c[1]),
    source: wgsl!("potential/pair/lennard_jones"),
    on_gpu: &[("sigma_squared", |c| c[1] * c[1]), ("epsilon", |c| c[0])],
    ..PairFunction::USUAL
};

pub(in crate::potential) const SMOOTH: PairFunction = PairFunction {
    name: "lj/smooth/linear",
    // The tangent at the cutoff.
    more: |pair| {
        let (energy, slope) = at(&pair.coefficients, pair.cutoff);
        vec![pair.cutoff, energy, slope]
    },
    at: |c, r| {
        let (energy, slope) = at(c, r);
        (energy - c[3] - (r - c[2]) * c[4], slope - c[4])
    },
    tail: None,
    source: wgsl!("potential/pair/smooth_lennard_jones"),
    on_gpu: &[
        ("sigma_squared", |c| c[1] * c[1]),
        ("epsilon", |c| c[0]),
        ("cutoff", |c| c[2]),
        ("last_energy", |c| c[3]),
        ("last_slope", |c| c[4]),
    ],
    ..CUT
};

pub(in crate::potential) const EXPANDED: PairFunction = PairFunction {
    name: "lj/expand",
    coefficients: &["epsilon", "sigma", "delta"],
    signed: &["delta"],
    overreach: |c| c[2],
    at: |c, r| at(c, r - c[2]),
    tail: Some(|c, r| {
        let (x, delta) = (r - c[2], c[2]);
        integral(c, x, 2) + 2.0 * delta * integral(c, x, 1) + delta * delta * integral(c, x, 0)
    }),
    mix: Some(|one, other, mixing| [mix(one, other, mixing), vec![0.5 * (one[2] + other[2])]].concat()),
    source: wgsl!("potential/pair/expanded_lennard_jones"),
    on_gpu: &[("sigma_squared", |c| c[1] * c[1]), ("epsilon", |c| c[0]), ("delta", |c| c[2])],
    ..CUT
};

/// For ε and σ.
pub(in crate::potential) fn at(c: &[f64], r: f64) -> Radial {
    let (epsilon, sixth) = (c[0], (c[1] / r).powi(6));
    (4.0 * epsilon * sixth * (sixth - 1.0), 24.0 * epsilon * sixth * (1.0 - 2.0 * sixth) / r)
}

/// That of φ times a power of r, from a distance on.
fn integral(c: &[f64], r: f64, power: i32) -> f64 {
    let sixth = (c[1] / r).powi(6);
    4.0 * c[0] * r.powi(power + 1) * sixth * (sixth / f64::from(11 - power) - 1.0 / f64::from(5 - power))
}

fn mix(one: &[f64], other: &[f64], mixing: Mixing) -> Vec<f64> {
    let (mut epsilon, sigma) = ((one[0] * other[0]).sqrt(), mixing.length(one[1], other[1]));
    if mixing == Mixing::SixthPower && sigma > 0.0 {
        epsilon *= (one[1] * other[1]).powi(3) / sigma.powi(6);
    }
    vec![epsilon, sigma]
}
