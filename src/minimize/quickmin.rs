//! Quick-min (Sheppard, Terrell and Henkelman, J. Chem. Phys. 128, 134106): dynamics that keeps only the part of the velocity
//! that is along the force, and none once that points uphill.

use super::{Ground, Landscape, Point, along, dot, mobilities};
use crate::error::Result;
use crate::system::System;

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
    pub fn new(system: &System, timestep: f64) -> Self {
        let mobility = mobilities(system);
        Self { velocity: vec![0.0; mobility.len()], mobility, timestep, downhill: 0 }
    }

    pub fn is_settled(&self) -> bool {
        self.downhill > GATHERING_SPEED
    }

    pub fn step(&mut self, ground: &mut Ground<'_, impl Landscape>, point: &Point) -> Result<Point> {
        let gradient = &point.gradient;
        let kept = (-dot(&self.velocity, gradient) / dot(gradient, gradient)).max(0.0);
        self.downhill = if kept > 0.0 { self.downhill + 1 } else { 0 };
        for ((velocity, slope), mobility) in self.velocity.iter_mut().zip(gradient).zip(&self.mobility) {
            *velocity = -slope * (kept + self.timestep * mobility);
        }
        let duration = self.timestep.min(ground.coordinates.reach(&self.velocity));
        ground.at(along(&point.place, duration, &self.velocity))
    }
}
