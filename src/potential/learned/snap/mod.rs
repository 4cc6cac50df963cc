//! The spectral neighbour analysis potential (Thompson et al., J. Comput. Phys. 285, 316, 2015), and its quadratic form (Wood and Thompson,
//! J. Chem. Phys. 148, 241721, 2018).
//!
//! ```text
//! U_i = β₀ + β · B + ½ B · α B,    B_J₁J₂J = Re tr[M^J† C (M^J₁ ⊗ M^J₂) Cᵀ],    M^J = 1 + Σ_j w_j S(t_j) D^J(g_j)
//! g   = cos θ + i sin θ u · σ,    θ = rfac0 π t,    t = (r − rmin0) / (r_c − rmin0)
//! ```
//!
//! J is twice the angular momentum, and C has Clebsch and Gordan's coefficients. Row m of D^J(g), for g = (a b; c d), is the coefficients of
//! (a + bx)^(J − m) (c + dx)^m, that of xⁿ times √(binomial(J, m) / binomial(J, n)). Only the rows up to the middle are kept, since
//! M_J−m,J−n = (−1)^(m − n) M_mn*.

mod bispectrum;
mod file;
mod kernels;

use std::f64::consts::PI;

use glam::{DVec2, DVec3};

pub(in crate::potential) use file::read;

use self::bispectrum::{Bispectrum, place};
use super::products;
use crate::potential::radial::{Radial, Switch};
use crate::potential::terms::{Neighbor, Terms};
use crate::potential::{Mapping, Potential, Walk};

struct Snap {
    mapping: Mapping,
    settings: Settings,
    bispectrum: Bispectrum,
    elements: Vec<Element>,
}

/// What a `.snapparam` file has.
struct Settings {
    /// `rcutfac`, `rfac0` and `rmin0`.
    cutoff_factor: f64,
    angle_factor: f64,
    start: f64,
    highest: usize,
    switches: bool,
    subtracts_lone_atom: bool,
    normalises: bool,
    is_quadratic: bool,
}

struct Element {
    radius: f64,
    weight: f64,
    offset: f64,
    linear: Vec<f64>,
    /// α, by rows, if there is one.
    quadratic: Vec<f64>,
}

/// A bond as an element of SU(2).
struct Bond {
    direction: DVec3,
    r: f64,
    /// cos θ and sin θ, and θ's slope.
    phase: DVec2,
    rate: f64,
    /// w S.
    weight: Radial,
}

impl Bond {
    /// Each kept row of each D^J: J, m, and the coefficients of its polynomial.
    fn each_row(&self, highest: usize, mut visit: impl FnMut(usize, usize, &[DVec2])) {
        let axis = self.phase.y * self.direction;
        let (a, b) = (DVec2::new(self.phase.x, axis.z), DVec2::new(axis.y, axis.x));
        for row in 0..=highest / 2 {
            let mut polynomial = vec![DVec2::X];
            for level in 0..=highest {
                if level >= 2 * row {
                    visit(level, row, &polynomial);
                }
                let [constant, linear] =
                    if level < row { [DVec2::new(-b.x, b.y), DVec2::new(a.x, -a.y)] } else { [a, b] };
                polynomial.push(DVec2::ZERO);
                for power in (0..polynomial.len()).rev() {
                    polynomial[power] = constant.rotate(polynomial[power])
                        + if power > 0 { linear.rotate(polynomial[power - 1]) } else { DVec2::ZERO };
                }
            }
        }
    }
}

impl Snap {
    fn pair_cutoff(&self, pair: [usize; 2]) -> f64 {
        self.settings.cutoff_factor * pair.iter().map(|&element| self.elements[element].radius).sum::<f64>()
    }

    fn bond(&self, centre: usize, &Neighbor { element, delta, .. }: &Neighbor) -> Option<Bond> {
        let (Settings { angle_factor, start, switches, .. }, end, r) =
            (&self.settings, self.pair_cutoff([centre, element as usize]), delta.length());
        let (rate, weight) = (angle_factor * PI / (end - start), self.elements[element as usize].weight);
        let (fading, slope) = if *switches { Switch { start: *start, end }.cosine(r) } else { (1.0, 0.0) };
        (r < end).then(|| Bond {
            direction: delta / r,
            r,
            phase: DVec2::from_angle(rate * (r - start)),
            rate,
            weight: (weight * fading, weight * slope),
        })
    }

    /// What is taken off each B, and what it is then multiplied by.
    fn adjustments(&self) -> impl Iterator<Item = [f64; 2]> + Clone {
        self.bispectrum.sizes.iter().map(|&size| {
            [
                f64::from(self.settings.subtracts_lone_atom) * size,
                if self.settings.normalises { size.recip() } else { 1.0 },
            ]
        })
    }
}

impl Potential for Snap {
    fn cutoff(&self) -> f64 {
        (0..self.elements.len()).map(|element| self.pair_cutoff([element; 2])).fold(0.0, f64::max)
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        let (highest, Element { offset, linear, quadratic, .. }) =
            (self.settings.highest, &self.elements[centre as usize]);
        let bonds: Vec<_> = neighbors
            .iter()
            .enumerate()
            .filter_map(|(place, end)| Some((place, self.bond(centre as usize, end)?)))
            .collect();
        let norms = &self.bispectrum.norms;
        let mut moments = vec![DVec2::ZERO; norms.len()];
        (0..=highest).for_each(|level| {
            (0..=level / 2).for_each(|row| moments[place(highest, level, row, row)] = DVec2::X)
        });
        for (_, bond) in &bonds {
            bond.each_row(highest, |level, row, polynomial| {
                let first = place(highest, level, row, 0);
                polynomial.iter().zip(first..).for_each(|(&coefficient, place)| {
                    moments[place] += bond.weight.0 * norms[place] * coefficient
                });
            });
        }
        let polynomials = self.bispectrum.polynomials.iter().zip(self.adjustments());
        let descriptors: Vec<_> = polynomials
            .clone()
            .map(|(polynomial, [lone, scale])| scale * (products::value(polynomial, &moments) - lone))
            .collect();
        let (mut energy, mut gradients) = (*offset, vec![DVec2::ZERO; moments.len()]);
        for (index, (polynomial, [_, scale])) in polynomials.enumerate() {
            let curved: f64 = quadratic
                .iter()
                .skip(index * linear.len())
                .zip(&descriptors)
                .map(|(alpha, other)| alpha * other)
                .sum();
            energy += descriptors[index] * (linear[index] + 0.5 * curved);
            if !terms.wants_only_energy() {
                products::add_gradient(
                    polynomial,
                    &moments,
                    scale * (linear[index] + curved),
                    &mut gradients,
                );
            }
        }
        terms.add(energy, &[]);

        // A change of g by a factor 1 + i ε · σ changes each row's polynomial by the generators of SU(2), which only shift its powers.
        for (neighbor, bond) in bonds.iter().filter(|_| !terms.wants_only_energy()).collect::<Vec<_>>() {
            let (mut value, mut torque) = (0.0, DVec3::ZERO);
            bond.each_row(highest, |level, row, polynomial| {
                let first = place(highest, level, row, 0);
                let overlap = |power: usize, other: usize| {
                    norms[first + other]
                        * (gradients[first + other] * DVec2::new(1.0, -1.0)).rotate(polynomial[power])
                };
                for power in 0..=level {
                    let up = if power < level {
                        (level - power) as f64 * overlap(power, power + 1)
                    } else {
                        DVec2::ZERO
                    };
                    let down = if power > 0 { power as f64 * overlap(power, power - 1) } else { DVec2::ZERO };
                    value += overlap(power, power).x;
                    torque += DVec3::new(
                        -up.y - down.y,
                        up.x - down.x,
                        (2.0 * power as f64 - level as f64) * overlap(power, power).y,
                    );
                }
            });
            let (u, DVec2 { x: cosine, y: sine }) = (bond.direction, bond.phase);
            let turn = sine * (cosine * torque.reject_from_normalized(u) + sine * torque.cross(u)) / bond.r;
            terms.add_pair(
                *neighbor,
                0.0,
                bond.weight.1 * value * u + bond.weight.0 * (bond.rate * torque.dot(u) * u + turn),
            );
        }
    }

    fn walks(&self) -> Vec<Walk> {
        vec![kernels::of(self)]
    }
}
