//! A function that is known at even steps from 0, interpolated as the tables' authors expect: by cubics whose slopes at
//! the points come from finite differences.

use std::sync::Arc;

/// The fewest points of a table.
pub(super) const MIN_POINTS: usize = 5;

#[derive(Clone, Debug, Default)]
pub(super) struct Spline {
    pub spacing: f64,
    per_unit: f64,
    /// For each interval, in powers of the share of the way along it, the constant first.
    pub cubics: Arc<[[f64; 4]]>,
}

impl Spline {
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
        Self { spacing, per_unit: spacing.recip(), cubics: (0..last).map(cubic).collect() }
    }

    /// From the values and the slopes at an interval's ends.
    pub fn cubic([start, end]: [f64; 2], [first, second]: [f64; 2]) -> [f64; 4] {
        let rise = end - start;
        [start, first, 3.0 * rise - 2.0 * first - second, first + second - 2.0 * rise]
    }

    /// The value and the slope. Past the end, both are those at the end.
    pub fn at(&self, argument: f64) -> (f64, f64) {
        self.at_place(self.place(argument))
    }

    /// An argument's interval, and its share of the way along that. Splines on one grid have the same.
    pub fn place(&self, argument: f64) -> (usize, f64) {
        let place = argument * self.per_unit;
        let interval = (place as i32).clamp(0, self.cubics.len() as i32 - 1);
        (interval as usize, (place - f64::from(interval)).min(1.0))
    }

    pub fn at_place(&self, (interval, t): (usize, f64)) -> (f64, f64) {
        let [a, b, c, d] = self.cubics[interval];
        (a + t * (b + t * (c + t * d)), (b + t * (2.0 * c + t * 3.0 * d)) * self.per_unit)
    }

    /// The intervals that arguments up to this one can fall into.
    pub fn intervals_to(&self, argument: f64) -> usize {
        ((argument / self.spacing) as usize).saturating_add(2).min(self.cubics.len())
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
