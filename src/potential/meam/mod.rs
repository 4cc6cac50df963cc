//! The modified embedded-atom method (Baskes, Phys. Rev. B 46, 2727, 1992), with second neighbours (Lee and Baskes, Phys. Rev. B 62,
//! 8564, 2000).
//!
//! ```text
//! E_i  = A E_c ρ̄ ln ρ̄ + ½ Σ_j S_ij φ(r_ij),    ρ̄ = ρ₀ G(Γ) / ρ_b,    Γ = Σ_l t_l ρ_l² / ρ₀²
//! ρ₀   = Σ_j a_0j,    ρ_l² = Σ_jk a_lj a_lk P_l(cos θ_jik),    P = c, c² − ⅓, c³ − 0.6 c
//! a_lj = S_ij ρ0_J exp(−β_lJ (r_ij / r_eJ − 1))
//! S_ij = f((r_c − r_ij) / Δr) Π_k f((C_ikj − C_min) / (C_max − C_min)),    f(x) = [1 − (1 − x)⁴]² from 0 to 1
//! ```
//!
//! C is the square of the ratio of the axes of the ellipse through i, k and j. The t_l are means over the neighbours. φ is not
//! given: `pair_function.rs` finds it from the energy of a reference lattice.

mod file;
mod kernels;
mod lattice;
mod pair_function;
mod parameters;

use glam::DVec3;

pub(super) use file::read;

use self::parameters::{Averaging, Parameters};
use super::radial::{Radial, Switch};
use super::spline::Spline;
use super::terms::{End, Neighbor, Terms};
use super::{Mapping, Potential, Walk, ordered_triplets};

struct Meam {
    mapping: Mapping,
    parameters: Parameters,
    /// For each element in use, its place among those of the parameters.
    used: Vec<usize>,
    /// By I × count + J.
    pairs: Vec<Spline>,
}

/// f, for an argument that rises in a straight line from 0 to 1.
fn fade((x, slope): Radial) -> Radial {
    let root = 1.0 - (1.0 - x).powi(4);
    (root * root, 8.0 * root * (1.0 - x).powi(3) * slope)
}

/// f((C − C_min) / (C_max − C_min)), and its derivative by C.
fn passage(limits: Switch, c: f64) -> Radial {
    let (left, slope) = limits.linear(c);
    fade((1.0 - left, -slope))
}

/// A neighbour that is not screened off.
struct Bond {
    neighbor: usize,
    element: usize,
    direction: DVec3,
    r: f64,
    screening: f64,
    /// The derivative of ln S by r, with the other two sides of each triangle fixed.
    by_r: f64,
    /// The atoms that screen it in part, each with the derivatives of ln S by r_ik² and r_jk².
    screens: Vec<(usize, [f64; 2])>,
    /// a_l and its slope, without S.
    densities: [Radial; 4],
}

impl Meam {
    fn bond(&self, centre: usize, neighbor: usize, neighbors: &[Neighbor]) -> Option<Bond> {
        let (parameters, Neighbor { element, delta, .. }) = (&self.parameters, neighbors[neighbor]);
        let (element, r, square) = (self.used[element as usize], delta.length(), delta.length_squared());
        let (mut screening, slope) = fade(parameters.switch().linear(r));
        let (mut by_r, mut screens) = (slope / screening, Vec::new());
        for (k, other) in neighbors.iter().enumerate() {
            if screening == 0.0 {
                return None;
            }
            // The two parts into which the foot of k cuts the bond, times its length.
            let (p, q) = (delta.dot(other.delta), square - delta.dot(other.delta));
            if k == neighbor || p * q <= 0.0 {
                continue;
            }
            let c = (square * other.delta.length_squared() - p * p) / (p * q);
            let (value, slope) =
                passage(parameters.limits([centre, element, self.used[other.element as usize]]), c);
            screening *= value;
            if slope != 0.0 {
                let weight = slope / value / (p * q);
                by_r += 2.0 * r * weight * (other.delta.length_squared() - p - 0.5 * c * square);
                screens.push((k, [weight * (q - 0.5 * c * (q - p)), weight * (p - 0.5 * c * (p - q))]));
            }
        }
        let densities = || parameters.weighted_densities(element, r);
        (screening != 0.0).then(|| Bond {
            neighbor,
            element,
            direction: delta / r,
            r,
            screening,
            by_r,
            screens,
            densities: densities(),
        })
    }
}

/// P_l for l = 1, 2 and 3.
fn legendre(c: f64) -> [Radial; 3] {
    [(c, 1.0), (c * c - 1.0 / 3.0, 2.0 * c), (c * (c * c - 0.6), 3.0 * c * c - 0.6)]
}

impl Potential for Meam {
    /// An atom that screens a bond can be further away than the bond is long.
    fn cutoff(&self) -> f64 {
        let limits = ordered_triplets(self.used.len())
            .map(|triplet| self.parameters.limits(triplet.map(|element| self.used[element])));
        let widest = limits.map(|limits| limits.end).fold(2.0, f64::max);
        self.parameters.cutoff * widest / (2.0 * (widest - 1.0).sqrt())
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        let (parameters, own) = (&self.parameters, self.used[centre as usize]);
        let bonds: Vec<_> =
            (0..neighbors.len()).filter_map(|neighbor| self.bond(own, neighbor, neighbors)).collect();
        // For each bond and l: Σ_k a_lk P_l, and its gradient by the bond's direction.
        let field_along = |j: &Bond| {
            bonds.iter().fold([(0.0, DVec3::ZERO); 3], |fields, k| {
                let polynomials = legendre(j.direction.dot(k.direction));
                std::array::from_fn(|l| {
                    let a = k.screening * k.densities[l + 1].0;
                    (fields[l].0 + a * polynomials[l].0, fields[l].1 + a * polynomials[l].1 * k.direction)
                })
            })
        };
        let fields: Vec<_> = bonds.iter().map(field_along).collect();
        let (mut density, mut squares, mut numerators, mut denominators) =
            (0.0, DVec3::ZERO, DVec3::ZERO, DVec3::ZERO);
        for (bond, fields) in bonds.iter().zip(&fields) {
            let (a, [numerator, denominator]) =
                (bond.densities.map(|(a, _)| bond.screening * a), parameters.averaging_weights(bond.element));
            squares += DVec3::from([0, 1, 2].map(|l| a[l + 1] * fields[l].0));
            (density, numerators, denominators) =
                (density + a[0], numerators + a[0] * numerator, denominators + a[0] * denominator);
        }
        let inverses = match parameters.averaging {
            Averaging::None => DVec3::ZERO,
            _ => denominators.map(|sum| if sum == 0.0 { 0.0 } else { sum.recip() }),
        };
        let t = if parameters.averaging == Averaging::None {
            parameters.elements[own].t
        } else {
            numerators * inverses
        };
        let embedding = parameters.embedding(own, density, squares, t);
        terms.add(embedding.energy, &[]);

        for (bond, fields) in bonds.iter().zip(&fields) {
            let (&Bond { neighbor, direction, r, screening, densities, .. }, [numerator, denominator]) =
                (bond, parameters.averaging_weights(bond.element));
            let by_a0 = embedding.by_density + embedding.by_t.dot((numerator - t * denominator) * inverses);
            let (pair, slope) =
                self.pairs[centre as usize * self.used.len() + neighbors[neighbor].element as usize].at(r);
            // The derivative of the energy by S, and that derivative's own by r and by the direction.
            let (mut by_screening, mut stretch, mut turn) =
                (0.5 * pair + by_a0 * densities[0].0, 0.5 * slope + by_a0 * densities[0].1, DVec3::ZERO);
            for (l, &(field, by_direction)) in fields.iter().enumerate() {
                let (weight, (a, slope)) = (2.0 * embedding.by_squares[l], densities[l + 1]);
                (by_screening, stretch, turn) = (
                    by_screening + weight * a * field,
                    stretch + weight * slope * field,
                    turn + weight * a * by_direction,
                );
            }
            let gradient =
                (stretch + by_screening * bond.by_r) * direction + turn.reject_from_normalized(direction) / r;
            terms.add_symmetric_pair(neighbor, 0.5 * screening * pair, screening * gradient);
            for &(k, by_squares) in &bond.screens {
                let [near, far] = by_squares.map(|slope| 2.0 * screening * by_screening * slope);
                let across = far * (neighbors[k].delta - neighbors[neighbor].delta);
                let ends = [(neighbor, -across), (k, near * neighbors[k].delta + across)];
                terms.add(
                    0.0,
                    &ends.map(|(neighbor, gradient)| End { neighbor, gradient, shares: [0.0, 1.0 / 3.0] }),
                );
            }
        }
    }

    fn walks(&self) -> Vec<Walk> {
        vec![kernels::of(self)]
    }
}
