//! `meam/spline` (Lenosky et al., Modelling Simul. Mater. Sci. Eng. 8, 825, 2000; Zhang and Trinkle, Comput. Mater. Sci. 124, 204,
//! 2016).
//!
//! ```text
//! E_i = ½ Σ_j φ_IJ(r_ij) + U_I(n_i) − U_I(0),    n_i = Σ_j ρ_J(r_ij) + Σ_j Σ_{k>j} f_J(r_ij) f_K(r_ik) g_JK(cos θ_jik)
//! ```

use std::sync::Arc;

use super::file::open_in_our_units;
use super::spline::Spline;
use super::terms::{Neighbor, Terms};
use super::triplets::{Angle, angles, arms};
use super::walk::tables;
use super::words::Words;
use super::{Context, Mapping, Potential, Scratch, Walk, Way, ordered_pairs};
use crate::error::{Result, ensure, error};
use crate::gpu::{Overrides, wgsl};
use crate::text::integer;

const MAX_KNOTS: usize = 2_000;

struct SplineMeam {
    mapping: Mapping,
    cutoff: f64,
    /// φ and g, by I × count + J.
    pairs: Vec<Spline>,
    angular: Vec<Spline>,
    /// ρ, U and f, for each element.
    densities: Vec<Spline>,
    embeddings: Vec<Spline>,
    weights: Vec<Spline>,
}

/// A block of the file. In the layout that names its elements it has a heading, and in the other a line of flags.
fn spline(words: &mut Words, name: &str, is_named: bool) -> Result<Spline> {
    if is_named {
        let heading = format!("`spline3eq`, which starts {name}");
        words.parse(&heading, |word| {
            (word == "spline3eq")
                .then_some(())
                .ok_or_else(|| error!("expected {heading}, not `{word}`").about(word))
        })?;
    }
    let what = format!("the number of knots of {name}");
    let knots = words.parse(&what, |word| integer(word, &what, 2..=MAX_KNOTS))?;
    words.end_line();
    let slopes = [
        words.number(&format!("the first slope of {name}"))?,
        words.number(&format!("the last slope of {name}"))?,
    ];
    words.end_line();
    if !is_named {
        words.line()?;
    }
    let (mut places, mut values) = (Vec::<f64>::new(), Vec::new());
    for knot in 0..knots {
        let what = format!("knot {} of {name}", knot + 1);
        places.push(words.number(&what)?);
        let (first_step, step) = (places[knot.min(1)] - places[0], places[knot] - places[knot.max(1) - 1]);
        if knot > 0 && (step < 1e-9 || (step - first_step).abs() > 1e-4 * step) {
            return Err(words.blame(error!("the knots of {name} must rise in even steps")));
        }
        values.push(words.number(&format!("the value at {what}"))?);
        words.end_line();
    }
    Ok(Spline::clamped(places[0], (places[knots - 1] - places[0]) / (knots - 1) as f64, &values, slopes))
}

pub(super) fn read(words: &[&str], context: &mut Context<'_>) -> Result<Arc<dyn Potential>> {
    let (file, mapping) = Mapping::parse(words, context)?;
    let mut words = Words::new(open_in_our_units(file, context)?, "");
    let is_named = words.peek()?.is_none_or(|word| word == "meam/spline");
    let names = match is_named {
        true => {
            words.word("its heading")?;
            let count = words
                .parse("the number of elements", |word| integer(word, "the number of elements", 1..=200))?;
            (0..count).map(|_| words.word("an element's name")).collect::<Result<_>>()?
        }
        false => mapping.names[..1].to_vec(),
    };
    ensure!(
        is_named || mapping.names.len() == 1,
        "{file} is for one element, so name the same for every atom type"
    );
    mapping.check(file, &names)?;
    let pairs: Vec<_> = ordered_pairs(names.len()).filter(|[i, j]| i <= j).collect();
    let used: Vec<_> =
        mapping.names.iter().filter_map(|name| names.iter().position(|known| known == name)).collect();
    let mut cutoff = 0.0f64;
    let mut function = |function: &str, of_pairs: bool, is_radial: bool| -> Result<Vec<Spline>> {
        let owners = if of_pairs {
            pairs.iter().map(|&[i, j]| format!("{} and {}", names[i], names[j])).collect()
        } else {
            names.clone()
        };
        let all = owners
            .iter()
            .map(|owner| spline(&mut words, &format!("{function} of {owner}"), is_named))
            .collect::<Result<Vec<_>>>()?;
        cutoff = all.iter().filter(|_| is_radial).map(Spline::end).fold(cutoff, f64::max);
        let place = |[i, j]: [usize; 2]| {
            pairs.partition_point(|&pair| pair < [used[i].min(used[j]), used[i].max(used[j])])
        };
        let places = if of_pairs { ordered_pairs(used.len()).map(place).collect() } else { used.clone() };
        Ok(places.into_iter().map(|place| all[place].clone()).collect())
    };
    let (pairs, densities, embeddings) =
        (function("phi", true, true)?, function("rho", false, true)?, function("U", false, false)?);
    let (weights, angular) = (function("f", false, true)?, function("g", true, false)?);
    if words.peek()?.is_some_and(|word| word == "spline3eq" || word.parse::<f64>().is_ok()) {
        return Err(words.blame(
            error!("{file} goes on after its last spline")
                .help("files of `meam/sw/spline` are not supported"),
        ));
    }
    ensure!(cutoff > 0.0, "the splines of {file} end at no positive distance");
    Ok(Arc::new(SplineMeam { mapping, cutoff, pairs, angular, densities, embeddings, weights }))
}

impl Potential for SplineMeam {
    fn cutoff(&self) -> f64 {
        self.cutoff
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        let (count, embedding) = (self.weights.len(), &self.embeddings[centre as usize]);
        let arms = arms(neighbors, |end, r| self.weights[end].continued(r));
        let g = |angle: &Angle<'_>| {
            self.angular[angle.arms[0].element * count + angle.arms[1].element].continued(angle.cosine)
        };
        let density = |end: &Neighbor| self.densities[end.element as usize].continued(end.delta.length());
        let of_angles = angles(&arms).map(|angle| angle.weight() * g(&angle).0);
        let (energy, by_density) =
            embedding.continued(neighbors.iter().map(|end| density(end).0).chain(of_angles).sum());
        terms.add(energy - embedding.continued(0.0).0, &[]);
        for (neighbor, end) in neighbors.iter().enumerate() {
            let (pair, slope) =
                self.pairs[centre as usize * count + end.element as usize].continued(end.delta.length());
            terms.add_pair(
                neighbor,
                0.5 * pair,
                (0.5 * slope + by_density * density(end).1) * end.delta.normalize(),
            );
        }
        for angle in angles(&arms) {
            let (value, slope) = g(&angle);
            angle.add((by_density * value, by_density * slope), false, terms);
        }
    }

    fn walks(&self) -> Vec<Walk> {
        // Rounding leaves a trace of an f that has ended, and the kernel can only skip an arm that has none.
        let weight_end = |f: &Spline| {
            let (value, slope) = f.at(f.end());
            if value.abs().max(slope.abs()) < 1e-10 { f.end() } else { 2.0 * self.cutoff }
        };
        let elements = self
            .embeddings
            .iter()
            .zip(&self.weights)
            .map(|(u, f)| [u.continued(0.0).0, weight_end(f), 0.0, 0.0]);
        let walk = Walk {
            common: vec![wgsl!("potential/triplets").into()],
            overrides: Overrides::new().set("ELEMENTS", self.weights.len() as u32).set("CUTOFF", self.cutoff),
            tables: tables(elements),
            ..Walk::new(
                "meam/spline",
                self.cutoff,
                Way::Centred(wgsl!("potential/meam_spline"), Scratch::Stored(0)),
            )
        };
        vec![
            walk.with_curves(
                [&self.densities, &self.embeddings, &self.weights, &self.pairs, &self.angular]
                    .into_iter()
                    .flatten(),
            ),
        ]
    }
}
