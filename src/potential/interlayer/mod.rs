//! Potentials between the layers of graphite and its kin, whose repulsion depends on how the layers are stacked. They are overlaid on
//! one that holds each layer together.

pub(super) mod ilp;
pub(super) mod kolmogorov_crespi;

use super::entries::Entries;

/// What an entry's energies are multiplied by, given its column S. They are in meV.
fn energy_scale(entries: &Entries<2>, s: f64) -> f64 {
    1e-3 * s * entries.energy_scale
}

/// Their energies are some meV for each of hundreds of pairs, and the GPU sums those this much finer than a bond's.
const GAIN: f64 = 64.0;
