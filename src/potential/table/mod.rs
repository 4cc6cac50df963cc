//! `pair_style table`. A pair's energy E, and its force over the distance G, are sampled from a file at even steps in r².
//! As in LAMMPS, each is interpolated on its own, so the force is not quite the slope of the energy.

mod file;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::file::Section;
use super::file::{Mapping, pairs_of_types};
use super::spline::{Spline, UnevenSpline};
use super::terms::{End, Neighbor, Terms};
use super::walk::{MAX_CURVE_ROWS, sum_scale, tables};
use super::{Context, Modifiers, PairStyle, Potential, TypePairs, Walk, pair};
use crate::error::{Result, bail, ensure, error, unsupported};
use crate::gpu::wgsl;
use crate::text::{choose, integer, number};

/// The most points of a table, in a file or sampled from one.
const MAX_POINTS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Interpolation {
    /// The value at the middle of each step.
    Lookup,
    #[default]
    Linear,
    Spline,
}

struct Table {
    /// Its keyword and its file.
    name: String,
    cutoff: f64,
    /// Of r².
    energy: Spline,
    force: Spline,
}

#[derive(Default)]
struct Style {
    interpolation: Interpolation,
    points: usize,
    /// By atom types, the lower first.
    given: BTreeMap<[usize; 2], Arc<Table>>,
}

struct Tables {
    mapping: Mapping,
    /// By I × types + J.
    pairs: Vec<Option<Arc<Table>>>,
}

pub(super) fn style() -> Box<dyn PairStyle> {
    Box::<Style>::default()
}

impl Style {
    fn sample(&self, section: &Section, cutoff: f64) -> [Spline; 2] {
        let Section { distances: r, energies, forces, force_slopes } = section;
        let (last, secant) = (r.len() - 1, |i: usize| (forces[i + 1] - forces[i]) / (r[i + 1] - r[i]));
        let of_energy = UnevenSpline::clamped(r.clone(), energies, [-forces[0], -forces[last]]);
        let of_force =
            UnevenSpline::clamped(r.clone(), forces, force_slopes.unwrap_or([secant(0), secant(last - 1)]));

        let (start, steps) = (r[0] * r[0], self.points - 1);
        let spacing = (cutoff * cutoff - start) / steps as f64;
        let distance = |step: f64| (start + step * spacing).sqrt();
        let energy = |step: f64| of_energy.at(distance(step));
        let force = |step: f64| of_force.at(distance(step)) / distance(step);
        // G's slope by r² at an end: from F's slope by r if the file has that, or else over a tenth of a step.
        let force_slope = |step: f64, inwards: f64, given: Option<f64>| match given {
            Some(slope) => (slope - force(step)) / (2.0 * distance(step).powi(2)),
            None => (force(step + inwards) - force(step)) / (inwards * spacing),
        };
        let end = steps as f64;
        let at_cutoff = force_slopes.filter(|_| cutoff == r[last]).map(|slopes| slopes[1]);
        let functions: [(&dyn Fn(f64) -> f64, _); 2] = [
            (&energy, [-0.5 * force(0.0), -0.5 * force(end)]),
            (
                &force,
                [
                    force_slope(0.0, 0.1, force_slopes.map(|slopes| slopes[0])),
                    force_slope(end, -0.1, at_cutoff),
                ],
            ),
        ];
        functions.map(|(function, end_slopes)| {
            let offset = if self.interpolation == Interpolation::Lookup { 0.5 } else { 0.0 };
            let values: Vec<_> = (0..=steps).map(|step| function(step as f64 + offset)).collect();
            let line =
                |ends: &[f64]| [ends[0], if offset == 0.0 { ends[1] - ends[0] } else { 0.0 }, 0.0, 0.0];
            match self.interpolation {
                Interpolation::Spline => Spline::clamped(start, spacing, &values, end_slopes),
                _ => Spline::of_cubics(start, spacing, values.windows(2).map(line)),
            }
        })
    }
}

impl PairStyle for Style {
    /// As in LAMMPS, it forgets the tables that it has.
    fn settings(&mut self, words: &[&str]) -> Result<()> {
        let ways = [
            ("lookup", Interpolation::Lookup),
            ("linear", Interpolation::Linear),
            ("spline", Interpolation::Spline),
        ];
        let (way, points) = match *words {
            ["bitmap", ..] => {
                return Err(unsupported!("tables of the style `bitmap` are not supported").about("bitmap"));
            }
            [way, points] => (way, points),
            [_, _, solver, ..] => {
                return Err(unsupported!("`pair_style table` with `{solver}` is not supported").about(solver));
            }
            _ => bail!("`pair_style table` needs `lookup`, `linear` or `spline`, and a number of points"),
        };
        let (interpolation, points) =
            (choose(way, "style of table", &ways)?, integer(points, "the number of points", 2..=MAX_POINTS)?);
        *self = Self { interpolation, points, given: BTreeMap::new() };
        Ok(())
    }

    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        let (&[first, second, file, keyword] | &[first, second, file, keyword, _]) = words else {
            bail!("`table` needs `pair_coeff I J FILE KEYWORD`, and perhaps a cutoff")
        };
        context.pairs = pairs_of_types(first, second, context.types)?;
        let section = Section::read(file, keyword, context)?;
        let (name, inner, outer) = (
            format!("{keyword} of {file}"),
            section.distances[0],
            section.distances[section.distances.len() - 1],
        );
        let cutoff = words.get(4).map_or(Ok(outer), |word| number(word, "the cutoff"))?;
        ensure!(
            inner < cutoff && cutoff <= outer,
            "the cutoff must be within the table {name}, which goes from {inner} to {outer}"
        );
        let [energy, force] = self.sample(&section, cutoff);
        let table = Arc::new(Table { name, cutoff, energy, force });
        self.given.extend(context.pairs.iter().map(|&types| (types, table.clone())));
        Ok(())
    }

    fn potential(&self, acts: &TypePairs, _: Modifiers) -> Result<Arc<dyn Potential>> {
        let pair = |[i, j]: [usize; 2]| {
            let (lower, higher) = (i.min(j) + 1, i.max(j) + 1);
            let missing = || {
                error!(
                    "atom types {lower} and {higher} have no table: give them one with `pair_coeff {lower} {higher}`"
                )
            };
            acts.has([i, j])
                .then(|| self.given.get(&[lower - 1, higher - 1]).cloned().ok_or_else(missing))
                .transpose()
        };
        let different: std::collections::HashSet<_> = self.given.values().map(Arc::as_ptr).collect();
        let (points, most) = (different.len() * self.points, MAX_CURVE_ROWS / 2);
        ensure!(points <= most, "the tables have {points} points in all, and the limit is {most}");
        Ok(Arc::new(Tables {
            mapping: Mapping::of_types(acts.types()),
            pairs: acts.all_pairs().map(pair).collect::<Result<_>>()?,
        }))
    }

    fn is_pairwise(&self) -> bool {
        true
    }
}

impl Potential for Tables {
    fn cutoff(&self) -> f64 {
        self.pairs.iter().flatten().map(|table| table.cutoff).fold(0.0, f64::max)
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn may_object(&self) -> bool {
        true
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        for (neighbor, &Neighbor { element, delta, .. }) in neighbors.iter().enumerate() {
            let (table, square) = (
                &self.pairs[centre as usize * self.mapping.names.len() + element as usize],
                delta.length_squared(),
            );
            let Some(Table { name, energy, force, .. }) =
                table.as_deref().filter(|table| square < table.cutoff * table.cutoff)
            else {
                continue;
            };
            if square < energy.start {
                let (r, inner) = (square.sqrt(), energy.start.sqrt());
                return terms.object(format!(
                    "is {r:.4} from another, but their table, {name}, starts at {inner:.4}"
                ));
            }
            // The end adds the other half in its turn.
            terms.add(
                0.5 * energy.at(square).0,
                &[End { neighbor, gradient: -0.5 * force.at(square).0 * delta, shares: [0.0; 2] }],
            );
        }
    }

    fn walks(&self) -> Vec<Walk> {
        let (acting, unused) = (|| self.pairs.iter().flatten(), Spline::of_cubics(0.0, 1.0, [[0.0; 4]]));
        let range = |pair: &Option<Arc<Table>>| {
            pair.as_ref().map_or([0.0; 4], |table| [table.cutoff.powi(2), table.energy.start, 0.0, 0.0])
        };
        let curves = self
            .pairs
            .iter()
            .flat_map(|pair| pair.as_ref().map_or([&unused; 2], |table| [&table.energy, &table.force]));
        // A table that has no well is taken by its size half way to the cutoff.
        let size = |table: &Arc<Table>| {
            let depth = table.energy.cubics.iter().map(|cubic| -cubic[0]).fold(0.0, f64::max);
            depth.max(table.energy.at(table.energy.start.max(0.25 * table.cutoff.powi(2))).0.abs())
        };
        let walk = Walk {
            sum_scale: sum_scale(acting().map(size).fold(0.0, f64::max), 0.4 * self.cutoff()),
            common: vec![wgsl!("potential/pair/table").into()],
            tables: tables(self.pairs.iter().map(range)),
            ..pair::walk("table", self, false)
        };
        vec![walk.with_curves(curves)]
    }
}
