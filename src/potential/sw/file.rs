//! `pair_style sw` and `sw/mod`, and their parameter files.

use std::sync::Arc;

use super::{Angle, Pair, StillingerWeber};
use crate::error::{Result, bail, ensure};
use crate::potential::entries::{Columns, Entries, bounded, differ};
use crate::potential::{Context, Modifiers, PairStyle, Potential, no_coefficients, ordered_pairs};
use crate::text::{choose, number};

const COLUMNS: Columns = Columns {
    names: &["epsilon", "sigma", "a", "lambda", "gamma", "costheta0", "A", "B", "p", "q", "tol"],
    required: 10,
    converts: true,
};

struct Style {
    is_modified: bool,
    three_body: bool,
    switch: [f64; 2],
    read: Option<StillingerWeber>,
}

pub(crate) fn style(is_modified: bool) -> Box<dyn PairStyle> {
    Box::new(Style { is_modified, three_body: true, switch: [0.25, 0.35], read: None })
}

impl PairStyle for Style {
    fn settings(&mut self, words: &[&str]) -> Result<()> {
        let flags =
            [("on", true), ("yes", true), ("true", true), ("off", false), ("no", false), ("false", false)];
        match (words, self.is_modified) {
            ([], _) => {}
            (["threebody", value], false) => self.three_body = choose(value, "value of `threebody`", &flags)?,
            (["maxdelcs", start, end], true) => {
                let [start, end] = [number(start, "`maxdelcs`")?, number(end, "`maxdelcs`")?];
                ensure!(
                    0.0 <= start && start <= end && end <= 1.0,
                    "the values of `maxdelcs` must rise, from 0 to 1"
                );
                self.switch = [start, end];
            }
            (_, false) => bail!(
                "`pair_style sw` takes only `threebody on` or `threebody off`, not `{}`",
                words.join(" ")
            ),
            (_, true) => {
                bail!("`pair_style sw/mod` takes only `maxdelcs` and two numbers, not `{}`", words.join(" "))
            }
        }
        Ok(())
    }

    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        StillingerWeber::read(words, self.three_body, context).map(|read| self.read = Some(read))
    }

    fn potential(&self, _: &crate::potential::TypePairs, _: Modifiers) -> Result<Arc<dyn Potential>> {
        let mut potential = self.read.clone().ok_or_else(no_coefficients)?;
        potential.switch = self.is_modified.then_some(self.switch);
        if !self.three_body {
            potential.angles.fill(Angle::default());
        }
        Ok(Arc::new(potential))
    }

    fn is_pairwise(&self) -> bool {
        !self.three_body
    }
}

impl StillingerWeber {
    /// Reads what the words of a `pair_coeff` name.
    pub(crate) fn read(words: &[&str], three_body: bool, context: &mut Context<'_>) -> Result<Self> {
        let entries = Entries::read(words, &COLUMNS, context)?;
        let count = entries.count();
        let pair = |i, j| parameters(&entries, [i, j, j]).map(|(pair, _)| pair);
        let angle = |i, j, k| parameters(&entries, [i, j, k]).map(|(_, angle)| angle);
        let (mut pairs, mut angles) = (Vec::new(), Vec::new());
        for [i, j] in ordered_pairs(count) {
            pairs.push(pair(i, j)?);
            if pair(i, j)?.differs_from(&pair(j, i)?) {
                entries.warn_of_mirrors([[i, j, j], [j, i, i]], context);
            }
            for k in 0..count {
                // Without them, a file need not have the entries for angles.
                let both = angle(i, j, k).and_then(|one| Ok([one, angle(i, k, j)?]));
                let [one, other] = if three_body { both? } else { both.unwrap_or_default() };
                if three_body
                    && (differ(one.stiffness, other.stiffness)
                        || (one.stiffness > 0.0 && differ(one.cos0, other.cos0)))
                {
                    entries.warn_of_mirrors([[i, j, k], [i, k, j]], context);
                }
                angles.push(Angle {
                    stiffness: 0.5 * (one.stiffness + other.stiffness),
                    cos0: 0.5 * (one.cos0 + other.cos0),
                });
            }
        }
        if pairs.iter().all(|pair| pair.cutoff <= 0.0) {
            bail!("every pair of these elements has a cutoff of zero in {}", entries.file);
        }
        Ok(Self { mapping: entries.mapping, count, pairs, angles, switch: None })
    }
}

fn parameters(entries: &Entries, triplet: [usize; 3]) -> Result<(Pair, Angle)> {
    let [epsilon, sigma, a, lambda, gamma, cos0, big_a, big_b, p, q, tol] =
        entries.checked(triplet, &COLUMNS, bounded(&["costheta0"], &[]))?;
    let epsilon = epsilon * entries.energy_scale;
    let shortening = if tol > 0.0 { gamma.min(1.0) * sigma / tol.min(0.01).ln() } else { 0.0 };
    let pair = Pair {
        cutoff: (a * sigma + shortening).max(0.0),
        sigma,
        a_sigma: a * sigma,
        gamma,
        repulsion: big_a * epsilon * big_b,
        attraction: big_a * epsilon,
        p,
        q,
    };
    Ok((pair, Angle { stiffness: lambda * epsilon, cos0 }))
}

impl Pair {
    /// Whether the two-body terms differ.
    fn differs_from(&self, other: &Self) -> bool {
        let values =
            |pair: &Self| [pair.sigma, pair.a_sigma, pair.repulsion, pair.attraction, pair.p, pair.q];
        let acts = |pair: &Self| pair.cutoff > 0.0 && pair.attraction > 0.0;
        (acts(self) || acts(other))
            && values(self).into_iter().zip(values(other)).any(|(one, other)| differ(one, other))
    }
}
