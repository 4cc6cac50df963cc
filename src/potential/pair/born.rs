//! `born`, the Born-Mayer-Huggins potential, and `buck`, Buckingham's, which has no σ and no D.
//!
//! ```text
//! φ = A exp((σ − r) / ρ) − C / r⁶ + D / r⁸
//! ```

use super::PairFunction;
use crate::gpu::wgsl;
use crate::potential::radial::{Radial, decay, inverse_power, sum};

pub(in crate::potential) const BORN: PairFunction = PairFunction {
    name: "born",
    coefficients: &["A", "rho", "sigma", "C", "D"],
    signed: &["A", "sigma", "C", "D"],
    fault: |c, _| (c[1] == 0.0).then_some("rho must be positive"),
    at,
    tail: Some(tail),
    energy_and_length: size,
    source: wgsl!("potential/pair/born"),
    on_gpu: &[
        ("a", |c| c[0]),
        ("rate", |c| c[1].recip()),
        ("sigma", |c| c[2]),
        ("c", |c| c[3]),
        ("d", |c| c[4]),
    ],
    ..PairFunction::USUAL
};

pub(in crate::potential) const BUCKINGHAM: PairFunction = PairFunction {
    name: "buck",
    coefficients: &["A", "rho", "C"],
    at: |c, r| at(&as_born(c), r),
    tail: Some(|c, r| tail(&as_born(c), r)),
    energy_and_length: |c| size(&as_born(c)),
    on_gpu: &[
        ("a", |c| c[0]),
        ("rate", |c| c[1].recip()),
        ("sigma", |_| 0.0),
        ("c", |c| c[2]),
        ("d", |_| 0.0),
    ],
    ..BORN
};

fn as_born(c: &[f64]) -> [f64; 5] {
    [c[0], c[1], 0.0, c[2], 0.0]
}

fn repulsion(c: &[f64], r: f64) -> Radial {
    decay([c[0], c[1].recip()], r - c[2])
}

fn at(c: &[f64], r: f64) -> Radial {
    sum([repulsion(c, r), inverse_power(-c[3], 6.0, r), inverse_power(c[4], 8.0, r)])
}

fn tail(c: &[f64], r: f64) -> f64 {
    let rho = c[1];
    repulsion(c, r).0 * rho * (r * r + 2.0 * rho * (r + rho)) - c[3] / (3.0 * r.powi(3))
        + c[4] / (5.0 * r.powi(5))
}

/// Neighbours are about ten ρ apart.
fn size(c: &[f64]) -> (f64, f64) {
    let r = 10.0 * c[1];
    (repulsion(c, r).0.abs() + c[3].abs() / r.powi(6) + c[4].abs() / r.powi(8), r)
}
