//! `ilp/graphene/hbn` (Ouyang et al., Nano Lett. 18, 6009, 2018). It acts between atoms of different molecule ids, which are the layers.
//!
//! ```text
//! E   = Σ_i Σ_{j≠i} Tap(r_ij) [exp(α (1 − r_ij/β)) (ε/2 + C exp(−ρ_ij²/δ²)) − ½ C₆ / r_ij⁶ / (1 + exp(−d (r_ij / (s_R r_eff) − 1)))]
//! ρ²  = r_ij² − (r_ij · n_i)²,    Tap = y⁴ (35 − 84y + 70y² − 20y³),    y = 1 − r / r_c
//! ```
//!
//! The normal n_i is that of the plane through the atom's three nearest neighbours in its own layer, or through two and itself.
//! With fewer it is z.

use std::sync::Arc;

use glam::DVec3;

use super::{GAIN, energy_scale};
use crate::error::{Result, bail, ensure};
use crate::gpu::{Overrides, wgsl};
use crate::potential::entries::{Columns, Entries, bounded};
use crate::potential::radial::{Radial, decay, inverse_power, product};
use crate::potential::terms::{End, Neighbor, Terms};
use crate::potential::walk::tables;
use crate::potential::{
    Context, Mapping, Modifiers, PairStyle, Potential, TypePairs, Walk, Way, no_coefficients, ordered_pairs,
};
use crate::text::{integer, number};

const COLUMNS: Columns = Columns {
    names: &["beta", "alpha", "delta", "epsilon", "C", "d", "sR", "reff", "C6", "S", "rcut"],
    required: 11,
    converts: true,
};

/// For a centre I and an end J.
#[derive(Clone, Copy)]
struct Pair {
    /// β, and α/β.
    length: f64,
    rate: f64,
    /// 1/δ².
    per_square: f64,
    half_epsilon: f64,
    c: f64,
    /// d, s_R r_eff and C₆.
    attraction: [f64; 3],
    /// How near an end in the centre's own layer must be to count for the normal.
    bond: f64,
}

#[derive(Default)]
struct Style {
    cutoff: f64,
    has_taper: bool,
    read: Option<(Mapping, Vec<Pair>)>,
}

struct Ilp {
    mapping: Mapping,
    cutoff: f64,
    has_taper: bool,
    /// By I × count + J.
    pairs: Vec<Pair>,
}

pub(in crate::potential) fn style() -> Box<dyn PairStyle> {
    Box::<Style>::default()
}

impl PairStyle for Style {
    fn settings(&mut self, words: &[&str]) -> Result<()> {
        let (&[cutoff] | &[cutoff, _]) = words else {
            bail!("`pair_style ilp/graphene/hbn` takes the cutoff, and perhaps 0 for no taper")
        };
        (self.cutoff, self.has_taper) = (
            number(cutoff, "the cutoff")?,
            integer(words.get(1).unwrap_or(&"1"), "the taper's flag", 0..=1)? == 1,
        );
        ensure!(self.cutoff > 0.0, "the cutoff must be positive");
        Ok(())
    }

    fn coefficients(&mut self, words: &[&str], context: &mut Context<'_>) -> Result<()> {
        let entries = Entries::<2>::read(words, &COLUMNS, context)?;
        let values = |elements| {
            entries.checked::<11>(
                elements,
                &COLUMNS,
                bounded(&["epsilon", "C", "C6"], &["beta", "delta", "sR", "reff"]),
            )
        };
        let attraction = |elements| {
            values(elements)
                .map(|[.., d, s_r, r_eff, c6, s, _]| [d, s_r * r_eff, c6 * energy_scale(&entries, s)])
        };
        let pair = |[i, j]: [usize; 2]| {
            let [length, alpha, delta, epsilon, c, .., s, bond] = values([i, j])?;
            let (scale, attraction) =
                (energy_scale(&entries, s), entries.mean([[i, j], [j, i]], attraction, context)?);
            Ok(Pair {
                length,
                rate: alpha / length,
                per_square: delta.powi(-2),
                half_epsilon: 0.5 * scale * epsilon,
                c: scale * c,
                attraction,
                bond,
            })
        };
        let pairs = ordered_pairs(entries.count()).map(pair).collect::<Result<_>>()?;
        self.read = Some((entries.mapping, pairs));
        Ok(())
    }

    fn potential(&self, _: &TypePairs, _: Modifiers) -> Result<Arc<dyn Potential>> {
        let (mapping, pairs) = self.read.clone().ok_or_else(no_coefficients)?;
        Ok(Arc::new(Ilp { mapping, cutoff: self.cutoff, has_taper: self.has_taper, pairs }))
    }

    /// The attraction and the repulsion.
    fn parts(&self) -> usize {
        2
    }
}

impl Ilp {
    fn taper(&self, r: f64) -> Radial {
        let y = if self.has_taper { 1.0 - r / self.cutoff } else { return (1.0, 0.0) };
        (
            y.powi(4) * (35.0 - y * (84.0 - y * (70.0 - 20.0 * y))),
            -140.0 * (y * (1.0 - y)).powi(3) / self.cutoff,
        )
    }

    fn longest_bond(&self) -> f64 {
        self.pairs.iter().map(|pair| pair.bond).fold(0.0, f64::max)
    }
}

impl Potential for Ilp {
    fn cutoff(&self) -> f64 {
        self.cutoff.max(self.longest_bond())
    }

    fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn may_object(&self) -> bool {
        true
    }

    /// An ordered pair's energy goes half to each of its atoms. What acts through the normal is a pair term of the bond that it acts on.
    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        let Some(view) = terms.view() else { return };
        let pair = |end: usize| {
            &self.pairs[centre as usize * self.mapping.names.len() + neighbors[end].element as usize]
        };
        let (own, others): (Vec<_>, Vec<_>) =
            (0..neighbors.len()).partition(|&end| view.shares_molecule(&neighbors[end]));
        let bonds: Vec<_> =
            own.into_iter().filter(|&end| neighbors[end].delta.length() < pair(end).bond).collect();
        if bonds.len() > 3 {
            return terms.object(format!(
                "has {} bonds within its layer, and `ilp/graphene/hbn` finds a normal for at most 3; `ilp/tmd` is not supported",
                bonds.len()
            ));
        }
        let corners =
            [0, 1, 2].map(|place| bonds.get(place).map_or(DVec3::ZERO, |&end| neighbors[end].delta));
        let area =
            if bonds.len() < 2 { DVec3::Z } else { (corners[1] - corners[0]).cross(corners[2] - corners[0]) };
        if area.length() < 1e-6 {
            return terms
                .object("has its bonds in one line, which gives `ilp/graphene/hbn` no normal".into());
        }
        let normal = area.normalize();
        // The gradient of a term by a corner, from that by the normal.
        let through_corner = |corner: usize, by_normal: DVec3| {
            (corners[(corner + 1) % 3] - corners[(corner + 2) % 3])
                .cross(by_normal.reject_from_normalized(normal))
                / area.length()
        };
        let (mut by_normal, mut moments) = (DVec3::ZERO, [DVec3::ZERO; 3]);
        for neighbor in others.into_iter().filter(|&end| neighbors[end].delta.length() < self.cutoff) {
            let (&Pair { length, rate, per_square, half_epsilon, c, attraction: [d, reach, c6], .. }, delta) =
                (pair(neighbor), neighbors[neighbor].delta);
            let (r, height) = (delta.length(), delta.dot(normal));
            let damping = 1.0 / (1.0 + (d * (1.0 - r / reach)).exp());
            let damped =
                product((damping, d / reach * damping * (1.0 - damping)), inverse_power(-0.5 * c6, 6.0, r));
            let [attraction, radial] =
                [damped, decay([1.0, rate], r - length)].map(|term| product(self.taper(r), term));
            let (overlap, by_square) = decay([c, per_square], r * r - height * height);
            let (repulsion, sideways) = (radial.0 * (half_epsilon + overlap), 2.0 * radial.0 * by_square);
            let gradient = (attraction.1 + radial.1 * (half_epsilon + overlap)) / r * delta
                + sideways * (delta - height * normal);
            terms.add(attraction.0 + repulsion, &[End { neighbor, gradient, shares: [0.5; 2] }]);
            terms.parts.x += repulsion;
            by_normal -= sideways * height * delta;
            moments = [0, 1, 2].map(|axis| moments[axis] - 0.5 * delta[axis] * sideways * height * delta);
        }
        for (corner, &neighbor) in bonds.iter().enumerate().filter(|_| bonds.len() >= 2) {
            terms.add_pair(neighbor, 0.0, through_corner(corner, by_normal));
            (0..3).for_each(|axis| {
                terms.move_centroid(DVec3::AXES[axis], neighbor, through_corner(corner, moments[axis]))
            });
        }
    }

    fn walks(&self) -> Vec<Walk> {
        let rows = self.pairs.iter().flat_map(
            |&Pair { length, rate, per_square, half_epsilon, c, attraction: [d, reach, c6], bond }| {
                [
                    [rate, per_square, half_epsilon * (rate * length).exp(), c * (rate * length).exp()],
                    [d, d / reach, c6, bond * bond],
                ]
            },
        );
        let overrides = Overrides::new().set("ELEMENTS", self.mapping.names.len() as u32);
        let layers = Walk {
            skin: 0.05,
            common: vec![
                wgsl!("potential/radial").into(),
                wgsl!("neighbor/bonds").into(),
                wgsl!("potential/interlayer/normal").into(),
            ],
            overrides,
            tables: tables(rows),
            reads_molecules: true,
            ..Walk::new("ilp", self.cutoff, Way::Gathered(wgsl!("potential/interlayer/ilp")))
        };
        let normals = Walk {
            cutoff: self.longest_bond().max(1e-3),
            way: Way::Bonds(wgsl!("potential/interlayer/find_normals")),
            ..layers.clone()
        };
        let overrides =
            layers.overrides.set("CUTOFF", self.cutoff).set("TAPERS", self.has_taper).set("GAIN", GAIN);
        vec![normals, Walk { overrides, ..layers }]
    }
}
