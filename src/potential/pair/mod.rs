//! The pair styles that are a formula of the distance: their ranges of atom types, cutoffs, mixing and shifts.
//!
//! ```text
//! E = Σ_i Σ_{j>i} φ(r_ij),    for r under the pair's cutoff
//! ```

pub(super) mod lennard_jones;
pub(super) mod morse;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::file::pairs_of_types;
use super::host::{End, Neighbor, Terms};
use super::term_kernels::{sum_scale, tables};
use super::{
    Context, Embedding, FastPath, Mixing, Modifiers, PairStyle, Potential, Scratch, TermKernels, TypePairs,
};
use crate::error::{Result, bail, ensure, error};
use crate::gpu::{Overrides, wgsl};
use crate::text::number;

/// From the coefficients of two like pairs to those of the unlike one.
type Mix = fn(&[f64], &[f64], Mixing) -> Vec<f64>;
/// From a pair's coefficients to a number.
type Derive = fn(&[f64]) -> f64;

/// All that is particular to a style. Its functions take a pair's coefficients in the order of `pair_coeff`.
pub(super) struct PairFunction {
    name: &'static str,
    /// Their names in LAMMPS's manual. A cutoff may follow them.
    coefficients: &'static [&'static str],
    takes_negative: bool,
    /// The energy at a distance, and its derivative by that.
    at: fn(&[f64], f64) -> (f64, f64),
    /// Without it, every pair of types must be given.
    mix: Option<Mix>,
    /// The rough size of a pair's energy near its minimum, and the distance there. They set the scale of the GPU's sums.
    energy_and_length: fn(&[f64]) -> (f64, f64),
    /// Defines what `wgsl/potential/pair/table.wgsl` asks for.
    source: &'static str,
    /// The members of that file's `Coefficients`.
    on_gpu: &'static [(&'static str, Derive)],
}

#[derive(Clone, Debug)]
struct Pair {
    coefficients: Vec<f64>,
    cutoff: f64,
}

struct Style {
    function: &'static PairFunction,
    cutoff: f64,
    /// By atom types, the lower first.
    given: BTreeMap<[usize; 2], Pair>,
}

/// Each atom type is an element.
struct Pairs {
    function: &'static PairFunction,
    elements: Vec<u32>,
    names: Vec<String>,
    /// By I × types + J, each with the energy that is taken off.
    pairs: Vec<(Pair, f64)>,
}

pub(super) fn style(function: &'static PairFunction) -> Box<dyn PairStyle> {
    Box::new(Style { function, cutoff: 0.0, given: BTreeMap::new() })
}

fn parameter(word: &str, what: &str, may_be_negative: bool) -> Result<f64> {
    let (value, (least, least_text)) =
        (number(word, what)?, if may_be_negative { (-1e9, "-1e9") } else { (0.0, "0") });
    let unfit = || error!("{what} must be from {least_text} to 1e9, not {word}").about(word);
    (least..1e9).contains(&value).then_some(value).ok_or_else(unfit)
}

impl Style {
    /// A pair as it was given, or else mixed from the like pairs.
    fn pair(&self, [i, j]: [usize; 2], mixing: Mixing) -> Result<Pair> {
        let like = |kind: usize| {
            let missing =
                || error!("atom type {0} has no parameters: give them with `pair_coeff {0} {0}`", kind + 1);
            self.given.get(&[kind; 2]).ok_or_else(missing)
        };
        if let Some(pair) = self.given.get(&[i, j]) {
            return Ok(pair.clone());
        }
        let ([one, other], name, [i, j]) = ([like(i)?, like(j)?], self.function.name, [i + 1, j + 1]);
        let mix = self.function.mix.ok_or_else(|| {
            error!("atom types {i} and {j} have no parameters, and `{name}` mixes none: give them with `pair_coeff {i} {j}`")
        })?;
        let coefficients = mix(&one.coefficients, &other.coefficients, mixing);
        Ok(Pair { coefficients, cutoff: mixing.length(one.cutoff, other.cutoff) })
    }
}

impl PairStyle for Style {
    /// As in LAMMPS, it also replaces the cutoffs that pairs have been given.
    fn settings(&mut self, words: &[&str]) -> Result<()> {
        let [cutoff] = words else {
            bail!("`pair_style {}` takes one number, the cutoff", self.function.name)
        };
        self.cutoff = parameter(cutoff, "the cutoff", false)?;
        self.given.values_mut().for_each(|pair| pair.cutoff = self.cutoff);
        Ok(())
    }

    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        let PairFunction { name, coefficients: names, takes_negative, .. } = *self.function;
        let Some(([first, second, numbers @ ..], rest)) = words.split_at_checked(2 + names.len()) else {
            bail!("`{name}` needs `pair_coeff I J {}`, and perhaps a cutoff", names.join(" ").to_uppercase())
        };
        ensure!(
            rest.len() <= 1,
            "`{name}` takes at most {} numbers: {} and a cutoff",
            names.len() + 1,
            names.join(", ")
        );
        let cutoff = rest.first().map_or(Ok(self.cutoff), |word| parameter(word, "the cutoff", false))?;
        let coefficients =
            numbers.iter().zip(names).map(|(word, name)| parameter(word, name, takes_negative));
        let pair = Pair { coefficients: coefficients.collect::<Result<_>>()?, cutoff };
        context.pairs = pairs_of_types(first, second, context.types)?;
        self.given.extend(context.pairs.iter().map(|&types| (types, pair.clone())));
        Ok(())
    }

    fn potential(
        &self,
        acts: &TypePairs,
        Modifiers { mixing, shift }: Modifiers,
    ) -> Result<Arc<dyn Potential>> {
        let (function, types, mut pairs) = (self.function, acts.types(), Vec::new());
        for (i, j) in (0..types * types).map(|index| (index / types, index % types)) {
            let pair = match acts.has([i, j]) {
                true => self.pair([i.min(j), i.max(j)], mixing)?,
                false => Pair { coefficients: vec![0.0; function.coefficients.len()], cutoff: 0.0 },
            };
            let shift = if shift && pair.cutoff > 0.0 {
                (function.at)(&pair.coefficients, pair.cutoff).0
            } else {
                0.0
            };
            pairs.push((pair, shift));
        }
        ensure!(
            pairs.iter().any(|(pair, _)| pair.cutoff > 0.0),
            "every pair of atom types has a cutoff of zero"
        );
        let names = (1..=types).map(|kind| format!("type {kind}")).collect();
        Ok(Arc::new(Pairs { function, elements: (0..types as u32).collect(), names, pairs }))
    }

    fn is_pairwise(&self) -> bool {
        true
    }

    fn given(&self) -> Option<Vec<Vec<f64>>> {
        let row = |([i, j], pair): (&[usize; 2], &Pair)| {
            [&[*i as f64 + 1.0, *j as f64 + 1.0], &pair.coefficients[..], &[pair.cutoff]].concat()
        };
        Some(self.given.iter().map(row).collect())
    }
}

impl Embedding for Pairs {
    fn shares(&self, centre: u32, neighbor: u32, distance: f64) -> [f64; 2] {
        let (pair, shift) = &self.pairs[centre as usize * self.elements.len() + neighbor as usize];
        [
            0.0,
            if distance < pair.cutoff {
                0.5 * ((self.function.at)(&pair.coefficients, distance).0 - shift)
            } else {
                0.0
            },
        ]
    }
}

impl Potential for Pairs {
    fn as_embedding(&self) -> Option<&dyn Embedding> {
        Some(self)
    }

    fn cutoff(&self) -> f64 {
        self.pairs.iter().map(|(pair, _)| pair.cutoff).fold(0.0, f64::max)
    }

    fn elements(&self) -> &[u32] {
        &self.elements
    }

    fn element_names(&self) -> &[String] {
        &self.names
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        for (neighbor, &Neighbor { element, delta }) in neighbors.iter().enumerate() {
            let ((pair, shift), r) =
                (&self.pairs[centre as usize * self.elements.len() + element as usize], delta.length());
            if r < pair.cutoff {
                let (energy, slope) = (self.function.at)(&pair.coefficients, r);
                // The end adds the other half in its turn.
                terms.add(
                    0.5 * (energy - shift),
                    &[End { neighbor, gradient: 0.5 * slope / r * delta, shares: [0.0; 2] }],
                );
            }
        }
    }

    fn coefficients(&self, [i, j]: [usize; 2]) -> Option<Vec<f64>> {
        let (Pair { coefficients, cutoff }, _) = &self.pairs[i * self.elements.len() + j];
        Some([&coefficients[..], &[*cutoff]].concat())
    }

    fn kernels(&self) -> TermKernels {
        let PairFunction { name, source, on_gpu, energy_and_length, .. } = *self.function;
        let rows = |(Pair { coefficients, cutoff }, shift): &(Pair, f64)| {
            let derived = on_gpu.iter().map(|(_, derive)| derive(coefficients));
            let mut numbers: Vec<_> = [cutoff * cutoff].into_iter().chain(derived).chain([*shift]).collect();
            numbers.resize(numbers.len().next_multiple_of(4), 0.0);
            numbers.as_chunks().0.to_vec()
        };
        let sizes = self.pairs.iter().map(|(pair, _)| energy_and_length(&pair.coefficients));
        let members: Vec<_> = on_gpu.iter().map(|(member, _)| format!("{member}: f32")).collect();
        let coefficients = format!("struct Coefficients {{ {} }}", members.join(", "));
        TermKernels {
            name,
            cutoff: self.cutoff(),
            skin: 0.12,
            sum_scale: sizes
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .map_or(1.0, |(energy, length)| sum_scale(energy, length)),
            common: vec![coefficients.into(), wgsl!("potential/pair/table").into(), source.into()],
            overrides: Overrides::new().set("ELEMENTS", self.elements.len() as u32),
            terms: wgsl!("potential/pair/terms"),
            scratch: Scratch::None,
            tables: tables(self.pairs.iter().flat_map(rows)),
            fast_path: Some(FastPath::of_pairs(None, &[wgsl!("potential/pair/pull")])),
        }
    }
}
