//! FIRE 2.0 (Guénolé et al., Comput. Mater. Sci. 175, 109584), with the semi-implicit Euler integrator.

use super::{Whole, along, dot};
use crate::error::Result;

/// `min_modify`'s keywords of the same names. Timesteps are in units of the simulation's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FireSettings {
    pub tmax: f64,
    pub tmin: f64,
    pub delaystep: u64,
    pub dtgrow: f64,
    pub dtshrink: f64,
    pub alpha0: f64,
    pub alphashrink: f64,
    pub vdfmax: u64,
    pub halfstepback: bool,
    pub initialdelay: bool,
}

impl Default for FireSettings {
    fn default() -> Self {
        Self {
            tmax: 10.0,
            tmin: 0.02,
            delaystep: 20,
            dtgrow: 1.1,
            dtshrink: 0.5,
            alpha0: 0.25,
            alphashrink: 0.99,
            vdfmax: 2000,
            halfstepback: true,
            initialdelay: true,
        }
    }
}

pub(super) struct Fire {
    settings: FireSettings,
    /// Force to acceleration, for each coordinate.
    mobility: Vec<f64>,
    velocity: Vec<f64>,
    first_timestep: f64,
    timestep: f64,
    /// The time that the last move took, which a limit on its length may have cut short.
    last_duration: f64,
    mixing: f64,
    iterations: u64,
    /// The iterations in a row that went down, and that went up.
    downhill: u64,
    uphill: u64,
}

impl Fire {
    pub fn new(mobility: Vec<f64>, settings: FireSettings, timestep: f64) -> Self {
        let (velocity, mixing) = (vec![0.0; mobility.len()], settings.alpha0);
        Self {
            settings,
            mobility,
            velocity,
            first_timestep: timestep,
            timestep,
            last_duration: 0.0,
            mixing,
            iterations: 0,
            downhill: 0,
            uphill: 0,
        }
    }

    /// Just after a stop the energy hardly changes, which says nothing of a minimum.
    pub fn is_settled(&self) -> bool {
        self.downhill > self.settings.delaystep
    }

    /// The next place, or `None` if it has gone uphill too often.
    pub async fn step(
        &mut self,
        place: &[f64],
        gradient: &[f64],
        whole: &impl Whole,
    ) -> Result<Option<Vec<f64>>> {
        let (settings, mut place) = (self.settings, place.to_vec());
        self.iterations += 1;
        let [slope, square] = whole.sums([dot(&self.velocity, gradient), dot(gradient, gradient)]).await?;
        if slope < 0.0 {
            (self.downhill, self.uphill) = (self.downhill + 1, 0);
            if self.is_settled() {
                self.timestep = (self.timestep * settings.dtgrow).min(settings.tmax * self.first_timestep);
                self.mixing *= settings.alphashrink;
            }
        } else {
            (self.downhill, self.uphill) = (0, self.uphill + 1);
            if self.uphill > settings.vdfmax.max(1) {
                return Ok(None);
            }
            if !settings.initialdelay || self.iterations > settings.delaystep {
                self.timestep = (self.timestep * settings.dtshrink).max(settings.tmin * self.first_timestep);
                self.mixing = settings.alpha0;
            }
            if settings.halfstepback {
                place = along(&place, -0.5 * self.last_duration, &self.velocity);
            }
            self.velocity.fill(0.0);
        }
        for ((velocity, slope), mobility) in self.velocity.iter_mut().zip(gradient).zip(&self.mobility) {
            *velocity -= self.timestep * mobility * slope;
        }
        let [speed_squared, _] = whole.sums([dot(&self.velocity, &self.velocity), 0.0]).await?;
        let turn = self.mixing * (speed_squared / square).sqrt();
        self.velocity
            .iter_mut()
            .zip(gradient)
            .for_each(|(velocity, slope)| *velocity = (1.0 - self.mixing) * *velocity - turn * slope);
        self.last_duration = self.timestep.min(whole.reach(&self.velocity).await?);
        Ok(Some(along(&place, self.last_duration, &self.velocity)))
    }
}
