//! A NEP model in the form that its kernel takes. That works on up to four n at a time, as a *group*. The rows are described in
//! `wgsl/potential/learned/nep/model.wgsl`.

use super::invariants::FIVE_BODY_WEIGHT;
use super::{Expansion, Nep, Pair};
use crate::gpu::{Overrides, wgsl};
use crate::potential::learned::{constant_array, walk};
use crate::potential::walk::tables;
use crate::potential::{Potential, Walk};

/// The most rows of radial sums, for all elements together, that are worth keeping in registers.
const MOST_HELD_ROWS: usize = 16;

/// A row with a value for each n of a group.
fn group(index: usize, width: usize, value: impl Fn(usize) -> f64) -> [f64; 4] {
    [0, 1, 2, 3].map(|lane| if lane < width { value(index * width + lane) } else { 0.0 })
}

impl Expansion {
    /// For each group, a row for each k: what T_k times the cutoff function is multiplied by, and then by `scale` of its n.
    fn rows(
        &self,
        [functions, basis]: [usize; 2],
        width: usize,
        scale: impl Fn(usize) -> f64,
    ) -> Vec<[f64; 4]> {
        let weight = |n: usize, k: usize| {
            let row = self.coefficients.get(n * basis..(n + 1) * basis);
            row.map_or(0.0, |row| 0.5 * scale(n) * (row[k] + if k == 0 { row.iter().sum() } else { 0.0 }))
        };
        (0..functions.div_ceil(width) * basis)
            .map(|row| group(row / basis, width, |n| weight(n, row % basis)))
            .collect()
    }
}

/// What each angular g_n of a centre is multiplied by, so that it stays under 1.
fn scales(pairs: &[Pair], [functions, basis]: [usize; 2]) -> Vec<f64> {
    const SAMPLES: usize = 400;
    let mut largest = vec![1e-9f64; functions];
    for Pair { expansions: [_, angular], .. } in pairs {
        // T_k swings fastest near r = 0.
        for r in (0..SAMPLES).map(|sample| angular.cutoff * (sample as f64 / SAMPLES as f64).powi(2)) {
            largest
                .iter_mut()
                .zip(angular.at(basis, r))
                .for_each(|(largest, (g, _))| *largest = largest.max(g.abs()));
        }
    }
    largest.into_iter().map(|largest| 0.98 / largest).collect()
}

pub(super) fn of(model: &Nep) -> Walk {
    let Nep {
        sizes: sizes @ [[radial, radial_basis], [angular, angular_basis]],
        invariants,
        networks,
        pairs,
        ..
    } = model;
    // The narrowest groups that are no more in number.
    let width = angular.div_ceil(angular.div_ceil(4)).max(2);
    let (count, [radial_groups, angular_groups], mut rows) =
        (networks.len(), [radial.div_ceil(4), angular.div_ceil(width)], Vec::new());
    let scales: Vec<_> = pairs.chunks(count).map(|pairs| scales(pairs, sizes[1])).collect();
    for (place, Pair { expansions, nuclei }) in pairs.iter().enumerate() {
        let [first, second] = expansions.each_ref().map(|expansion| expansion.cutoff);
        rows.push([first.max(second).powi(2), second * second, first.recip(), second.recip()]);
        rows.extend(nuclei.as_ref().map_or([[0.0; 4]; 3], |nuclei| {
            let [end, per_width] = nuclei.switch.on_gpu();
            let rates = nuclei.screening.map(|[_, rate]| rate * nuclei.per_length);
            [
                [end, per_width, 0.0, 0.0],
                nuclei.screening.map(|[weight, _]| 0.5 * nuclei.strength * weight),
                rates,
            ]
        }));
        rows.extend(expansions[0].rows(sizes[0], 4, |_| 1.0));
        rows.extend(expansions[1].rows(sizes[1], width, |n| scales[place / count][n]));
    }
    let inputs = radial + angular * invariants.count();
    for (network, scales) in networks.iter().zip(&scales) {
        rows.push([network.offset, 0.0, 0.0, 0.0]);
        let weights = network.weights.chunks(inputs);
        for ((weights, bias), output) in weights.zip(&network.biases).zip(&network.outputs) {
            rows.push([*bias, *output, 0.0, 0.0]);
            // The moments' scales come off here. The kernel's q_1111 is just the square of q_1.
            let blocks = weights[*radial..].chunks(*angular).zip(&invariants.polynomials);
            let scaled = blocks.flat_map(|(weights, polynomial)| {
                let (power, factor) = polynomial
                    .first()
                    .map_or((4, FIVE_BODY_WEIGHT), |product| (product.factors.len() as i32, 1.0));
                weights.iter().zip(scales).map(move |(weight, scale)| factor * weight / scale.powi(power))
            });
            let mut weights: Vec<_> = weights[..*radial].iter().copied().chain(scaled).collect();
            weights.resize(inputs.next_multiple_of(4), 0.0);
            rows.extend(weights.as_chunks().0);
        }
    }
    let input_places = (0..*radial).chain((0..inputs - radial).map(|index| {
        let (invariant, n) = (index / angular, index % angular);
        4 * (radial_groups + n / width * invariants.count() + invariant) + n % width
    }));

    let products = || {
        invariants
            .polynomials
            .iter()
            .enumerate()
            .flat_map(|(place, polynomial)| polynomial.iter().map(move |product| (place, product)))
    };
    let terms = products().map(|(place, product)| {
        // The moment with l = 0 is 1.
        let [a, b, c] = [0, 1, 2].map(|rank| product.factors.get(rank).map_or(0, |factor| factor.word()));
        format!("vec4u({a}, {b}, {c}, {place})")
    });
    let sizes = [
        ("ELEMENTS", count),
        ("RADIAL_GROUPS", radial_groups),
        ("RADIAL_BASIS", *radial_basis),
        ("BASIS_ROWS", radial_basis.div_ceil(4)),
        ("ANGULAR_GROUPS", angular_groups),
        ("WIDTH", width),
        ("ANGULAR_BASIS", *angular_basis),
        ("DEGREE", invariants.degree),
        ("INVARIANTS", invariants.count()),
        ("FIVE_BODY", invariants.five_body().unwrap_or(0)),
        ("MONOMIALS", products().count()),
        ("DESCRIPTOR_ROWS", radial_groups + angular_groups * invariants.count()),
        ("INPUTS", inputs),
        ("INPUT_ROWS", inputs.div_ceil(4)),
        ("HELD", if count > 1 && count * radial_basis.div_ceil(4) <= MOST_HELD_ROWS { count } else { 0 }),
        ("NEURONS", networks[0].biases.len()),
    ];
    let sources = [
        wgsl!("potential/learned/harmonics"),
        wgsl!("potential/learned/nep/model"),
        wgsl!("potential/learned/nep/radial"),
        wgsl!("potential/learned/nep/angular"),
        wgsl!("potential/learned/nep/site"),
    ];
    let mut walk = Walk { rate: 1.5e8, ..walk("nep", model.cutoff(), &sizes, &sources) };
    walk.common.push(constant_array("INPUT_PLACES", input_places.map(|place| format!("{place}u"))).into());
    walk.common.push(constant_array("MONOMIAL_FACTORS", terms).into());
    walk.common.push(
        constant_array("MONOMIAL_WEIGHTS", products().map(|(_, product)| format!("{:e}f", product.weight)))
            .into(),
    );
    let cutoffs = |pair: &Pair| pair.expansions.each_ref().map(|expansion| expansion.cutoff);
    let overrides = Overrides::new()
        .set(
            "ZBL_REACH",
            pairs.iter().flat_map(|pair| &pair.nuclei).map(|nuclei| nuclei.switch.end).fold(0.0, f64::max),
        )
        .set("SHARES_CUTOFFS", pairs.iter().all(|pair| cutoffs(pair) == cutoffs(&pairs[0])));
    Walk { overrides, tables: tables(rows), ..walk }
}
