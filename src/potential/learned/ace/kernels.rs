//! An ACE model in the form that its kernel takes. Functions of the distance become splines. The rows are described in
//! `wgsl/potential/learned/ace/site.wgsl` and `products.wgsl`.

use glam::DVec4;

use super::basis::Bond;
use super::{Ace, Centre, Channel};
use crate::gpu::wgsl;
use crate::potential::learned::harmonics::place;
use crate::potential::learned::walk;
use crate::potential::radial::Radial;
use crate::potential::spline::Spline;
use crate::potential::walk::{MAX_CURVE_ROWS, tables};
use crate::potential::{Potential, Walk};

/// The intervals of a spline, if there is room for so many.
const INTERVALS: usize = 2048;

/// Several functions, from their values and slopes at the same points. The first point is one interval from 0, where κ is infinite.
fn splines(bond: &Bond, intervals: usize, functions: impl Fn(f64) -> Vec<Radial>) -> Vec<Spline> {
    let spacing = bond.cutoff / (intervals + 1) as f64;
    let points: Vec<_> = (1..=intervals + 1).map(|point| functions(point as f64 * spacing)).collect();
    let cubic = |ends: &[Vec<Radial>], index: usize| {
        Spline::cubic([0, 1].map(|end| ends[end][index].0), [0, 1].map(|end| spacing * ends[end][index].1))
    };
    (0..points[0].len())
        .map(|index| Spline::of_cubics(spacing, spacing, points.windows(2).map(|ends| cubic(ends, index))))
        .collect()
}

impl Ace {
    pub(super) fn curves(&self) -> usize {
        4 * self.bonds.len()
            + self
                .centres
                .iter()
                .flat_map(|centre| &centre.channels)
                .map(|channel| channel.degree + 1)
                .sum::<usize>()
    }
}

pub(super) fn of(model: &Ace) -> Walk {
    let Ace { centres, bonds, .. } = model;
    let (count, intervals) = (centres.len(), INTERVALS.min(MAX_CURVE_ROWS / model.curves()));
    let highest_rank = centres
        .iter()
        .filter_map(|centre| centre.products.last())
        .map(|product| product.factors.len())
        .fold(2, usize::max);
    let (mut rows, mut curves) =
        (tables(bonds.iter().map(|bond| [bond.cutoff.powi(2), 0.0, 0.0, 0.0])), Vec::new());
    for (pair, bond) in bonds.iter().enumerate() {
        curves.extend(splines(bond, intervals, |r| {
            let [values, slopes] = centres[pair / count].direct_terms(pair % count, bond, &bond.basis(r), r);
            (0..4).map(|part| (values[part], slopes[part])).collect()
        }));
    }
    let (centre_rows, first_centre) = (4 + highest_rank, rows.len());
    rows.resize(first_centre + count * centre_rows, [0.0; 4]);
    for (element, centre @ Centre { channels, products, .. }) in centres.iter().enumerate() {
        let mut own = Vec::new();
        for p in 0..3 {
            let [w, m] = centre.embeddings.get(p).copied().unwrap_or([0.0, 1.0]);
            let near_zero = if centre.is_shifted {
                [m.recip().powf((m - 1.0).recip()), m.recip().powf(m / (m - 1.0))]
            } else {
                [-1.0, 1e6f64.powf(1.0 - m)]
            };
            own.push([w, m, near_zero[0], near_zero[1]]);
        }
        let ([end, per_width], mut sizes) = (centre.core.on_gpu(), vec![1.0; centre.moments()]);
        own.extend([
            [centre.offset, end, per_width, 0.0],
            [rows.len() as f64, (rows.len() + channels.len()) as f64, 0.0, 0.0],
        ]);
        // Each R_nl is scaled to stay under 1, and the products take that off again.
        for &Channel { element: other, n, degree, first } in channels {
            rows.extend(tables([[other, degree, first, curves.len()].map(|whole| whole as f64)]));
            let bond = &bonds[element * count + other];
            let of_channel = |r| {
                let basis = bond.basis(r);
                (0..=degree).map(|l| bond.radial(n, l, &basis)).collect()
            };
            for (l, spline) in splines(bond, intervals, of_channel).into_iter().enumerate() {
                let size = spline.cubics.iter().map(|cubic| 1.02 * cubic[0].abs()).fold(1e-9, f64::max);
                sizes[first + place(l, 0)..=first + place(l, l)].fill(size);
                curves.push(Spline::of_cubics(
                    spline.start,
                    spline.spacing,
                    spline.cubics.iter().map(|cubic| cubic.map(|term| term / size)),
                ));
            }
        }
        for rank in 2..=highest_rank {
            let first = rows.len();
            for product in products.iter().filter(|product| product.factors.len() == rank) {
                let word = |place: usize| product.factors.get(place).map_or(0, |factor| factor.word()) as f64;
                let weight = product.weight
                    * product.factors.iter().map(|factor| sizes[factor.moment]).product::<f64>();
                rows.extend(tables([
                    [0, 2, 4, 6].map(|place| word(place) + 4096.0 * word(place + 1)),
                    DVec4::from((weight, 0.0)).to_array(),
                ]));
            }
            own.push([first as f64, rows.len() as f64, 0.0, 0.0]);
        }
        rows[first_centre + element * centre_rows..][..centre_rows].copy_from_slice(&tables(own));
    }
    let sizes = [
        ("ELEMENTS", count),
        (
            "DEGREE",
            centres
                .iter()
                .flat_map(|centre| &centre.channels)
                .map(|channel| channel.degree)
                .fold(1, usize::max),
        ),
        ("MOST_CHANNELS", centres.iter().map(|centre| centre.channels.len()).fold(1, usize::max)),
        ("HIGHEST_RANK", highest_rank),
        ("MOMENTS", centres.iter().map(Centre::moments).fold(1, usize::max)),
    ];
    let sources = [
        wgsl!("potential/learned/harmonics"),
        wgsl!("potential/learned/ace/products"),
        wgsl!("potential/learned/ace/site"),
    ];
    Walk { tables: rows, ..walk("pace", model.cutoff(), &sizes, &sources) }.with_curves(&curves)
}
