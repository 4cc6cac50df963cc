//! The atomic cluster expansion (Drautz, Phys. Rev. B 99, 014104, 2019; Lysogorskiy et al., npj Comput. Mater. 7, 97, 2021).
//!
//! ```text
//! U_i    = E₀ + κ + P(κ) Σ_p w_p F(ρ_p, m_p),    κ = Σ_j κ(r_ij)
//! ρ_p    = Σ_j Σ_k c̃_kp g_k(r_ij) + Σ c̃_p Re Π A_tnlm
//! A_tnlm = √(4π) Σ_(j of element t) R_nl(r_ij) Y_lm(u_ij),    R_nl = Σ_k c_nlk g_k
//! ```
//!
//! The moments of one t and n are a *channel*. A file lists every product with its weight.

mod basis;
mod file;
mod kernels;
mod yaml;

use std::sync::Arc;

use glam::{DVec2, DVec3, DVec4};

use self::basis::{Bond, fall};
use super::harmonics::{Harmonics, place};
use super::products::Product;
use crate::error::{Result, bail};
use crate::potential::radial::{Radial, Switch, product, sum};
use crate::potential::terms::{Neighbor, Terms};
use crate::potential::{Context, Mapping, Modifiers, PairStyle, Potential, TypePairs, Walk, no_coefficients};

/// The most densities ρ_p.
const DENSITIES: usize = 3;

/// Of the elements in use.
struct Ace {
    mapping: Mapping,
    centres: Vec<Centre>,
    /// By I × count + J.
    bonds: Vec<Bond>,
}

struct Centre {
    offset: f64,
    /// w and m of each density.
    embeddings: Vec<[f64; 2]>,
    is_shifted: bool,
    /// Over which P falls.
    core: Switch,
    channels: Vec<Channel>,
    /// For each element of the neighbour and each k, the weights of the functions of rank 1.
    direct: Vec<Vec<DVec3>>,
    /// In moments of Racah's harmonics, by rising rank.
    products: Vec<Product<DVec3>>,
}

#[derive(Clone, Copy)]
struct Channel {
    element: usize,
    n: usize,
    /// Its highest l, and the place of its first moment.
    degree: usize,
    first: usize,
}

struct Style(Option<Arc<Ace>>);

pub(in crate::potential) fn style() -> Box<dyn PairStyle> {
    Box::new(Style(None))
}

impl PairStyle for Style {
    /// They choose between LAMMPS's ways to the same result.
    fn settings(&mut self, mut words: &[&str]) -> Result<()> {
        while !words.is_empty() {
            words = match words {
                ["recursive" | "product", rest @ ..] | ["chunksize", _, rest @ ..] => rest,
                _ => bail!(
                    "`pair_style pace` takes only `recursive`, `product` and `chunksize N`, so not `{}`",
                    words.join(" ")
                ),
            };
        }
        Ok(())
    }

    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        Ace::read(words, context).map(|read| self.0 = Some(read))
    }

    fn potential(&self, _: &TypePairs, _: Modifiers) -> Result<Arc<dyn Potential>> {
        Ok(self.0.clone().ok_or_else(no_coefficients)?)
    }
}

impl Centre {
    fn moments(&self) -> usize {
        self.channels.last().map_or(0, |last| last.first + place(last.degree + 1, 0))
    }

    /// F. Both forms are a power that has been made smooth near 0.
    fn embedding(&self, density: f64, m: f64) -> Radial {
        let size = density.abs();
        let (value, slope) = if m == 1.0 {
            (size, 1.0)
        } else if self.is_shifted {
            let y = m.recip().powf(m / (m - 1.0)) * (-size).exp();
            let x = m.recip().powf((m - 1.0).recip()) * (-size).exp();
            ((size + x).powf(m) - y, m * (size + x).powf(m - 1.0) * (1.0 - x) + y)
        } else {
            let (size, straight) = (size.max(1e-30), 1e6f64.powf(1.0 - m));
            let (share, power) = ((-(1e6 * size).powi(3)).exp(), size.powf(m));
            let by_share = -3e18 * size * size * share * (straight * size - power);
            (
                (1.0 - share) * power + share * straight * size,
                (1.0 - share) * m * power / size + share * straight + by_share,
            )
        };
        (density.signum() * value, slope)
    }

    /// What a bond adds to each density and to κ, and the slopes of that, given its g_k.
    fn direct_terms(&self, element: usize, bond: &Bond, basis: &[Radial], r: f64) -> [DVec4; 2] {
        let (core, each) = (bond.core(r), || self.direct[element].iter().zip(basis));
        [
            each().map(|(weights, g)| weights * g.0).sum::<DVec3>().extend(core.0),
            each().map(|(weights, g)| weights * g.1).sum::<DVec3>().extend(core.1),
        ]
    }
}

impl Potential for Ace {
    fn cutoff(&self) -> f64 {
        self.bonds.iter().map(|bond| bond.cutoff).fold(0.0, f64::max)
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        let own = &self.centres[centre as usize];
        let degree = own.channels.iter().map(|channel| channel.degree).max().unwrap_or(0);
        let (mut moments, mut sums, mut bonds) = (vec![DVec2::ZERO; own.moments()], DVec4::ZERO, Vec::new());
        for (neighbor, &Neighbor { element, delta, .. }) in neighbors.iter().enumerate() {
            let (element, r) = (element as usize, delta.length());
            let bond = &self.bonds[centre as usize * self.centres.len() + element];
            if r >= bond.cutoff {
                continue;
            }
            let (basis, harmonics) = (bond.basis(r), Harmonics::new(delta / r, degree));
            let channels = own.channels.iter().filter(|channel| channel.element == element);
            let functions: Vec<_> = channels
                .flat_map(|channel| {
                    (0..=channel.degree).map(|l| (channel.first, l, bond.radial(channel.n, l, &basis)))
                })
                .collect();
            for &(first, l, (value, _)) in &functions {
                (0..=l).for_each(|m| moments[first + place(l, m)] += value * harmonics.at(l, m));
            }
            let [values, slopes] = own.direct_terms(element, bond, &basis, r);
            sums += values;
            bonds.push((neighbor, delta, slopes, functions, harmonics));
        }
        let densities = sums.truncate()
            + own.products.iter().map(|product| product.weight * product.value(&moments)).sum::<DVec3>();
        let embedded = |p: usize| {
            own.embeddings
                .get(p)
                .map_or((0.0, 0.0), |&[w, m]| product((w, 0.0), own.embedding(densities[p], m)))
        };
        let (share, by_core) = fall(own.core, sums.w);
        let energy = sum((0..DENSITIES).map(embedded)).0;
        terms.add(own.offset + sums.w + share * energy, &[]);
        if terms.wants_only_energy() {
            return;
        }
        let (by_densities, mut gradients) =
            (share * DVec3::from([0, 1, 2].map(|p| embedded(p).1)), vec![DVec2::ZERO; moments.len()]);
        own.products.iter().for_each(|product| {
            product.add_gradient(&moments, product.weight.dot(by_densities), &mut gradients)
        });
        for (neighbor, delta, slopes, functions, harmonics) in bonds {
            let (mut stretch, mut turn) =
                (slopes.dot(by_densities.extend(1.0 + by_core * energy)), DVec3::ZERO);
            for (first, l, m, (value, slope)) in functions
                .into_iter()
                .flat_map(|(first, l, function)| (0..=l).map(move |m| (first, l, m, function)))
            {
                let gradient = gradients[first + place(l, m)];
                (stretch, turn) = (
                    stretch + slope * gradient.dot(harmonics.at(l, m)),
                    turn + harmonics.gradient(l, m, value * gradient),
                );
            }
            terms.add_pair(neighbor, 0.0, (stretch * delta + turn) / delta.length());
        }
    }

    fn walks(&self) -> Vec<Walk> {
        vec![kernels::of(self)]
    }
}
