//! `pair_style sw` and its parameter files.

use std::sync::Arc;

use super::{Angle, Pair, StillingerWeber};
use crate::error::{Result, bail, error};
use crate::potential::entries::{Columns, Entries};
use crate::potential::{Context, PairStyle, Potential};
use crate::text::choose;

const COLUMNS: Columns = Columns {
    names: &["epsilon", "sigma", "a", "lambda", "gamma", "costheta0", "A", "B", "p", "q", "tol"],
    required: 10,
};

/// Entries that should mirror each other get a warning if they differ by more than this share.
const MIRROR_TOLERANCE: f64 = 1e-4;

struct Style {
    three_body: bool,
}

pub(crate) fn style(words: &[&str]) -> Result<Box<dyn PairStyle>> {
    let switch =
        [("on", true), ("yes", true), ("true", true), ("off", false), ("no", false), ("false", false)];
    let three_body = match words {
        [] => true,
        ["threebody", value] => choose(value, "value of `threebody`", &switch)?,
        _ => bail!("`pair_style sw` takes only `threebody on` or `threebody off`, not `{}`", words.join(" ")),
    };
    Ok(Box::new(Style { three_body }))
}

impl PairStyle for Style {
    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<Arc<dyn Potential>> {
        Ok(Arc::new(StillingerWeber::read(words, self.three_body, context)?))
    }
}

impl StillingerWeber {
    /// Reads what the words of a `pair_coeff` name.
    pub(crate) fn read(words: &[&str], three_body: bool, context: &mut Context<'_>) -> Result<Self> {
        let entries = Entries::read(words, &COLUMNS, context)?;
        let count = entries.names.len();
        let pair = |i, j| parameters(&entries, [i, j, j]).map(|(pair, _)| pair);
        let angle = |i, j, k| parameters(&entries, [i, j, k]).map(|(_, angle)| angle);
        let (mut pairs, mut angles, mut unequal) = (Vec::new(), Vec::new(), Vec::new());
        for (i, j) in (0..count * count).map(|index| (index / count, index % count)) {
            pairs.push(pair(i, j)?);
            if pair(i, j)?.differs_from(&pair(j, i)?) {
                unequal.push(([i, j, j], [j, i, i]));
            }
            for k in 0..count {
                let [one, other] =
                    if three_body { [angle(i, j, k)?, angle(i, k, j)?] } else { [Angle::default(); 2] };
                if differ(one.stiffness, other.stiffness)
                    || (one.stiffness > 0.0 && differ(one.cos0, other.cos0))
                {
                    unequal.push(([i, j, k], [i, k, j]));
                }
                angles.push(Angle {
                    stiffness: 0.5 * (one.stiffness + other.stiffness),
                    cos0: 0.5 * (one.cos0 + other.cos0),
                });
            }
        }
        if let Some(&(one, other)) = unequal.first() {
            let (one, other, file) = (entries.name(one), entries.name(other), &entries.file);
            context.warnings.push(format!(
                "entries {one} and {other} of {file} describe one term but differ. Their average is used; \
                 LAMMPS's result depends on the order of the atoms"
            ));
        }
        if pairs.iter().all(|pair| pair.cutoff <= 0.0) {
            bail!("every pair of these elements has a cutoff of zero in {}", entries.file);
        }
        Ok(Self { elements: entries.elements, names: entries.names, count, pairs, angles })
    }
}

fn parameters(entries: &Entries, triplet: [usize; 3]) -> Result<(Pair, Angle)> {
    let entry = entries.get(triplet)?;
    let mut columns = COLUMNS.names.iter().zip(&entry.values);
    if let Some((name, value)) = columns
        .find(|&(&name, &value)| !(0.0..1e9).contains(&value) && (name != "costheta0" || value.abs() >= 1e9))
    {
        let cause = error!("{name} of entry {} is {value}, but must be from 0 to 1e9", entries.name(triplet));
        return Err(cause.at(entry.place.clone()));
    }
    let [epsilon, sigma, a, lambda, gamma, cos0, big_a, big_b, p, q, tol] =
        std::array::from_fn(|i| entry.values[i]);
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

fn differ(one: f64, other: f64) -> bool {
    (one - other).abs() > MIRROR_TOLERANCE * one.abs().max(other.abs())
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
