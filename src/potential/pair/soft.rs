//! `soft`, which pushes overlapping atoms apart, and `zero`, which only has a cutoff.
//!
//! ```text
//! φ = A [1 + cos(π r / r_c)]
//! ```

use std::f64::consts::PI;

use super::{PairFunction, Settings};
use crate::gpu::wgsl;

pub(in crate::potential) const SOFT: PairFunction = PairFunction {
    name: "soft",
    coefficients: &["A"],
    signed: &["A"],
    more: |pair| vec![pair.cutoff],
    at: |c, r| {
        let (sine, cosine) = (PI * r / c[1]).sin_cos();
        (c[0] * (1.0 + cosine), -c[0] * PI / c[1] * sine)
    },
    mix: Some(|one, other, _| vec![(one[0] * other[0]).abs().sqrt()]),
    may_overlap: true,
    energy_and_length: |c| (c[0].abs(), c[1]),
    source: wgsl!("potential/pair/soft"),
    on_gpu: &[("a", |c| c[0]), ("per_cutoff", |c| c[1].recip())],
    ..PairFunction::USUAL
};

pub(in crate::potential) const ZERO: PairFunction = PairFunction {
    name: "zero",
    settings: Settings::CutoffAndFlags,
    mix: Some(|_, _, _| Vec::new()),
    may_overlap: true,
    // It must not coarsen the sums of a hybrid's other terms.
    energy_and_length: |_| (1.0 / 16.0, 1.0),
    source: SOFT.source,
    on_gpu: &[("a", |_| 0.0), ("per_cutoff", |_| 0.0)],
    ..PairFunction::USUAL
};
