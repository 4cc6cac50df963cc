//! Quick-min (Sheppard, Terrell and Henkelman, J. Chem. Phys. 128, 134106): dynamics that keeps only the part of the velocity
//! that is along the force, and none once that points uphill.

use super::{Whole, along, dot};
use crate::error::Result;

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

    /// The next place.
    pub async fn step(&mut self, place: &[f64], gradient: &[f64], whole: &impl Whole) -> Result<Vec<f64>> {
        let [slope, square] = whole.sums([dot(&self.velocity, gradient), dot(gradient, gradient)]).await?;
        let kept = (-slope / square).max(0.0);
        self.downhill = if kept > 0.0 { self.downhill + 1 } else { 0 };
        for ((velocity, slope), mobility) in self.velocity.iter_mut().zip(gradient).zip(&self.mobility) {
            *velocity = -slope * (kept + self.timestep * mobility);
        }
        let duration = self.timestep.min(whole.reach(&self.velocity).await?);
        Ok(along(place, duration, &self.velocity))
    }
}
