//! SNAP's descriptors as polynomials in the kept entries of the matrices M.

use crate::potential::learned::harmonics::{binomial, clebsch_gordan};
use crate::potential::learned::products::{Factor, Product, merged, product};

pub(super) struct Bispectrum {
    /// Each B, in the order of a file's coefficients, and its J + 1.
    pub polynomials: Vec<Vec<Product>>,
    pub sizes: Vec<f64>,
    /// For each entry, what the coefficient of its row's polynomial is multiplied by.
    pub norms: Vec<f64>,
}

/// An entry's place among the moments. Each row has room for its entries at every J.
pub(super) fn place(highest: usize, level: usize, row: usize, column: usize) -> usize {
    row * (highest + 1) * (highest + 2) / 2 + level * (level + 1) / 2 + column
}

/// J₁, J₂ and J of each B.
pub(super) fn triples(highest: usize) -> impl Iterator<Item = [usize; 3]> {
    let of_two = move |first: usize, second: usize| {
        (first - second..=highest.min(first + second))
            .step_by(2)
            .filter(move |&third| third >= first)
            .map(move |third| [first, second, third])
    };
    (0..=highest).flat_map(move |first| (0..=first).flat_map(move |second| of_two(first, second)))
}

impl Bispectrum {
    pub fn new(highest: usize) -> Self {
        let entry = |level: usize, row: usize, column: usize| {
            let is_kept = (row, column) <= (level - row, level - column);
            let moment = if is_kept {
                place(highest, level, row, column)
            } else {
                place(highest, level, level - row, level - column)
            };
            (
                if is_kept || (row + column).is_multiple_of(2) { 1.0 } else { -1.0 },
                Factor { moment, is_conjugate: !is_kept },
            )
        };
        let polynomial = |[first, second, third]: [usize; 3]| {
            // Each way for an index of M^J₁ and one of M^J₂ to make one of M^J, with its coefficient.
            let twice = |level: usize, index: usize| [level as i32, level as i32 - 2 * index as i32];
            let coupling = |(one, other): (usize, usize)| {
                let both = (one + other)
                    .checked_sub((first + second - third) / 2)
                    .filter(|&index| index <= third)?;
                Some((
                    [one, other, both],
                    clebsch_gordan(twice(first, one), twice(second, other), third as i32),
                ))
            };
            let couplings: Vec<_> = (0..=first)
                .flat_map(|one| (0..=second).map(move |other| (one, other)))
                .filter_map(coupling)
                .collect();
            merged(couplings.iter().flat_map(|(rows, of_rows)| {
                couplings.iter().map(move |(columns, of_columns)| {
                    let (sign, last) = entry(third, rows[2], columns[2]);
                    product(
                        of_rows * of_columns,
                        [
                            entry(first, rows[0], columns[0]),
                            entry(second, rows[1], columns[1]),
                            (sign, last.conjugate()),
                        ],
                    )
                })
            }))
        };
        let mut norms = vec![0.0; place(highest, 0, highest / 2 + 1, 0)];
        for (level, row) in (0..=highest).flat_map(|level| (0..=level / 2).map(move |row| (level, row))) {
            (0..=level).for_each(|column| {
                norms[place(highest, level, row, column)] =
                    (binomial(level, row) / binomial(level, column)).sqrt()
            });
        }
        Self {
            polynomials: triples(highest).map(polynomial).collect(),
            sizes: triples(highest).map(|[.., third]| third as f64 + 1.0).collect(),
            norms,
        }
    }
}
