//! The neuroevolution potential (Fan et al., Phys. Rev. B 104, 104309, 2021; J. Chem. Phys. 157, 114801, 2022).
//!
//! ```text
//! U_i   = Σ_h v_h tanh(Σ_d w_hd σ_d q_d − b_h) − e + ½ Σ_j φ(r_ij)
//! g_n   = Σ_k c_nk f_k(r),    f_k = ½ [T_k(2 (r/r_c − 1)² − 1) + 1] ½ [1 + cos(π r/r_c)]
//! A_nlm = Σ_j g_n(r_ij) Y_lm(u_ij)
//! ```
//!
//! The descriptors q are the sums of the radial g_n, and then the invariants of each n's moments A, which have g_n and a cutoff of their
//! own. φ is ZBL's repulsion.

mod elements;
mod file;
mod invariants;
mod kernels;

use std::sync::Arc;

use glam::{DVec2, DVec3};

use self::invariants::Invariants;
use super::harmonics::{Harmonics, place};
use crate::error::{Result, bail, ensure};
use crate::potential::pair::zbl::screened;
use crate::potential::radial::{Radial, Switch, product, sum};
use crate::potential::terms::{Neighbor, Terms};
use crate::potential::{Context, Mapping, Modifiers, PairStyle, Potential, TypePairs, Walk, no_coefficients};

/// Of the elements in use.
struct Nep {
    mapping: Mapping,
    /// The functions g_n, and the basis functions f_k, for the radial descriptors and for the moments.
    sizes: [[usize; 2]; 2],
    invariants: Invariants,
    /// By element.
    networks: Vec<Network>,
    /// By I × count + J.
    pairs: Vec<Pair>,
}

struct Network {
    /// w times σ, by neuron and then descriptor.
    weights: Vec<f64>,
    biases: Vec<f64>,
    outputs: Vec<f64>,
    /// What is added to the energy.
    offset: f64,
}

/// For a centre and an end.
struct Pair {
    /// Radial, and angular.
    expansions: [Expansion; 2],
    nuclei: Option<Nuclei>,
}

struct Expansion {
    cutoff: f64,
    /// c, by n and then k.
    coefficients: Vec<f64>,
}

struct Nuclei {
    strength: f64,
    per_length: f64,
    screening: [[f64; 2]; 4],
    switch: Switch,
}

/// `pair_style nep`, or in its older form `pair_style nep FILE`.
#[derive(Default)]
struct Style {
    file: Option<String>,
    read: Option<Arc<Nep>>,
}

pub(in crate::potential) fn style() -> Box<dyn PairStyle> {
    Box::<Style>::default()
}

impl PairStyle for Style {
    fn settings(&mut self, words: &[&str]) -> Result<()> {
        ensure!(words.len() <= 1, "`pair_style nep` takes at most a file's name");
        *self = Self { file: words.first().map(|&file| file.into()), read: None };
        Ok(())
    }

    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        ensure!(context.units == crate::system::Units::Metal, "`nep` needs metal units");
        let read = match (&self.file, words) {
            (Some(file), ["*", "*"]) => Nep::read(file, None, context),
            (Some(file), ["*", "*", elements @ ..]) if elements.len() == context.types => {
                Nep::read(file, Some(elements), context)
            }
            (_, ["*", "*", file, elements @ ..]) => Nep::read(file, Some(elements), context),
            _ => bail!(
                "`nep` needs `pair_coeff * * FILE ELEMENTS`, or after `pair_style nep FILE` just `pair_coeff * *`"
            ),
        };
        read.map(|read| self.read = Some(read))
    }

    fn potential(&self, _: &TypePairs, _: Modifiers) -> Result<Arc<dyn Potential>> {
        Ok(self.read.clone().ok_or_else(no_coefficients)?)
    }
}

impl Expansion {
    /// Each g_n, from so many f_k.
    fn at(&self, basis: usize, r: f64) -> Vec<Radial> {
        let (way, fading) = (r / self.cutoff - 1.0, Switch { start: 0.0, end: self.cutoff }.cosine(r));
        let x = (2.0 * way * way - 1.0, 4.0 * way / self.cutoff);
        let (mut previous, mut chebyshev, mut functions) = (x, (1.0, 0.0), Vec::with_capacity(basis));
        for _ in 0..basis {
            functions.push(product((0.5 * (chebyshev.0 + 1.0), 0.5 * chebyshev.1), fading));
            (previous, chebyshev) =
                (chebyshev, sum([product((2.0 * x.0, 2.0 * x.1), chebyshev), (-previous.0, -previous.1)]));
        }
        self.coefficients
            .chunks(basis)
            .map(|row| sum(row.iter().zip(&functions).map(|(c, f)| (c * f.0, c * f.1))))
            .collect()
    }
}

impl Network {
    /// Its output, and the derivatives of that by the descriptors.
    fn at(&self, descriptors: &[f64]) -> (f64, Vec<f64>) {
        let (mut energy, mut slopes) = (self.offset, vec![0.0; descriptors.len()]);
        for ((weights, bias), output) in
            self.weights.chunks(descriptors.len()).zip(&self.biases).zip(&self.outputs)
        {
            let activity = (weights.iter().zip(descriptors).map(|(w, q)| w * q).sum::<f64>() - bias).tanh();
            energy += output * activity;
            slopes
                .iter_mut()
                .zip(weights)
                .for_each(|(slope, w)| *slope += output * (1.0 - activity * activity) * w);
        }
        (energy, slopes)
    }
}

impl Potential for Nep {
    fn cutoff(&self) -> f64 {
        self.pairs
            .iter()
            .flat_map(|pair| &pair.expansions)
            .map(|expansion| expansion.cutoff)
            .fold(0.0, f64::max)
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        let ([[radial_count, radial_basis], [angular_count, angular_basis]], degree) =
            (self.sizes, self.invariants.degree);
        let (kept, orders) =
            (place(degree + 1, 0), || (1..=degree).flat_map(|l| (0..=l).map(move |m| (l, m))));
        let (mut descriptors, mut moments) =
            (vec![0.0; radial_count], vec![DVec2::ZERO; angular_count * kept]);
        let mut bonds = Vec::with_capacity(neighbors.len());
        for &Neighbor { element, delta, .. } in neighbors {
            let (pair, r) =
                (&self.pairs[centre as usize * self.networks.len() + element as usize], delta.length());
            let radial = pair.expansions[0].at(radial_basis, r);
            descriptors.iter_mut().zip(&radial).for_each(|(q, g)| *q += g.0);
            let angular = (r < pair.expansions[1].cutoff)
                .then(|| (pair.expansions[1].at(angular_basis, r), Harmonics::new(delta / r, degree)));
            if let Some((functions, harmonics)) = &angular {
                for (of_n, g) in moments.chunks_mut(kept).zip(functions) {
                    orders().for_each(|(l, m)| of_n[place(l, m)] += g.0 * harmonics.at(l, m));
                }
            }
            bonds.push((pair, r, delta / r, radial, angular));
        }
        let of_each: Vec<_> = moments.chunks(kept).map(|of_n| self.invariants.values(of_n)).collect();
        descriptors.extend(
            (0..self.invariants.count()).flat_map(|block| of_each.iter().map(move |values| values[block])),
        );
        let (energy, slopes) = self.networks[centre as usize].at(&descriptors);
        terms.add(energy, &[]);
        let of_n = |(n, of_n): (usize, &[DVec2])| {
            self.invariants.gradient(of_n, |block| slopes[radial_count + block * angular_count + n])
        };
        let gradients: Vec<_> = moments.chunks(kept).enumerate().map(of_n).collect();

        for (neighbor, (pair, r, direction, radial, angular)) in bonds.into_iter().enumerate() {
            let (mut stretch, mut turn, mut repulsion) = (
                radial.iter().zip(&slopes).map(|(g, slope)| g.1 * slope).sum::<f64>(),
                DVec3::ZERO,
                (0.0, 0.0),
            );
            if let Some((functions, harmonics)) = &angular {
                for (l, m) in orders().filter(|_| !terms.wants_only_energy()) {
                    let weighted = |part: fn(&Radial) -> f64| {
                        functions
                            .iter()
                            .zip(&gradients)
                            .map(|(g, of_n)| part(g) * of_n[place(l, m)])
                            .sum::<DVec2>()
                    };
                    (stretch, turn) = (
                        stretch + weighted(|g| g.1).dot(harmonics.at(l, m)),
                        turn + harmonics.gradient(l, m, weighted(|g| g.0)),
                    );
                }
                if let Some(Nuclei { strength, per_length, screening, switch }) = pair.nuclei {
                    repulsion = product(screened(screening, 0.5 * strength, per_length, r), switch.cosine(r));
                }
            }
            terms.add_pair(neighbor, repulsion.0, (stretch + repulsion.1) * direction + turn / r);
        }
    }

    fn walks(&self) -> Vec<Walk> {
        vec![kernels::of(self)]
    }
}
