//! A SNAP model in the form that its kernel takes. The rows are described in `wgsl/potential/learned/snap/bispectrum.wgsl`.

use std::collections::BTreeMap;

use super::Snap;
use crate::gpu::{Overrides, wgsl};
use crate::potential::learned::products::{Factor, Product};
use crate::potential::learned::{constant_array, walk};
use crate::potential::walk::tables;
use crate::potential::{Potential, Walk};

/// For each moment, the gradient by it of a polynomial of the third degree: weights for products of two factors.
fn gradients(polynomial: &[Product]) -> BTreeMap<usize, BTreeMap<[Factor; 2], f64>> {
    let mut gradients = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (Product { factors, weight }, place) in
        polynomial.iter().flat_map(|product| (0..3).map(move |place| (product, place)))
    {
        let mut others = [1, 2]
            .map(|step| factors[(place + step) % 3])
            .map(|other| if factors[place].is_conjugate { other } else { other.conjugate() });
        others.sort();
        *gradients.entry(factors[place].moment).or_default().entry(others).or_default() += weight;
    }
    gradients
}

pub(super) fn of(model: &Snap) -> Walk {
    let Snap { settings, bispectrum, elements, .. } = model;
    let (mut blocks, mut ends) = (Vec::new(), Vec::new());
    for polynomial in &bispectrum.polynomials {
        for (moment, terms) in gradients(polynomial) {
            let terms: Vec<_> = terms
                .into_iter()
                .map(|([a, b], weight)| [a.word() | (b.word() << 16), (weight as f32).to_bits()])
                .collect();
            for (index, terms_of_block) in terms.chunks(7).enumerate() {
                blocks.extend((0..7).map(|place| terms_of_block.get(place).copied().unwrap_or_default()));
                blocks.push([moment as u32, u32::from(7 * (index + 1) >= terms.len())]);
            }
        }
        ends.push(blocks.len() / 2);
    }
    blocks.extend([[0; 2]; 8]);
    let (heaviest, count) =
        (elements.iter().map(|element| element.weight.abs()).fold(1e-9, f64::max), ends.len());
    let (element_rows, mut rows) =
        (1 + count + if settings.is_quadratic { count * count.div_ceil(4) } else { 0 }, Vec::new());
    for element in elements {
        rows.push([settings.cutoff_factor * element.radius, element.weight / heaviest, element.offset, 0.0]);
        let each = element.linear.iter().zip(model.adjustments()).zip(&ends);
        rows.extend(each.map(|((&beta, [lone, scale]), end)| {
            [beta, lone, scale, (elements.len() * element_rows + end) as f64]
        }));
        let four = |row: &[f64], first: usize| {
            [0, 1, 2, 3].map(|lane| row.get(first + lane).copied().unwrap_or(0.0))
        };
        rows.extend(
            element
                .quadratic
                .chunks(count)
                .flat_map(|row| (0..count).step_by(4).map(move |first| four(row, first))),
        );
    }
    let mut rows = tables(rows);
    rows.extend(blocks.as_flattened().as_chunks::<4>().0.iter().map(|row| row.map(f32::from_bits)));
    let (highest, descriptors) = (settings.highest, bispectrum.sizes.len());
    let sizes = [
        ("ELEMENTS", elements.len()),
        ("ELEMENT_ROWS", element_rows),
        ("HIGHEST", highest),
        ("ROW_ENTRIES", (highest + 1) * (highest + 2) / 2),
        ("ENTRY_PAIRS", ((highest + 1) * (highest + 2)).div_ceil(4)),
        ("DESCRIPTORS", descriptors),
    ];
    let overrides = Overrides::new()
        .set("HEAVIEST", heaviest)
        .set("ANGLE_FACTOR", settings.angle_factor)
        .set("START", settings.start)
        .set("SWITCHES", settings.switches)
        .set("QUADRATIC", settings.is_quadratic);
    let sources = [wgsl!("potential/learned/snap/bispectrum"), wgsl!("potential/learned/snap/site")];
    let mut walk = walk("snap", model.cutoff(), &sizes, &sources);
    walk.common.push(
        constant_array(
            "COLUMN_NORMS",
            bispectrum.norms[..sizes[3].1].iter().map(|norm| format!("{norm:e}f")),
        )
        .into(),
    );
    Walk { overrides, tables: rows, ..walk }
}
