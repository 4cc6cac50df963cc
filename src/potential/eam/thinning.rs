//! Tables of distances often have 10,000 points, and the general path spends most of its time on fetching them. Where a table is smooth,
//! one cubic can stand for several, within the rounding of `f32`.

use crate::potential::spline::Spline;

/// The error allowed in a slope, as a share of that slope or of the steepest in the outer part of its table.
const TOLERANCE: f64 = 1e-6;
/// The share of the intervals that make that outer part. Unless all of it can be thinned, nothing is gained.
const OUTER_PART: f64 = 0.6;

/// The first `fine` intervals are kept, and each `stride` of the rest are joined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Thinning {
    pub fine: usize,
    pub stride: usize,
    /// The intervals before thinning.
    intervals: usize,
}

/// The cubic with the value and the slope that some have at their two ends.
fn joined(cubics: &[[f64; 4]]) -> [f64; 4] {
    let (&[start, first, ..], &[a, b, c, d]) = (&cubics[0], &cubics[cubics.len() - 1]);
    let length = cubics.len() as f64;
    Spline::cubic([start, a + b + c + d], [first * length, (b + 2.0 * c + 3.0 * d) * length])
}

/// Whether the slopes of some cubics are kept at their starts and middles, and with them the values.
fn can_join(cubics: &[[f64; 4]], steepest: f64) -> bool {
    let (whole, length) = (joined(cubics), cubics.len() as f64);
    let slope = |[_, b, c, d]: [f64; 4], t: f64| b + t * (2.0 * c + t * 3.0 * d);
    cubics.iter().zip(0..).all(|(&cubic, index)| {
        [0.0, 0.5].into_iter().all(|t| {
            let (exact, ours) = (slope(cubic, t), slope(whole, (f64::from(index) + t) / length) / length);
            (ours - exact).abs() <= TOLERANCE * exact.abs().max(steepest)
        })
    })
}

impl Thinning {
    /// The longest stride that suits the first `intervals` of all these splines.
    pub fn of<'a>(splines: impl Iterator<Item = &'a Spline> + Clone, intervals: usize) -> Self {
        let inner = ((1.0 - OUTER_PART) * intervals as f64) as usize;
        let with_stride = |stride: usize| {
            let joinable = |spline: &Spline| {
                let steepest = spline.cubics[inner..intervals]
                    .iter()
                    .fold(0.0, |most: f64, cubic| most.max(cubic[1].abs()));
                spline.cubics[..intervals]
                    .rchunks_exact(stride)
                    .take_while(|cubics| can_join(cubics, steepest))
                    .count()
            };
            let fine = intervals - stride * splines.clone().map(joinable).min()?;
            (fine <= inner).then_some(Self { fine, stride, intervals })
        };
        [16, 8, 4, 2].into_iter().find_map(with_stride).unwrap_or(Self { fine: 0, stride: 1, intervals })
    }

    /// The intervals that are left.
    pub fn count(&self) -> usize {
        self.fine + (self.intervals - self.fine) / self.stride
    }

    pub fn apply(self, spline: &Spline) -> impl Iterator<Item = [f64; 4]> {
        let (kept, rest) = spline.cubics[..self.intervals].split_at(self.fine);
        kept.iter().copied().chain(rest.chunks(self.stride).map(joined))
    }
}

#[cfg(test)]
#[test]
fn a_smooth_table_is_thinned_down_to_a_kink() {
    let table = |kink: f64| {
        let values: Vec<_> =
            (0..5001).map(|point| f64::from(point) * 1e-3).map(|r| (-r).exp() + (r - kink).abs()).collect();
        Thinning::of([Spline::new(1e-3, &values)].iter(), 4900)
    };
    assert_eq!((table(1.0).stride, table(1.0).fine), (16, 1012));
    assert_eq!((table(3.0).stride, table(3.0).count()), (1, 4900));
}
