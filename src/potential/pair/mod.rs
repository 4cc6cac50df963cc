//! The pair styles that are a formula of the distance: their ranges of atom types, cutoffs, mixing and shifts.
//!
//! ```text
//! E = Σ_i Σ_{j>i} φ(r_ij),    for r under the pair's cutoff
//! ```
//!
//! Some add Coulomb's law, with a cutoff of its own.

pub(super) mod born;
pub(super) mod coulomb;
pub(super) mod lennard_jones;
pub(super) mod morse;
pub(super) mod soft;
mod style;
pub(super) mod zbl;

use std::f64::consts::TAU;

use glam::DVec2;

pub(super) use style::{charged_style, style};

use self::coulomb::{Coulomb, Method};
use super::file::Mapping;
use super::radial::{Radial, sum};
use super::terms::{End, Neighbor, Terms};
use super::walk::{sum_scale, tables};
use super::{Embedding, FastPath, Mixing, Modifiers, Potential, Walk, Way};
use crate::gpu::{Overrides, wgsl};

/// From the coefficients of two like pairs to those of the unlike one.
type Mix = fn(&[f64], &[f64], Mixing) -> Vec<f64>;
/// From a pair's numbers to one for the GPU.
type Derive = fn(&[f64]) -> f64;

/// All that is particular to a style. Its functions take a pair's *numbers*: its coefficients in the order of `pair_coeff`, and
/// then what `more` gives.
pub(super) struct PairFunction {
    pub name: &'static str,
    /// Their names in LAMMPS's manual.
    pub coefficients: &'static [&'static str],
    /// Those that may be negative.
    pub signed: &'static [&'static str],
    /// What is wrong with the coefficients of two types that are alike or not, if anything.
    pub fault: fn(&[f64], bool) -> Option<&'static str>,
    pub settings: Settings,
    pub more: fn(&Pair) -> Vec<f64>,
    /// How far beyond its stated cutoff a pair acts.
    pub overreach: fn(&[f64]) -> f64,
    pub at: fn(&[f64], f64) -> Radial,
    /// ∫ r² φ(r) dr from a distance on, if `pair_modify tail` applies.
    pub tail: Option<fn(&[f64], f64) -> f64>,
    /// Without it, every pair of types must be given.
    pub mix: Option<Mix>,
    /// Whether two atoms may be in one place.
    pub may_overlap: bool,
    /// The rough size of a pair's energy near its minimum, and the distance there. They set the scale of the GPU's sums.
    pub energy_and_length: fn(&[f64]) -> (f64, f64),
    /// Defines what `wgsl/potential/pair/formula.wgsl` asks for.
    pub source: &'static str,
    /// The members of that file's `Coefficients`.
    pub on_gpu: &'static [(&'static str, Derive)],
}

/// What follows a style's name in `pair_style`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Settings {
    /// A cutoff, which a pair's own may replace.
    Cutoff,
    /// The same, and perhaps `nocoeff`, with which any words may follow the types in `pair_coeff`.
    CutoffAndFlags,
    /// Where a switch starts, and the cutoff. They hold for all pairs.
    Switch,
}

impl PairFunction {
    /// What most styles have, and nothing for what each has of its own.
    pub const USUAL: Self = Self {
        name: "",
        coefficients: &[],
        signed: &[],
        fault: |_, _| None,
        settings: Settings::Cutoff,
        more: |_| Vec::new(),
        overreach: |_| 0.0,
        at: |_, _| (0.0, 0.0),
        tail: None,
        mix: None,
        may_overlap: false,
        energy_and_length: |_| (1.0, 1.0),
        source: "",
        on_gpu: &[],
    };
}

/// What has been said of two atom types.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Pair {
    pub coefficients: Vec<f64>,
    pub cutoff: f64,
    /// That for charges, which is 0 if the style has none.
    pub coulomb_cutoff: f64,
    pub switch_start: f64,
    /// Coulomb's constant, in the units in use.
    pub coulomb: f64,
}

/// A pair as it acts.
#[derive(Default)]
struct Acting {
    stated_cutoff: f64,
    numbers: Vec<f64>,
    cutoff: f64,
    coulomb_cutoff: f64,
    /// The energy that is taken off.
    shift: f64,
}

impl Acting {
    fn reach(&self) -> f64 {
        self.cutoff.max(self.coulomb_cutoff)
    }
}

pub(super) struct Pairs {
    name: &'static str,
    coulomb: Option<Coulomb>,
    function: &'static PairFunction,
    mapping: Mapping,
    /// By I × elements + J.
    pairs: Vec<Acting>,
    /// The place of one of those, if all that act are the same.
    sole: Option<usize>,
    has_tail: bool,
}

impl Pairs {
    /// From each ordered pair of elements, if it acts.
    pub fn new(
        function: &'static PairFunction,
        mapping: Mapping,
        pairs: Vec<Option<Pair>>,
        modifiers: Modifiers,
    ) -> Self {
        let acting = |pair: Option<Pair>| {
            let Some(pair) = pair else {
                return Acting::default();
            };
            let numbers = [pair.coefficients.clone(), (function.more)(&pair)].concat();
            let overreach = (function.overreach)(&numbers);
            let cutoff = (pair.cutoff + overreach).max(0.0);
            // LAMMPS counts the overreach twice here, which leaves a small step.
            let shift = if modifiers.shift && cutoff > 0.0 {
                (function.at)(&numbers, cutoff + overreach).0
            } else {
                0.0
            };
            Acting { stated_cutoff: pair.cutoff, numbers, cutoff, coulomb_cutoff: pair.coulomb_cutoff, shift }
        };
        let first = pairs.iter().position(Option::is_some);
        let sole = first.filter(|&first| pairs.iter().all(|pair| pair.is_none() || *pair == pairs[first]));
        Self {
            name: function.name,
            coulomb: None,
            function,
            sole,
            mapping,
            pairs: pairs.into_iter().map(acting).collect(),
            has_tail: modifiers.tail,
        }
    }

    fn pair(&self, centre: u32, end: u32) -> &Acting {
        &self.pairs[centre as usize * self.mapping.names.len() + end as usize]
    }

    fn at(&self, pair: &Acting, r: f64) -> Option<Radial> {
        let (energy, slope) = (r < pair.cutoff).then(|| (self.function.at)(&pair.numbers, r))?;
        Some((energy - pair.shift, slope))
    }
}

impl Embedding for Pairs {
    fn shares(&self, centre: u32, neighbor: u32, distance: f64) -> [f64; 2] {
        [0.0, self.at(self.pair(centre, neighbor), distance).map_or(0.0, |(energy, _)| 0.5 * energy)]
    }
}

impl Potential for Pairs {
    fn as_embedding(&self) -> Option<&dyn Embedding> {
        self.coulomb.is_none().then_some(self)
    }

    fn coulomb(&self) -> Option<Coulomb> {
        self.coulomb
    }

    fn cutoff(&self) -> f64 {
        self.pairs.iter().map(Acting::reach).fold(0.0, f64::max)
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        if let Some(coulomb) = self.coulomb {
            let energy = coulomb.self_energy() * terms.charges(None).product;
            terms.parts.x += energy;
            terms.add(energy, &[]);
        }
        for (neighbor, end @ &Neighbor { element, delta, .. }) in neighbors.iter().enumerate() {
            let (r, pair) = (delta.length(), self.pair(centre, element));
            let mut found = self.at(pair, r);
            if let Some(coulomb) = self.coulomb.as_ref().filter(|_| r < pair.coulomb_cutoff) {
                let of_charges = coulomb.between(terms.charges(Some(end)), r);
                terms.parts.x += 0.5 * of_charges.0;
                found = Some(sum([found.unwrap_or_default(), of_charges]));
            }
            if let Some((energy, slope)) = found {
                let pull = if r == 0.0 && self.function.may_overlap { 0.0 } else { slope / r };
                // The end adds the other half in its turn.
                terms.add(0.5 * energy, &[End { neighbor, gradient: 0.5 * pull * delta, shares: [0.0; 2] }]);
            }
        }
    }

    fn tails(&self) -> Vec<([usize; 2], DVec2)> {
        let Some(integral) = self.function.tail.filter(|_| self.has_tail) else { return Vec::new() };
        let types = self.mapping.elements.len();
        let of_pair = |(index, Acting { numbers, cutoff, .. }): (usize, &Acting)| {
            let energy = integral(numbers, *cutoff);
            // −⅓ ∫ r³ φ′ dr, by parts.
            let virial = energy + cutoff.powi(3) * (self.function.at)(numbers, *cutoff).0 / 3.0;
            ([index / types, index % types], TAU * DVec2::new(energy, virial))
        };
        self.pairs.iter().enumerate().filter(|(_, pair)| pair.cutoff > 0.0).map(of_pair).collect()
    }

    fn coefficients(&self, [i, j]: [usize; 2], with_cutoff: bool) -> Option<Vec<f64>> {
        let Acting { numbers, stated_cutoff, coulomb_cutoff, .. } = self.pair(i as u32, j as u32);
        let cutoffs = own_cutoffs(
            self.function,
            self.coulomb.map(|coulomb| coulomb.method),
            [*stated_cutoff, *coulomb_cutoff],
        );
        Some(
            numbers
                .iter()
                .copied()
                .take(self.function.coefficients.len())
                .chain(cutoffs.filter(|_| with_cutoff))
                .collect(),
        )
    }

    fn walks(&self) -> Vec<Walk> {
        let (name, is_charged) = (self.name, self.coulomb.is_some());
        let PairFunction { source, on_gpu, energy_and_length, may_overlap, .. } = *self.function;
        let rows = |pair @ Acting { numbers, cutoff, coulomb_cutoff, shift, .. }: &Acting| {
            let derived = on_gpu.iter().map(|(_, derive)| if *cutoff > 0.0 { derive(numbers) } else { 0.0 });
            let cutoffs =
                [cutoff * cutoff, coulomb_cutoff * coulomb_cutoff].into_iter().filter(|_| is_charged);
            let mut numbers: Vec<_> =
                [pair.reach().powi(2)].into_iter().chain(derived).chain(cutoffs).chain([*shift]).collect();
            numbers.resize(numbers.len().next_multiple_of(4), 0.0);
            numbers.as_chunks().0.to_vec()
        };
        let sizes =
            self.pairs.iter().filter(|pair| pair.cutoff > 0.0).map(|pair| energy_and_length(&pair.numbers));
        let cutoffs = ["own_cutoff_squared", "coulomb_cutoff_squared"].into_iter().filter(|_| is_charged);
        let members: Vec<_> = on_gpu
            .iter()
            .map(|&(member, _)| member)
            .chain(cutoffs)
            .map(|member| format!("{member}: f32"))
            .collect();
        let coefficients = format!("struct Coefficients {{ {} }}", members.join(", "));
        // Lists have only pairs that act, so if those are alike the kernel need not look any up.
        let (pairs, plain) = (
            self.sole.map_or(&self.pairs[..], |sole| &self.pairs[sole..=sole]),
            walk(name, self, may_overlap),
        );
        let walk = Walk {
            overrides: plain.overrides.set("ELEMENTS", pairs.len().isqrt() as u32),
            sum_scale: sizes
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .map_or(1.0, |(energy, length)| sum_scale(energy, length)),
            common: vec![
                coefficients.into(),
                wgsl!("potential/radial").into(),
                wgsl!("potential/pair/formula").into(),
                source.into(),
            ],
            tables: tables(pairs.iter().flat_map(rows)),
            ..plain
        };
        let Some(coulomb) = self.coulomb else { return vec![walk] };
        // Charges pull hard, however weak the pair function is. But most of an atom's terms are tiny, and in a crystal their
        // roundings do not cancel.
        let sum_scale = walk.sum_scale.min(16.0);
        vec![Walk {
            overrides: walk.overrides.clone().and(&coulomb.overrides()).set("GAIN", 16.0 / sum_scale),
            sum_scale,
            way: Way::Gathered(wgsl!("potential/pair/coulomb")),
            fast_path: None,
            rate: 1e9,
            ..walk
        }]
    }
}

/// Of a pair's cutoffs for its function and for charges, those that `pair_coeff` can give.
fn own_cutoffs<T>(
    function: &PairFunction,
    method: Option<Method>,
    [own, coulomb]: [T; 2],
) -> impl Iterator<Item = T> + use<T> {
    let has_own = function.settings != Settings::Switch && !function.name.is_empty();
    has_own.then_some(own).into_iter().chain((method == Some(Method::Cut)).then_some(coulomb))
}

/// The walk of a potential that is a function of the distance, without the `pair_energy` that `wgsl/potential/pair/terms.wgsl`
/// asks for.
pub(super) fn walk(name: &'static str, potential: &dyn Potential, may_overlap: bool) -> Walk {
    let mut path = FastPath::of_pairs(None, &[wgsl!("potential/pair/pull")]);
    path.passes[0].overrides = Overrides::new();
    Walk {
        overrides: Overrides::new()
            .set("ELEMENTS", potential.element_names().len() as u32)
            .set("FINDS_OVERLAPS", !may_overlap),
        fast_path: Some(path),
        rate: 3e9,
        ..Walk::new(name, potential.cutoff(), Way::Gathered(wgsl!("potential/pair/terms")))
    }
}
