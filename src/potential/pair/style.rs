//! What `pair_style` and `pair_coeff` say of a pair function: cutoffs, ranges of atom types, and mixing.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Pair, PairFunction, Pairs, Settings};
use crate::error::{Result, bail, ensure, error};
use crate::potential::file::{Mapping, pairs_of_types};
use crate::potential::{Context, Mixing, Modifiers, PairStyle, Potential, TypePairs};
use crate::text::number;

struct Style {
    function: &'static PairFunction,
    cutoff: f64,
    switch_start: f64,
    ignores_coefficients: bool,
    /// By atom types, the lower first.
    given: BTreeMap<[usize; 2], Pair>,
}

pub(in crate::potential) fn style(function: &'static PairFunction) -> Box<dyn PairStyle> {
    Box::new(Style {
        function,
        cutoff: 0.0,
        switch_start: 0.0,
        ignores_coefficients: false,
        given: BTreeMap::new(),
    })
}

fn parameter(word: &str, what: &str, may_be_negative: bool) -> Result<f64> {
    let (value, (least, least_text)) =
        (number(word, what)?, if may_be_negative { (-1e12, "-1e12") } else { (0.0, "0") });
    let unfit = || error!("{what} must be from {least_text} to 1e12, not {word}").about(word);
    (least..1e12).contains(&value).then_some(value).ok_or_else(unfit)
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
        Ok(Pair { coefficients, cutoff: mixing.length(one.cutoff, other.cutoff), ..*one })
    }
}

impl PairStyle for Style {
    /// As in LAMMPS, it also replaces the cutoffs that pairs have been given.
    fn settings(&mut self, words: &[&str]) -> Result<()> {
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
        let PairFunction { name, coefficients: names, signed, settings, fault, .. } = *self.function;
        let (words, takes_cutoff) =
            (if self.ignores_coefficients { &words[..2] } else { words }, settings != Settings::Switch);
        let usage = || {
            let form = [
                &["pair_coeff I J".to_owned()],
                &names.iter().map(|name| name.to_uppercase()).collect::<Vec<_>>()[..],
            ]
            .concat();
            error!(
                "`{name}` needs `{}`{}",
                form.join(" "),
                if takes_cutoff { ", and perhaps a cutoff" } else { "" }
            )
        };
        let (numbers, cutoff) = match words[2..].split_at_checked(names.len()).ok_or_else(usage)? {
            (numbers, []) => (numbers, self.cutoff),
            (numbers, [cutoff]) if takes_cutoff => (numbers, parameter(cutoff, "the cutoff", false)?),
            _ => return Err(usage().prefixed("there are too many numbers: ")),
        };
        let coefficients =
            numbers.iter().zip(names).map(|(word, name)| parameter(word, name, signed.contains(name)));
        let (coefficients, switch_start) = (coefficients.collect::<Result<Vec<_>>>()?, self.switch_start);
        context.pairs = pairs_of_types(words[0], words[1], context.types)?;
        if let Some(fault) = fault(&coefficients, context.pairs.iter().any(|[i, j]| i == j)) {
            bail!("{fault}");
        }
        let pair = Pair { coefficients, cutoff, switch_start, coulomb: context.units.coulomb() };
        self.given.extend(context.pairs.iter().map(|&types| (types, pair.clone())));
        Ok(())
    }

    fn potential(&self, acts: &TypePairs, modifiers: Modifiers) -> Result<Arc<dyn Potential>> {
        let pair = |[i, j]: [usize; 2]| {
            acts.has([i, j]).then(|| self.pair([i.min(j), i.max(j)], modifiers.mixing)).transpose()
        };
        let pairs = acts.all_pairs().map(pair).collect::<Result<_>>()?;
        let potential = Pairs::new(self.function, Mapping::of_types(acts.types()), pairs, modifiers);
        ensure!(potential.cutoff() > 0.0, "every pair of atom types has a cutoff of zero");
        Ok(Arc::new(potential))
    }

    fn is_pairwise(&self) -> bool {
        true
    }

    fn given(&self) -> Option<Vec<Vec<f64>>> {
        let row = |([i, j], pair): (&[usize; 2], &Pair)| {
            let cutoff = Some(pair.cutoff).filter(|_| self.function.settings != Settings::Switch);
            [&[*i as f64 + 1.0, *j as f64 + 1.0], &pair.coefficients[..], cutoff.as_slice()].concat()
        };
        Some(self.given.iter().map(row).collect())
    }
}
