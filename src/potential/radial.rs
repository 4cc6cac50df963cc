//! Functions of one distance that several potentials are made of. Each comes with its derivative.
//! `wgsl/potential/radial.wgsl` has the same.

use std::f64::consts::FRAC_PI_2;

/// A function's value and its derivative.
pub(super) type Radial = (f64, f64);

pub(super) fn product((a, a_slope): Radial, (b, b_slope): Radial) -> Radial {
    (a * b, a_slope * b + a * b_slope)
}

pub(super) fn sum(terms: impl IntoIterator<Item = Radial>) -> Radial {
    terms.into_iter().fold((0.0, 0.0), |sum, term| (sum.0 + term.0, sum.1 + term.1))
}

pub(super) fn decay([weight, rate]: [f64; 2], r: f64) -> Radial {
    let value = weight * (-rate * r).exp();
    (value, -rate * value)
}

/// A factor over a power of the distance.
pub(super) fn inverse_power(factor: f64, power: f64, r: f64) -> Radial {
    let value = factor * if power.fract() == 0.0 { r.powi(-power as i32) } else { r.powf(-power) };
    (value, -power * value / r)
}

/// exp(γ / (r − end)), which reaches 0 at the end with all its derivatives.
pub(super) fn fading(gamma: f64, end: f64, r: f64) -> Radial {
    let value = if r < end { (gamma / (r - end)).exp() } else { return (0.0, 0.0) };
    (value, -value * gamma / (r - end).powi(2))
}

/// 3s² − 2s³.
pub(super) fn smooth_step((s, slope): Radial) -> Radial {
    (s * s * (3.0 - 2.0 * s), 6.0 * s * (1.0 - s) * slope)
}

/// The stretch over which a function falls from 1 to 0.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Switch {
    pub start: f64,
    pub end: f64,
}

impl Switch {
    /// In a straight line.
    pub fn linear(self, x: f64) -> Radial {
        match x >= self.end || x <= self.start {
            true => (f64::from(x < self.end), 0.0),
            false => ((self.end - x) / (self.end - self.start), (self.start - self.end).recip()),
        }
    }

    /// As half a period of a cosine.
    pub fn cosine(self, x: f64) -> Radial {
        let (left, slope) = self.linear(x);
        let (sine, cosine) = if slope == 0.0 { return (left, 0.0) } else { (FRAC_PI_2 * left).sin_cos() };
        (sine * sine, 2.0 * FRAC_PI_2 * slope * sine * cosine)
    }

    /// As a cubic that is level at both ends.
    pub fn cubic(self, x: f64) -> Radial {
        smooth_step(self.linear(x))
    }

    /// As the kernels take it: its end, and the inverse of its width.
    pub fn on_gpu(self) -> [f64; 2] {
        [self.end, (self.end - self.start).max(2e-9).recip()]
    }
}
