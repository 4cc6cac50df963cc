//! The piecewise polynomials of the bond order. A file has powers of the arguments themselves, whose terms cancel to many digits.
//! Here they are powers of the way from a point within each piece.

use glam::DVec3;

use crate::potential::radial::{Radial, smooth_step};

/// The cells of P along each count, and those of π and T.
pub(super) const CELLS: [usize; 3] = [4, 4, 9];

/// Turns rising powers of x, which stand `stride` apart, into those of x − `origin`.
fn recentre(coefficients: &mut [f64], stride: usize, terms: usize, origin: f64) {
    for done in 0..terms {
        (done + 1..terms)
            .rev()
            .for_each(|power| coefficients[(power - 1) * stride] += origin * coefficients[power * stride]);
    }
}

fn polynomial(coefficients: &[f64], x: f64) -> Radial {
    coefficients
        .iter()
        .rev()
        .fold((0.0, 0.0), |(value, slope), coefficient| (value * x + coefficient, slope * x + value))
}

/// A piece of g.
pub(super) struct Quintic {
    pub end: f64,
    pub middle: f64,
    pub coefficients: [f64; 6],
}

/// g, of the cosine.
pub(super) struct Angular(pub Vec<Quintic>);

impl Angular {
    pub fn new(knots: &[f64], coefficients: &[f64]) -> Self {
        let piece = |(ends, mut coefficients): (&[f64], [f64; 6])| {
            let middle = 0.5 * (ends[0] + ends[1]);
            recentre(&mut coefficients, 1, 6, middle);
            Quintic { end: ends[1], middle, coefficients }
        };
        Self(knots.windows(2).zip(coefficients.as_chunks().0.iter().copied()).map(piece).collect())
    }

    pub fn at(&self, cosine: f64) -> Radial {
        let piece = &self.0[self.0.partition_point(|piece| piece.end <= cosine).min(self.0.len() - 1)];
        polynomial(&piece.coefficients, cosine - piece.middle)
    }
}

/// An argument's cell among so many, the way along that, and whether the argument is within them at all.
fn locate(argument: f64, cells: usize) -> (usize, f64, f64) {
    let within = argument.clamp(0.0, cells as f64);
    let cell = (within as usize).min(cells - 1);
    (cell, within - cell as f64, f64::from(within == argument))
}

/// P, by its values at whole counts of carbon and of hydrogen. It is bicubic, and level at each of those.
pub(super) struct Correction(pub [[f64; 5]; 5]);

impl Correction {
    pub fn new(cells: &[f64]) -> Self {
        let value = |x: usize, y: usize| {
            let rows = cells[16 * (4 * x.min(3) + y.min(3))..][..16].chunks(4);
            polynomial(&rows.map(|row| polynomial(row, y as f64).0).collect::<Vec<_>>(), x as f64).0
        };
        Self(std::array::from_fn(|x| std::array::from_fn(|y| value(x, y))))
    }

    /// With its derivatives.
    pub fn at(&self, counts: [f64; 2]) -> (f64, [f64; 2]) {
        let [(x, (s, s_slope)), (y, (t, t_slope))] =
            counts.map(|count| locate(count, 4)).map(|(cell, way, _)| (cell, smooth_step((way, 1.0))));
        let [(low, low_rise), (high, high_rise)] = [x, x + 1]
            .map(|x| self.0[x])
            .map(|row| (row[y] + t * (row[y + 1] - row[y]), row[y + 1] - row[y]));
        (low + s * (high - low), [s_slope * (high - low), t_slope * (low_rise + s * (high_rise - low_rise))])
    }
}

/// π or T, of N_i, N_j and N_conj. In the cells and in their powers, the last index changes fastest.
pub(super) struct Tricubic(pub Vec<[f64; 64]>);

impl Tricubic {
    /// It is made the same for both ends of a bond, as the published ones are.
    pub fn new(coefficients: &[f64]) -> Self {
        let (mut given, [_, columns, layers]) = (coefficients.as_chunks::<64>().0.to_vec(), CELLS);
        let corner = |index: usize| [index / layers / columns, index / layers % columns, index % layers];
        for (index, cell) in given.iter_mut().enumerate() {
            for (stride, origin) in [16, 4, 1].into_iter().zip(corner(index)) {
                (0..64)
                    .filter(|term| term / stride % 4 == 0)
                    .for_each(|first| recentre(&mut cell[first..], stride, 4, origin as f64));
            }
        }
        let cell = |index: usize| {
            let [x, y, z] = corner(index);
            let mirror = given[(y * columns + x) * layers + z];
            std::array::from_fn(|term| {
                0.5 * (given[index][term] + mirror[term / 4 % 4 * 16 + term / 16 * 4 + term % 4])
            })
        };
        Self((0..given.len()).map(cell).collect())
    }

    /// With its gradient. Beyond its cells it keeps its last value.
    pub fn at(&self, counts: DVec3) -> (f64, DVec3) {
        let [x, y, z] = [0, 1, 2].map(|axis| locate(counts[axis], CELLS[axis]));
        let cell = &self.0[(x.0 * CELLS[1] + y.0) * CELLS[2] + z.0];
        let planes = [0, 1, 2, 3].map(|plane| {
            let rows = [0, 1, 2, 3].map(|row| polynomial(&cell[16 * plane + 4 * row..][..4], z.1));
            let (value, by_y) = polynomial(&rows.map(|row| row.0), y.1);
            [value, by_y, polynomial(&rows.map(|row| row.1), y.1).0]
        });
        let [(value, by_x), (by_y, _), (by_z, _)] =
            [0, 1, 2].map(|part| polynomial(&planes.map(|plane| plane[part]), x.1));
        (value, DVec3::new(by_x * x.2, by_y * y.2, by_z * z.2))
    }
}
