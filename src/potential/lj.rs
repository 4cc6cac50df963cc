//! The Lennard-Jones potential, `lj/cut`.
//!
//! ```text
//! E = Σ_i Σ_{j>i} 4ε [(σ/r)¹² − (σ/r)⁶],    for r under the pair's cutoff
//! ```

use std::collections::BTreeMap;
use std::sync::Arc;

use super::file::kinds;
use super::host::{Bond, End, Terms};
use super::{Context, FastPath, Mixing, Modifiers, Notes, PairStyle, Physics, Potential, physics};
use crate::error::{Result, bail, ensure, error};
use crate::gpu::{Overrides, wgsl};
use crate::text::number;

#[derive(Clone, Copy, Debug)]
struct Pair {
    epsilon: f64,
    sigma: f64,
    cutoff: f64,
}

/// Each atom type is an element.
struct LennardJones {
    elements: Vec<u32>,
    names: Vec<String>,
    /// By I × types + J, each with the energy that is taken off.
    pairs: Vec<(Pair, f64)>,
}

#[derive(Default)]
struct Style {
    cutoff: f64,
    /// By atom types, the lower first.
    given: BTreeMap<[usize; 2], Pair>,
}

pub(super) fn style() -> Box<dyn PairStyle> {
    Box::<Style>::default()
}

fn parameter(word: &str, what: &str) -> Result<f64> {
    let value = number(word, what)?;
    let is_fit = (0.0..1e9).contains(&value);
    is_fit.then_some(value).ok_or_else(|| error!("{what} must be from 0 to 1e9, not {word}").about(word))
}

impl Pair {
    /// The energy, and its derivative by r over r.
    fn at(&self, square: f64) -> (f64, f64) {
        let sixth = (self.sigma * self.sigma / square).powi(3);
        (
            4.0 * self.epsilon * sixth * (sixth - 1.0),
            24.0 * self.epsilon * sixth * (1.0 - 2.0 * sixth) / square,
        )
    }

    fn mixed(self, other: Self, mixing: Mixing) -> Self {
        let length = |one: f64, other: f64| match mixing {
            Mixing::Geometric => (one * other).sqrt(),
            Mixing::Arithmetic => 0.5 * (one + other),
            Mixing::SixthPower => (0.5 * (one.powi(6) + other.powi(6))).powf(1.0 / 6.0),
        };
        let (mut epsilon, sigma) = ((self.epsilon * other.epsilon).sqrt(), length(self.sigma, other.sigma));
        if mixing == Mixing::SixthPower && sigma > 0.0 {
            epsilon *= (self.sigma * other.sigma).powi(3) / sigma.powi(6);
        }
        Self { epsilon, sigma, cutoff: length(self.cutoff, other.cutoff) }
    }
}

impl PairStyle for Style {
    /// As in LAMMPS, it also replaces the cutoffs that pairs have been given.
    fn settings(&mut self, words: &[&str]) -> Result<()> {
        let [cutoff] = words else { bail!("`pair_style lj/cut` takes one number, the cutoff") };
        self.cutoff = parameter(cutoff, "the cutoff")?;
        self.given.values_mut().for_each(|pair| pair.cutoff = self.cutoff);
        Ok(())
    }

    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        let [first, second, epsilon, sigma, cutoff @ ..] = words else {
            bail!("`lj/cut` needs `pair_coeff I J EPSILON SIGMA`, and perhaps a cutoff")
        };
        ensure!(cutoff.len() <= 1, "`lj/cut` takes at most three numbers: epsilon, sigma and a cutoff");
        let cutoff = cutoff.first().map_or(Ok(self.cutoff), |word| parameter(word, "the cutoff"))?;
        let pair =
            Pair { epsilon: parameter(epsilon, "epsilon")?, sigma: parameter(sigma, "sigma")?, cutoff };
        let (mut lower, mut higher) = (kinds(first, context.types)?, kinds(second, context.types)?);
        // LAMMPS takes two plain types in either order, but of ranges only the pairs with I ≤ J.
        if !(first.contains('*') || second.contains('*')) && lower.start > higher.start {
            (lower, higher) = (higher, lower);
        }
        ensure!(lower.start < higher.end, "`{first} {second}` has no pair of types whose first is the lower");
        self.given.extend(lower.flat_map(|i| (i.max(higher.start)..higher.end).map(move |j| ([i, j], pair))));
        Ok(())
    }

    fn potential(&self, types: usize, Modifiers { mixing, shift }: Modifiers) -> Result<Arc<dyn Potential>> {
        let like = |kind: usize| {
            let missing =
                || error!("atom type {0} has no parameters: give them with `pair_coeff {0} {0}`", kind + 1);
            self.given.get(&[kind; 2]).copied().ok_or_else(missing)
        };
        let mut pairs = Vec::new();
        for (i, j) in (0..types * types).map(|index| (index / types, index % types)) {
            let mixed = like(i)?.mixed(like(j)?, mixing);
            let pair = self.given.get(&[i.min(j), i.max(j)]).copied().unwrap_or(mixed);
            pairs.push((pair, if shift && pair.cutoff > 0.0 { pair.at(pair.cutoff.powi(2)).0 } else { 0.0 }));
        }
        ensure!(
            pairs.iter().any(|(pair, _)| pair.cutoff > 0.0),
            "every pair of atom types has a cutoff of zero"
        );
        let names = (1..=types).map(|kind| format!("type {kind}")).collect();
        Ok(Arc::new(LennardJones { elements: (0..types as u32).collect(), names, pairs }))
    }

    fn is_pairwise(&self) -> bool {
        true
    }

    fn numbers(&self) -> Option<Vec<Vec<f64>>> {
        let row = |([i, j], pair): (&[usize; 2], &Pair)| {
            vec![*i as f64 + 1.0, *j as f64 + 1.0, pair.epsilon, pair.sigma, pair.cutoff]
        };
        Some([vec![self.cutoff]].into_iter().chain(self.given.iter().map(row)).collect())
    }
}

impl Potential for LennardJones {
    fn cutoff(&self) -> f64 {
        self.pairs.iter().map(|(pair, _)| pair.cutoff).fold(0.0, f64::max)
    }

    fn elements(&self) -> &[u32] {
        &self.elements
    }

    fn element_names(&self) -> &[String] {
        &self.names
    }

    fn centre_terms(&self, centre: u32, bonds: &[Bond], terms: &mut Terms<'_>) {
        for (bond, &Bond { element, delta }) in bonds.iter().enumerate() {
            let (pair, shift) = self.pairs[centre as usize * self.elements.len() + element as usize];
            if delta.length() < pair.cutoff {
                let (energy, pull) = pair.at(delta.length_squared());
                // The end adds the other half in its turn.
                terms.add(
                    0.5 * (energy - shift),
                    &[End { bond, gradient: 0.5 * pull * delta, shares: [0.0; 2] }],
                );
            }
        }
    }

    fn coefficients(&self, [i, j]: [usize; 2]) -> Option<Vec<f64>> {
        let (Pair { epsilon, sigma, cutoff }, _) = self.pairs[i * self.elements.len() + j];
        Some(vec![epsilon, sigma, cutoff])
    }

    fn physics(&self) -> Physics {
        let row = |&(Pair { epsilon, sigma, cutoff }, shift): &(Pair, f64)| {
            [cutoff * cutoff, sigma * sigma, epsilon, shift]
        };
        let deepest = self.pairs.iter().map(|(pair, _)| pair).max_by(|a, b| a.epsilon.total_cmp(&b.epsilon));
        Physics {
            name: "lj",
            cutoff: self.cutoff(),
            skin: 0.12,
            sum_scale: deepest.map_or(1.0, |pair| physics::sum_scale(pair.epsilon, pair.sigma)),
            common: wgsl!("potential/lj/pair"),
            overrides: Overrides::new().set("ELEMENTS", self.elements.len() as u32),
            terms: wgsl!("potential/lj/terms"),
            notes: Notes::None,
            tables: physics::tables(self.pairs.iter().map(row)),
            fast_path: Some(FastPath::of_pairs(None, wgsl!("potential/lj/pull"))),
        }
    }
}
