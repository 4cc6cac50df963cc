//! What `pair_style` and `pair_coeff` say of a pair function: cutoffs, ranges of atom types, and mixing.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::coulomb::{Coulomb, Method};
use super::{Pair, PairFunction, Pairs, Settings, own_cutoffs};
use crate::error::{Result, bail, ensure, error};
use crate::potential::file::{Mapping, pairs_of_types};
use crate::potential::{Context, Mixing, Modifiers, PairStyle, Potential, TypePairs};
use crate::text::number;

struct Style {
    name: &'static str,
    function: &'static PairFunction,
    cutoff: f64,
    /// If it has charges: how they act, their cutoff, and α.
    method: Option<Method>,
    coulomb_cutoff: f64,
    damping: f64,
    switch_start: f64,
    ignores_coefficients: bool,
    /// By atom types, the lower first.
    given: BTreeMap<[usize; 2], Pair>,
}

pub(in crate::potential) fn style(function: &'static PairFunction) -> Box<dyn PairStyle> {
    Box::new(Style::new(function))
}

/// A function with Coulomb's law.
pub(in crate::potential) fn charged_style(
    name: &'static str,
    function: &'static PairFunction,
    method: Method,
) -> Box<dyn PairStyle> {
    Box::new(Style { name, method: Some(method), ..Style::new(function) })
}

fn parameter(word: &str, what: &str, may_be_negative: bool) -> Result<f64> {
    let (value, (least, least_text)) =
        (number(word, what)?, if may_be_negative { (-1e12, "-1e12") } else { (0.0, "0") });
    let unfit = || error!("{what} must be from {least_text} to 1e12, not {word}").about(word);
    (least..1e12).contains(&value).then_some(value).ok_or_else(unfit)
}

impl Style {
    fn new(function: &'static PairFunction) -> Self {
        Self {
            name: function.name,
            function,
            cutoff: 0.0,
            method: None,
            coulomb_cutoff: 0.0,
            damping: 0.0,
            switch_start: 0.0,
            ignores_coefficients: false,
            given: BTreeMap::new(),
        }
    }

    /// Takes the settings of a style with charges: perhaps α, then a cutoff for all, then perhaps another for the charges.
    fn settings_with_charges(&mut self, method: Method, words: &[&str]) -> Result<()> {
        let is_alone = self.function.name.is_empty();
        let (damping, own, coulomb) = match words.split_at_checked(method.takes_damping().into()) {
            Some((damping, [both])) => (damping, if is_alone { &"0" } else { both }, both),
            Some((damping, [own, coulomb])) if !is_alone => (damping, own, coulomb),
            _ => bail!(
                "`pair_style {}` takes {}a cutoff{}",
                self.name,
                if method.takes_damping() { "the damping parameter and " } else { "" },
                if is_alone { "" } else { ", and perhaps another for the charges" }
            ),
        };
        let damping =
            damping.first().map_or(Ok(0.0), |word| parameter(word, "the damping parameter", false))?;
        let cutoffs = (parameter(own, "the cutoff", false)?, parameter(coulomb, "the cutoff", false)?);
        ensure!(method == Method::Cut || cutoffs.1 > 1e-6, "the cutoff for the charges must be positive");
        (self.damping, (self.cutoff, self.coulomb_cutoff)) = (damping, cutoffs);
        self.given.values_mut().for_each(|pair| (pair.cutoff, pair.coulomb_cutoff) = cutoffs);
        Ok(())
    }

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
        let ([one, other], name, [i, j]) = ([like(i)?, like(j)?], self.name, [i + 1, j + 1]);
        let mix = self.function.mix.ok_or_else(|| {
            error!("atom types {i} and {j} have no parameters, and `{name}` mixes none: give them with `pair_coeff {i} {j}`")
        })?;
        let coefficients = mix(&one.coefficients, &other.coefficients, mixing);
        let coulomb_cutoff = if self.method == Some(Method::Cut) {
            mixing.length(one.coulomb_cutoff, other.coulomb_cutoff)
        } else {
            self.coulomb_cutoff
        };
        Ok(Pair { coefficients, cutoff: mixing.length(one.cutoff, other.cutoff), coulomb_cutoff, ..*one })
    }
}

impl PairStyle for Style {
    /// As in LAMMPS, it also replaces the cutoffs that pairs have been given.
    fn settings(&mut self, words: &[&str]) -> Result<()> {
        if let Some(method) = self.method {
            return self.settings_with_charges(method, words);
        }
        let PairFunction { name, settings, .. } = *self.function;
        let is_flag = |word: &&str| matches!(*word, "nocoeff" | "full");
        let [start, cutoff] = match (settings, words) {
            (Settings::Cutoff, [cutoff]) => ["0", cutoff],
            (Settings::CutoffAndFlags, [cutoff, flags @ ..]) if flags.iter().all(is_flag) => ["0", cutoff],
            (Settings::Switch, &[start, cutoff]) => [start, cutoff],
            (Settings::Cutoff, _) => bail!("`pair_style {name}` takes one number, the cutoff"),
            (Settings::CutoffAndFlags, _) => {
                bail!("`pair_style {name}` takes the cutoff, and perhaps `nocoeff` or `full`")
            }
            (Settings::Switch, _) => {
                bail!("`pair_style {name}` takes two numbers: where the switch starts, and the cutoff")
            }
        };
        let (start, cutoff) =
            (parameter(start, "the start of the switch", false)?, parameter(cutoff, "the cutoff", false)?);
        ensure!(start <= cutoff, "the switch cannot start beyond the cutoff");
        (self.switch_start, self.cutoff, self.ignores_coefficients) =
            (start, cutoff, words.contains(&"nocoeff"));
        self.given.values_mut().for_each(|pair| (pair.switch_start, pair.cutoff) = (start, cutoff));
        Ok(())
    }

    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        let (name, &PairFunction { coefficients: names, signed, fault, .. }) = (self.name, self.function);
        let (mut cutoff, mut coulomb_cutoff) = (self.cutoff, self.coulomb_cutoff);
        let cutoffs: Vec<_> =
            own_cutoffs(self.function, self.method, [&mut cutoff, &mut coulomb_cutoff]).collect();
        let words = if self.ignores_coefficients { &words[..2] } else { words };
        let usage = || {
            let form = [
                &["pair_coeff I J".to_owned()],
                &names.iter().map(|name| name.to_uppercase()).collect::<Vec<_>>()[..],
            ]
            .concat();
            error!(
                "`{name}` needs `{}`{}",
                form.join(" "),
                ["", ", and perhaps a cutoff", ", and perhaps one or two cutoffs"][cutoffs.len()]
            )
        };
        let (numbers, given) = words[2..].split_at_checked(names.len()).ok_or_else(usage)?;
        if given.len() > cutoffs.len() {
            return Err(usage().prefixed("there are too many numbers: "));
        }
        // One cutoff serves for both.
        for (cutoff, word) in cutoffs.into_iter().zip(given.iter().cycle()) {
            *cutoff = parameter(word, "the cutoff", false)?;
        }
        let coefficients =
            numbers.iter().zip(names).map(|(word, name)| parameter(word, name, signed.contains(name)));
        let (coefficients, switch_start) = (coefficients.collect::<Result<Vec<_>>>()?, self.switch_start);
        context.pairs = pairs_of_types(words[0], words[1], context.types)?;
        if let Some(fault) = fault(&coefficients, context.pairs.iter().any(|[i, j]| i == j)) {
            bail!("{fault}");
        }
        let pair =
            Pair { coefficients, cutoff, coulomb_cutoff, switch_start, coulomb: context.units.coulomb() };
        self.given.extend(context.pairs.iter().map(|&types| (types, pair.clone())));
        Ok(())
    }

    fn potential(&self, acts: &TypePairs, modifiers: Modifiers) -> Result<Arc<dyn Potential>> {
        let pair = |[i, j]: [usize; 2]| {
            acts.has([i, j]).then(|| self.pair([i.min(j), i.max(j)], modifiers.mixing)).transpose()
        };
        let pairs = acts.all_pairs().map(pair).collect::<Result<Vec<_>>>()?;
        let coulomb = self
            .method
            .zip(pairs.iter().flatten().next())
            .map(|(method, pair)| Coulomb::new(method, pair.coulomb, self.damping, self.coulomb_cutoff));
        let potential = Pairs {
            name: self.name,
            coulomb,
            ..Pairs::new(self.function, Mapping::of_types(acts.types()), pairs, modifiers)
        };
        ensure!(potential.cutoff() > 0.0, "every pair of atom types has a cutoff of zero");
        Ok(Arc::new(potential))
    }

    fn is_pairwise(&self) -> bool {
        true
    }

    fn given(&self) -> Option<Vec<Vec<f64>>> {
        let row = |([i, j], pair): (&[usize; 2], &Pair)| {
            let cutoffs: Vec<_> =
                own_cutoffs(self.function, self.method, [pair.cutoff, pair.coulomb_cutoff]).collect();
            [&[*i as f64 + 1.0, *j as f64 + 1.0], &pair.coefficients[..], &cutoffs].concat()
        };
        Some(self.given.iter().map(row).collect())
    }
}
