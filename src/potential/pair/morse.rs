//! `morse` (Phys. Rev. 34, 57).
//!
//! ```text
//! φ = D [exp(−2α(r − r₀)) − 2 exp(−α(r − r₀))]
//! ```

use super::PairFunction;
use crate::gpu::wgsl;
use crate::potential::radial::Radial;

pub(in crate::potential) const FUNCTION: PairFunction = PairFunction {
    name: "morse",
    coefficients: &["D0", "alpha", "r0"],
    signed: &["D0", "alpha", "r0"],
    at,
    energy_and_length: |c| (c[0].abs(), c[2].abs()),
    source: wgsl!("potential/pair/morse"),
    on_gpu: &[("depth", |c| c[0]), ("alpha", |c| c[1]), ("r0", |c| c[2])],
    ..PairFunction::USUAL
};

/// For D, α and r₀.
pub(in crate::potential) fn at(c: &[f64], r: f64) -> Radial {
    let (depth, alpha, decay) = (c[0], c[1], (c[1] * (c[2] - r)).exp());
    (depth * decay * (decay - 2.0), 2.0 * depth * alpha * decay * (1.0 - decay))
}
