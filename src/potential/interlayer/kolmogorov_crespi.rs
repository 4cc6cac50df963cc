//! `kolmogorov/crespi/z` (Phys. Rev. B 71, 235415, 2005), for layers that all lie across z.
//!
//! ```text
//! φ = exp(−λ (r − z₀)) [C + 2 exp(−x) (C₀ + C₂ x + C₄ x²)] − A [(z₀/r)⁶ − (z₀/r_c)⁶],    x = (r² − z²) / δ²
//! ```

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{GAIN, energy_scale};
use crate::error::{Result, bail, ensure, error};
use crate::gpu::{Overrides, wgsl};
use crate::potential::entries::{Columns, Entries, bounded};
use crate::potential::file::pairs_of_types;
use crate::potential::radial::{decay, inverse_power, product};
use crate::potential::terms::{End, Neighbor, Terms};
use crate::potential::walk::tables;
use crate::potential::{Context, Mapping, Modifiers, PairStyle, Potential, TypePairs, Walk, Way};
use crate::text::number;

const COLUMNS: Columns = Columns {
    names: &["z0", "C0", "C2", "C4", "C", "delta", "lambda", "A", "S"],
    required: 9,
    converts: true,
};

/// C₀, C₂, C₄ and C; then z₀, 1/δ², λ and A z₀⁶.
type Pair = [f64; 8];

#[derive(Default)]
struct Style {
    cutoff: f64,
    /// By atom types, the lower first.
    given: BTreeMap<[usize; 2], Pair>,
}

struct KolmogorovCrespi {
    mapping: Mapping,
    cutoff: f64,
    /// By I × types + J.
    pairs: Vec<Pair>,
}

pub(in crate::potential) fn style() -> Box<dyn PairStyle> {
    Box::<Style>::default()
}

impl PairStyle for Style {
    fn settings(&mut self, words: &[&str]) -> Result<()> {
        let [cutoff] = words else { bail!("`pair_style kolmogorov/crespi/z` takes one number, the cutoff") };
        self.cutoff = number(cutoff, "the cutoff")?;
        ensure!(self.cutoff > 0.0, "the cutoff must be positive");
        Ok(())
    }

    /// It names a pair of types, a file, and an element for every type.
    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        let mut pairs = pairs_of_types(words[0], words[1], context.types)?;
        let entries = Entries::<2>::read(&[&["*", "*"], &words[2..]].concat(), &COLUMNS, context)?;
        pairs.retain(|pair| context.pairs.contains(pair));
        ensure!(!pairs.is_empty(), "the atom types {} and {} need elements, not NULL", words[0], words[1]);
        let values = |elements| {
            let [z0, c0, c2, c4, c, delta, lambda, a, s] =
                entries.checked(elements, &COLUMNS, bounded(&["C0", "C2", "C4", "C", "A"], &["delta"]))?;
            let scale = energy_scale(&entries, s);
            Ok([
                scale * c0,
                scale * c2,
                scale * c4,
                scale * c,
                z0,
                delta.powi(-2),
                lambda,
                scale * a * z0.powi(6),
            ])
        };
        let mut of_pair = |&pair: &[usize; 2]| {
            let [i, j] = pair.map(|kind| entries.mapping.elements[kind] as usize);
            Ok((pair, entries.mean([[i, j], [j, i]], values, context)?))
        };
        self.given.extend(pairs.iter().map(&mut of_pair).collect::<Result<Vec<_>>>()?);
        (context.pairs, context.replaces_earlier) = (pairs, false);
        Ok(())
    }

    fn potential(&self, acts: &TypePairs, _: Modifiers) -> Result<Arc<dyn Potential>> {
        let pair = |[i, j]: [usize; 2]| {
            let given = if acts.has([i, j]) {
                self.given.get(&[i.min(j), i.max(j)]).copied()
            } else {
                Some(Pair::default())
            };
            given.ok_or_else(|| {
                error!("atom types {} and {} have no parameters of `kolmogorov/crespi/z`", i + 1, j + 1)
            })
        };
        let pairs = acts.all_pairs().map(pair).collect::<Result<_>>()?;
        Ok(Arc::new(KolmogorovCrespi {
            mapping: Mapping::of_types(acts.types()),
            cutoff: self.cutoff,
            pairs,
        }))
    }
}

impl Potential for KolmogorovCrespi {
    fn cutoff(&self) -> f64 {
        self.cutoff
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        for (neighbor, &Neighbor { element, delta, .. }) in neighbors.iter().enumerate() {
            let [c0, c2, c4, c, z0, per_square, lambda, a] =
                self.pairs[centre as usize * self.mapping.names.len() + element as usize];
            let (r, sideways) = (delta.length(), delta.with_z(0.0));
            let x = sideways.length_squared() * per_square;
            let (overlap, by_x) = product(decay([2.0, 1.0], x), (c0 + x * (c2 + x * c4), c2 + 2.0 * x * c4));
            let (repulsion, attraction) = (decay([1.0, lambda], r - z0), inverse_power(-a, 6.0, r));
            let energy = repulsion.0 * (c + overlap) + attraction.0 + a / self.cutoff.powi(6);
            let gradient = (repulsion.1 * (c + overlap) + attraction.1) / r * delta
                + 2.0 * per_square * repulsion.0 * by_x * sideways;
            // The end adds the other half in its turn.
            terms.add(0.5 * energy, &[End { neighbor, gradient: 0.5 * gradient, shares: [0.0, 0.5] }]);
        }
    }

    fn walks(&self) -> Vec<Walk> {
        vec![Walk {
            skin: 0.05,
            common: vec![wgsl!("potential/radial").into()],
            overrides: Overrides::new()
                .set("ELEMENTS", self.mapping.names.len() as u32)
                .set("CUTOFF", self.cutoff)
                .set("GAIN", GAIN),
            tables: tables(self.pairs.as_flattened().as_chunks().0.iter().copied()),
            ..Walk::new(
                "kolmogorov/crespi/z",
                self.cutoff,
                Way::Gathered(wgsl!("potential/interlayer/kolmogorov_crespi")),
            )
        }]
    }
}
