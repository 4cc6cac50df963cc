//! Quick-min (Sheppard, Terrell and Henkelman, J. Chem. Phys. 128, 134106): dynamics that keeps only the part of the velocity
//! that is along the force, and none once that points uphill.

use super::{along, dot};

/// The iterations after a stop in which the atoms are still too slow for a small change of energy to mean a minimum.
pub(super) const GATHERING_SPEED: u64 = 5;

pub(super) struct Quickmin {
    /// Force to acceleration, for each coordinate.
    mobility: Vec<f64>,
    velocity: Vec<f64>,
    timestep: f64,
    /// The iterations since the atoms were last stopped.
    downhill: u64,
}

impl Quickmin {
    pub fn new(mobility: Vec<f64>, timestep: f64) -> Self {
        Self { velocity: vec![0.0; mobility.len()], mobility, timestep, downhill: 0 }
    }

    pub fn is_settled(&self) -> bool {
        self.downhill > GATHERING_SPEED
    }

    /// The next place. `reach` is the longest that a move at some velocity may last.
    pub fn step(&mut self, place: &[f64], gradient: &[f64], reach: impl Fn(&[f64]) -> f64) -> Vec<f64> {
        let kept = (-dot(&self.velocity, gradient) / dot(gradient, gradient)).max(0.0);
        self.downhill = if kept > 0.0 { self.downhill + 1 } else { 0 };
        for ((velocity, slope), mobility) in self.velocity.iter_mut().zip(gradient).zip(&self.mobility) {
            *velocity = -slope * (kept + self.timestep * mobility);
        }
        let duration = self.timestep.min(reach(&self.velocity));
        along(place, duration, &self.velocity)
    }
}
