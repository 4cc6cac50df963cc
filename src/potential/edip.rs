//! The environment-dependent interatomic potential, for one element (Justo et al., Phys. Rev. B 58, 2539, 1998).
//!
//! ```text
//! E_i = Σ_j A [(B/r_ij)^ρ − exp(−β Z²)] exp(σ / (r_ij − a)) + Σ_j Σ_{k>j} g(r_ij) g(r_ik) h(cos θ_jik, Z)
//! Z   = Σ_j f(r_ij),    f = exp(α / (1 − x⁻³)) from r = c to a,    x = (r − c) / (a − c)
//! g   = exp(γ / (r − a)),    h = λ [1 − exp(−w) + η w],    w = Q₀ exp(−μ Z) (cos θ + τ)²
//! τ   = u₁ + u₂ [u₃ exp(−u₄ Z) − exp(−2 u₄ Z)]
//! ```

use std::sync::Arc;

use glam::DVec3;

use super::entries::{Columns, Entries, bounded};
use super::radial::{Radial, decay, fading, inverse_power, product, sum};
use super::terms::{End, Neighbor, Terms};
use super::triplets::{angles, arms};
use super::{Context, Mapping, Potential, Scratch, Walk, Way};
use crate::error::{Result, unsupported};
use crate::gpu::{Overrides, wgsl};

const COLUMNS: Columns = Columns {
    names: &[
        "A", "B", "cutoffA", "cutoffC", "alpha", "beta", "eta", "gamma", "lambda", "mu", "rho", "sigma",
        "Q0", "u1", "u2", "u3", "u4",
    ],
    required: 17,
    converts: false,
};

struct Edip {
    mapping: Mapping,
    /// In the order of the columns.
    values: [f64; 17],
}

pub(super) fn read(words: &[&str], context: &mut Context<'_>) -> Result<Arc<dyn Potential>> {
    let entries = Entries::read(words, &COLUMNS, context)?;
    if entries.count() > 1 {
        return Err(unsupported!("`edip` is for one element, and `edip/multi` is not supported"));
    }
    let values @ [_, _, a, c, ..] =
        entries.checked::<17>([0; 3], &COLUMNS, bounded(&["u1", "u2", "u3", "u4"], &["B", "alpha"]))?;
    if c >= a {
        return Err(entries.fault([0; 3], "a cutoffC that is not under its cutoffA"));
    }
    Ok(Arc::new(Edip { mapping: entries.mapping, values }))
}

impl Edip {
    /// f.
    fn count(&self, r: f64) -> Radial {
        let [_, _, a, c, alpha, ..] = self.values;
        let x = ((r - c) / (a - c)).max(0.0);
        let gap = (x.powi(3) - 1.0).min(-1e-12);
        let value = (alpha * x.powi(3) / gap).exp();
        (value, -3.0 * value * alpha * x * x / (gap * gap * (a - c)))
    }
}

impl Potential for Edip {
    fn cutoff(&self) -> f64 {
        self.values[2]
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn centre_terms(&self, _: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        let [big_a, big_b, a, _, _, beta, eta, gamma, lambda, mu, rho, sigma, q0, u1, u2, u3, u4] =
            self.values;
        let z: f64 = neighbors.iter().map(|neighbor| self.count(neighbor.delta.length()).0).sum();
        // The energy's derivative by Z, and the same with each term times the mean place of its energy.
        let (mut by_z, mut moment, order) = (0.0, DVec3::ZERO, (-beta * z * z).exp());
        for (neighbor, &Neighbor { delta, .. }) in neighbors.iter().enumerate() {
            let (r, cut) = (delta.length(), fading(sigma, a, delta.length()));
            let (energy, slope) =
                product(sum([inverse_power(big_a * big_b.powf(rho), rho, r), (-big_a * order, 0.0)]), cut);
            terms.add(energy, &[End { neighbor, gradient: slope / r * delta, shares: [0.5; 2] }]);
            let part = 2.0 * big_a * beta * z * order * cut.0;
            (by_z, moment) = (by_z + part, moment + 0.5 * part * delta);
        }
        let (q, tau) =
            (q0 * (-mu * z).exp(), sum([(u1, 0.0), decay([u2 * u3, u4], z), decay([-u2, 2.0 * u4], z)]));
        for angle in angles(&arms(neighbors, |_, r| fading(gamma, a, r))) {
            let bend = angle.cosine + tau.0;
            let w = q * bend * bend;
            let by_w = lambda * ((-w).exp() + eta);
            angle.add((lambda * (eta * w - (-w).exp_m1()), 2.0 * by_w * q * bend), true, terms);
            let part = angle.weight() * by_w * (2.0 * q * bend * tau.1 - mu * w);
            by_z += part;
            moment += part / 3.0 * angle.arms.iter().map(|arm| arm.length * arm.direction).sum::<DVec3>();
        }
        for (neighbor, &Neighbor { delta, .. }) in neighbors.iter().enumerate() {
            let gradient = self.count(delta.length()).1 * delta.normalize();
            terms.add_pair(neighbor, 0.0, by_z * gradient);
            terms.move_centroid(moment, neighbor, gradient);
        }
    }

    fn walks(&self) -> Vec<Walk> {
        let named = COLUMNS.names.iter().zip(self.values);
        vec![Walk {
            skin: 0.15,
            common: vec![wgsl!("potential/radial").into(), wgsl!("potential/triplets").into()],
            overrides: named.fold(Overrides::new(), |all, (name, value)| {
                all.set(&format!("EDIP_{}", name.to_uppercase()), value)
            }),
            // The kernel does not read them, but they tell one force field from another.
            tables: self.values.map(|value| [value as f32; 4]).into(),
            ..Walk::new("edip", self.cutoff(), Way::Centred(wgsl!("potential/edip"), Scratch::Stored(0)))
        }]
    }
}
