//! Coulomb's law in the pair styles, alone or with a pair function. With v = erfc(αr)/r, its value e at the cutoff, and f = −v′ there:
//!
//! ```text
//!          pair / k q_i q_j        self-energy / k q²       force / k q_i q_j
//! cut      1/r                                              1/r²
//! long     v, with Ewald's g for α                          −v′
//! dsf      v − e + f (r − r_c)     −(e + f r_c)/2 − α/√π    −v′ − f
//! wolf     v − e                   −e/2 − α/√π              −v′ − f
//! ```
//!
//! Wolf et al., J. Chem. Phys. 110, 8254 (1999); Fennell and Gezelter, J. Chem. Phys. 124, 234104 (2006). Wolf's force is not his
//! energy's gradient.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::PairFunction;
use crate::gpu::{Overrides, wgsl};
use crate::potential::Charges;
use crate::potential::radial::Radial;

/// The pair function of a style that has only charges.
pub(in crate::potential) const ALONE: PairFunction = PairFunction {
    mix: Some(|_, _, _| Vec::new()),
    source: wgsl!("potential/pair/nothing"),
    ..PairFunction::USUAL
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Method {
    Cut,
    /// The part of Ewald's sum that is left to the pair style.
    Long,
    ShiftedForce,
    Wolf,
}

impl Method {
    /// Whether `pair_style` gives it an α.
    pub(super) fn takes_damping(self) -> bool {
        matches!(self, Self::ShiftedForce | Self::Wolf)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Coulomb {
    pub method: Method,
    /// Only `Cut` may have another for a pair of types.
    pub cutoff: f64,
    /// Coulomb's constant, and α.
    constant: f64,
    damping: f64,
    /// What is added to v: a constant and a slope for the energy, and a slope for the force.
    shifts: [f64; 3],
}

/// erfc(αr)/r.
fn damped(damping: f64, r: f64) -> Radial {
    if damping == 0.0 {
        return (r.recip(), -r.powi(-2));
    }
    let value = libm::erfc(damping * r) / r;
    (value, -(value + FRAC_2_SQRT_PI * damping * (-(damping * r).powi(2)).exp()) / r)
}

impl Coulomb {
    pub(super) fn new(method: Method, constant: f64, damping: f64, cutoff: f64) -> Self {
        let (last, slope) = damped(damping, cutoff);
        let shifts = match method {
            Method::Cut | Method::Long => [0.0; 3],
            Method::ShiftedForce => [slope * cutoff - last, -slope, -slope],
            Method::Wolf => [-last, 0.0, -slope],
        };
        Self { method, cutoff, constant, damping, shifts }
    }

    pub(super) fn between(&self, Charges { product, damping }: Charges, r: f64) -> Radial {
        let (value, slope) = damped(if self.method == Method::Long { damping } else { self.damping }, r);
        let (strength, [offset, tilt, shift]) = (self.constant * product, self.shifts);
        (strength * (value + offset + tilt * r), strength * (slope + shift))
    }

    /// That of a unit charge.
    pub(super) fn self_energy(&self) -> f64 {
        0.5 * self.constant * (self.shifts[0] - FRAC_2_SQRT_PI * self.damping)
    }

    /// For `wgsl/potential/pair/coulomb.wgsl`.
    pub(super) fn overrides(&self) -> Overrides {
        let [offset, tilt, shift] = self.shifts;
        (Overrides::new().set("PART_IS_COULOMBS", true).set("IS_LONG", self.method == Method::Long))
            .set("COULOMB", self.constant)
            .set("DAMPING", self.damping)
            .set("SELF_ENERGY", self.self_energy())
            .set("ENERGY_OFFSET", offset)
            .set("ENERGY_TILT", tilt)
            .set("FORCE_SHIFT", shift)
    }
}
