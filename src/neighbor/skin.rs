//! How thick a skin is fastest. It changes no result.
//!
//! Each step pays for the entries that the skin adds, and rebuilds come as much less often as it is thicker. The sum is
//! least for a skin that goes with the square root of how far atoms move in a step.

use super::{BALL, density};
use crate::ops::Lanes;
use crate::state::State;

/// The stride, as a share of the cutoff, up to which a potential's own skin serves. Liquid silicon takes about this in 1 fs.
const ORDINARY_STRIDE: f64 = 0.002;
/// Slow atoms need no thicker skin than this share of their spacing, however long the cutoff.
const VIBRATION: f64 = 0.25;
/// As a share of the cutoff.
pub(crate) const THICKEST_SKIN: f64 = 0.45;
/// Eight lanes or more take so many entries in one turn, and in systems that small a rebuild costs several steps.
const FREE_ENTRIES: f64 = 32.0;
/// So many cost replicas less than the dispatches of their rebuilds do.
const FREE_ENTRIES_OF_REPLICAS: f64 = 18.0;

/// `share` is the potential's, of its cutoff. `stride` is the atoms' root mean square move in a step, along one axis.
pub(crate) fn best_skin(state: &State, share: f64, lanes: Lanes, stride: f64) -> f64 {
    let cutoff = state.encoding.cutoff;
    let for_slow_atoms = (share * cutoff).min(VIBRATION * density(state).cbrt().recip());
    let for_speed = (share * cutoff * (stride / cutoff / ORDINARY_STRIDE).sqrt()).max(for_slow_atoms);
    let free_entries = match lanes.0 {
        8.. => FREE_ENTRIES,
        _ if state.gpu.sharers() > 1 => FREE_ENTRIES_OF_REPLICAS,
        _ => 0.0,
    };
    let for_free = (free_entries / (density(state) * BALL)).cbrt() - cutoff;
    for_speed.max(for_free).min(THICKEST_SKIN * cutoff)
}
