//! The long-range part of Coulomb's law, which `kspace_style` adds to a `coul/long` pair style.
//!
//! Ewald split 1/r into erfc(gr)/r, which the pair style sums up to its cutoff, and a smooth rest, which is a sum over waves:
//!
//! ```text
//! E = (2πk/V) Σ_κ exp(−κ²/4g²)/κ² |Σ_i q_i exp(iκ·r_i)|² − kg/√π Σ_i q_i² − πk Q²/(2g²V)
//! ```
//!
//! The last term is that of a uniform background that makes up for a net charge Q. It is taken as the wave κ = 0. The sum is taken on a
//! mesh (Hockney and Eastwood, Computer Simulation Using Particles; Deserno and Holm, J. Chem. Phys. 109, 7678, 1998): B-splines spread the
//! charges, a Fourier transform gives the waves, and the same splines bring the potential back.
//!
//! A slab is summed in a taller box, of height L and volume V, and the field of its images along z is taken off (Yeh and Berkowitz, J. Chem.
//! Phys. 111, 3155, 1999; for a net charge, Ballenegger, Arnold and Cerdà, J. Chem. Phys. 131, 094107, 2009):
//!
//! ```text
//! E = (2πk/V) [(Σ q z)² − Q Σ q z² − Q² L²/12]
//! ```

pub(super) mod host;
mod kernels;

use std::f64::consts::PI;

pub(super) use kernels::Mesh;

use crate::ops::fft::waves;
use crate::system::aliasing;

/// For each place along an axis of the transformed mesh: its wave's periods, and that axis's factor in the influence function which makes
/// up best for the splines. The shortest wave, which has no direction, is left out.
fn influences(length: usize, order: usize) -> Vec<[f64; 2]> {
    let factor = |wave: f64| match PI * wave / length as f64 {
        0.0 => 1.0,
        _ if -2.0 * wave == length as f64 => 0.0,
        phase => (phase / phase.sin()).powi(2 * order as i32) / (1.0 + aliasing(phase, order)).powi(2),
    };
    waves(length).into_iter().map(|wave| [wave, factor(wave)]).collect()
}
