//! Functions that are known at points, and cubics between those.

use std::sync::Arc;

/// The fewest points that [`Spline::new`] takes.
pub(super) const MIN_POINTS: usize = 5;

/// One whose points are evenly spaced.
#[derive(Clone, Debug, Default)]
pub(super) struct Spline {
    /// The first point's argument.
    pub start: f64,
    pub spacing: f64,
    per_unit: f64,
    /// For each interval, in powers of the share of the way along it, the constant first.
    pub cubics: Arc<[[f64; 4]]>,
}

/// One whose points need not be, and whose second derivative is continuous.
pub(super) struct UnevenSpline {
    knots: Vec<f64>,
    cubics: Vec<[f64; 4]>,
}

/// The value and the slope of a cubic.
fn evaluate([a, b, c, d]: [f64; 4], t: f64) -> (f64, f64) {
    (a + t * (b + t * (c + t * d)), b + t * (2.0 * c + t * 3.0 * d))
}

impl Spline {
    pub fn of_cubics(start: f64, spacing: f64, cubics: impl IntoIterator<Item = [f64; 4]>) -> Self {
        Self { start, spacing, per_unit: spacing.recip(), cubics: cubics.into_iter().collect() }
    }

    /// From 0 on, as the authors of EAM's tables expect: the slopes at the points come from finite differences.
    pub fn new(spacing: f64, values: &[f64]) -> Self {
        let last = values.len() - 1;
        let across = |point: usize, reach: usize| values[point + reach] - values[point - reach];
        let slope = |point: usize| match point.min(last - point) {
            0 if point == 0 => values[1] - values[0],
            0 => values[last] - values[last - 1],
            1 => 0.5 * across(point, 1),
            _ => (8.0 * across(point, 1) - across(point, 2)) / 12.0,
        };
        let cubic =
            |point: usize| Self::cubic([values[point], values[point + 1]], [slope(point), slope(point + 1)]);
        Self::of_cubics(0.0, spacing, (0..last).map(cubic))
    }

    /// See [`UnevenSpline::clamped`].
    pub fn clamped(start: f64, spacing: f64, values: &[f64], end_slopes: [f64; 2]) -> Self {
        let knots = (0..values.len()).map(|point| point as f64 * spacing).collect();
        Self::of_cubics(start, spacing, UnevenSpline::clamped(knots, values, end_slopes).cubics)
    }

    /// From the values and the slopes at an interval's ends.
    pub fn cubic([start, end]: [f64; 2], [first, second]: [f64; 2]) -> [f64; 4] {
        let rise = end - start;
        [start, first, 3.0 * rise - 2.0 * first - second, first + second - 2.0 * rise]
    }

    /// The last point's argument.
    pub fn end(&self) -> f64 {
        self.start + self.spacing * self.cubics.len() as f64
    }

    /// The value and the slope. Past the end, both are those at the end.
    pub fn at(&self, argument: f64) -> (f64, f64) {
        self.at_place(self.place(argument))
    }

    /// The same of a function that goes on as a straight line at both ends.
    pub fn continued(&self, argument: f64) -> (f64, f64) {
        let within = argument.max(self.start).min(self.end());
        let (value, slope) = self.at(within);
        (value + slope * (argument - within), slope)
    }

    /// An argument's interval, and its share of the way along that. Splines on one grid have the same.
    pub fn place(&self, argument: f64) -> (usize, f64) {
        let place = (argument - self.start) * self.per_unit;
        let interval = (place as i32).clamp(0, self.cubics.len() as i32 - 1);
        (interval as usize, (place - f64::from(interval)).min(1.0))
    }

    pub fn at_place(&self, (interval, t): (usize, f64)) -> (f64, f64) {
        let (value, slope) = evaluate(self.cubics[interval], t);
        (value, slope * self.per_unit)
    }

    /// The intervals that arguments up to this one can fall into.
    pub fn intervals_to(&self, argument: f64) -> usize {
        (((argument - self.start) / self.spacing) as usize).saturating_add(2).min(self.cubics.len())
    }
}

impl UnevenSpline {
    /// Through values at two or more rising knots, with given slopes at the first and the last.
    pub fn clamped(knots: Vec<f64>, values: &[f64], [first, last]: [f64; 2]) -> Self {
        let (intervals, width) = (knots.len() - 1, |interval: usize| knots[interval + 1] - knots[interval]);
        let secant = |interval: usize| (values[interval + 1] - values[interval]) / width(interval);
        // The equations are tridiagonal. Going up leaves each slope as a number less a share of the next slope.
        let (mut slopes, mut shares) = (vec![first], vec![0.0]);
        for knot in 1..intervals {
            let (before, after) = (width(knot - 1), width(knot));
            let pivot = 2.0 * (before + after) - after * shares[knot - 1];
            slopes.push(
                (3.0 * (after * secant(knot - 1) + before * secant(knot)) - after * slopes[knot - 1]) / pivot,
            );
            shares.push(before / pivot);
        }
        slopes.push(last);
        (1..intervals).rev().for_each(|knot| slopes[knot] -= shares[knot] * slopes[knot + 1]);
        let cubic = |i: usize| {
            Spline::cubic([values[i], values[i + 1]], [slopes[i] * width(i), slopes[i + 1] * width(i)])
        };
        Self { cubics: (0..intervals).map(cubic).collect(), knots }
    }

    pub fn at(&self, argument: f64) -> f64 {
        let next = self.knots.partition_point(|&knot| knot <= argument).clamp(1, self.cubics.len());
        let (start, end) = (self.knots[next - 1], self.knots[next]);
        evaluate(self.cubics[next - 1], (argument - start) / (end - start)).0
    }
}

/// A table's values on another grid, each from the cubic through four of its points.
pub(super) fn resampled(values: &[f64], spacing: f64, (new_spacing, points): (f64, usize)) -> Vec<f64> {
    let value = |point: usize| {
        let place = point as f64 * new_spacing / spacing;
        let second = (place as usize).clamp(1, values.len() - 3);
        let t = (place - second as f64).min(2.0);
        let weights = [
            -t * (t - 1.0) * (t - 2.0),
            3.0 * (t * t - 1.0) * (t - 2.0),
            -3.0 * t * (t + 1.0) * (t - 2.0),
            t * (t * t - 1.0),
        ];
        values[second - 1..].iter().zip(weights).map(|(value, weight)| value * weight / 6.0).sum()
    };
    (0..points).map(value).collect()
}

#[test]
fn a_clamped_spline_gives_back_a_cubic() {
    let (cubic, knots) = ([0.3, -1.0, 0.7, 0.2], vec![-1.0, -0.2, 0.1, 1.5, 1.7]);
    let values: Vec<_> = knots.iter().map(|&x| evaluate(cubic, x).0).collect();
    let spline = UnevenSpline::clamped(knots, &values, [-1.0, 1.7].map(|x| evaluate(cubic, x).1));
    for x in [-1.0, -0.6, 0.0, 0.9, 1.6, 1.7] {
        assert!((spline.at(x) - evaluate(cubic, x).0).abs() < 1e-14);
    }
}
