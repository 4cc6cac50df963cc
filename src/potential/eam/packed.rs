//! The tables of distances for the step's kernels, whose time goes with the bytes that they fetch for each pair.
//!
//! A function takes eight bytes an interval: a quadratic whose three coefficients share an exponent.
//! `wgsl/potential/eam/packed.wgsl` reads them. Intervals never straddle a point of the file's table unless the function is
//! smooth there.

use rayon::prelude::*;

use super::EmbeddedAtom;
use crate::gpu::Overrides;
use crate::potential::PathTables;

/// The error allowed in a coarse interval, as a share of the value or of the largest in the outer part of its table.
const TOLERANCE: f64 = 1e-6;
/// The share of the cutoff from which that outer part starts. Unless all of it can be coarse, nothing is gained.
const OUTER_PART: f64 = 0.4;
/// A file's intervals are halved until there are this many, which a quadratic needs to follow a power of 1/r.
const FINE_INTERVALS: f64 = 4096.0;

/// The argument of an interval's quadratic, from a distance in intervals. It runs from 0 to about [`SPAN`], and `f32` has it
/// exactly enough from a rough root.
fn argument(start: f64, distance: f64) -> f64 {
    0.5 * SPAN * (distance * distance - start * start) / distance
}

/// The argument's range is small, as the higher coefficients have fewer bits.
const SPAN: f64 = 1.0 / 16.0;

/// The first word has 24 bits of the constant, and the exponent. The second has 18 bits of the linear coefficient, and 14 of
/// the last. The kernel masks none of the bits below a coefficient, so they count towards it.
#[derive(Clone, Copy)]
struct Quadratic([u32; 2]);

impl Quadratic {
    /// Through a function of the distance, in intervals, at three Chebyshev points between two.
    fn through(function: impl Fn(f64) -> f64, [start, end]: [f64; 2]) -> Self {
        let places = [0.067, 0.5, 0.933].map(|share| start + share * (end - start));
        let ([x0, x1, x2], [y0, y1, y2]) = (places.map(|place| argument(start, place)), places.map(function));
        let slope = (y1 - y0) / (x1 - x0);
        let bend = ((y2 - y1) / (x2 - x1) - slope) / (x2 - x0);
        Self::rounded([y0 - slope * x0 + bend * x0 * x1, slope - bend * (x0 + x1), bend])
    }

    /// Each coefficient makes up for the rounding of those above it, as far as it can.
    fn rounded(coefficients: [f64; 3]) -> Self {
        let largest = coefficients.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
        let exponent = (((1.01 * largest) as f32).to_bits() >> 23).saturating_sub(30);
        if exponent == 0 {
            return Self([0; 2]);
        }
        let [constant, linear, last] =
            coefficients.map(|value| value / f64::from(f32::from_bits(exponent << 23)));
        let above = |value: f64, low: u32, bits: u32| {
            let high = ((value - f64::from(low)) / f64::from(1 << bits)).round() as i32;
            (high as u32) << bits | low
        };
        let lost = |value: f64, word: u32| value - f64::from(word as i32);
        let last_word = above(last, 0, 18);
        let linear = linear + lost(last, last_word) * SPAN;
        let second = above(linear, last_word >> 18, 14);
        let constant = constant + (lost(linear, second) - 0.25 * lost(last, last_word) * SPAN) * 0.5 * SPAN;
        Self([above(constant, exponent, 8), second])
    }

    fn at(self, argument: f64) -> f64 {
        let Self([first, second]) = self;
        let [constant, linear, last] = [first, second, second << 18].map(|word| f64::from(word as i32));
        f64::from(f32::from_bits(first << 23).abs()) * (constant + argument * (linear + argument * last))
    }
}

type Function<'a> = Box<dyn Fn(f64) -> f64 + Sync + 'a>;

/// Intervals of one width, from r = 0 on.
#[derive(Clone, Copy)]
struct Ruler {
    /// The square of the intervals in a unit of length, as the kernel has it.
    scale: f32,
    cutoff: f64,
}

impl Ruler {
    fn per_length(self) -> f64 {
        f64::from(self.scale).sqrt()
    }

    /// The last may end early, at the cutoff.
    fn intervals(self) -> usize {
        (self.cutoff * self.per_length() * (1.0 + 1e-6)) as usize + 1
    }

    fn fit(self, function: &Function<'_>, interval: usize) -> Quadratic {
        let (start, width) = (interval as f64, self.per_length().recip());
        let end = (self.cutoff / width).clamp(start + 0.25, start + 1.0);
        Quadratic::through(|distance| function(distance * width), [start, end])
    }

    /// The interval from which on quadratics follow a function, at `samples` points in each.
    fn first_smooth(self, function: &Function<'_>, samples: usize) -> usize {
        let (width, intervals) = (self.per_length().recip(), self.intervals());
        let outer =
            (0..64).map(|point| self.cutoff * (OUTER_PART + (1.0 - OUTER_PART) * f64::from(point) / 64.0));
        let largest = outer.fold(0.0, |largest: f64, r| largest.max(function(r).abs()));
        let is_rough = |&interval: &usize| {
            let quadratic = self.fit(function, interval);
            let places = (0..samples).map(|sample| interval as f64 + sample as f64 / samples as f64);
            !places.filter(|place| place * width < self.cutoff).all(|place| {
                let exact = function(place * width);
                (quadratic.at(argument(interval as f64, place)) - exact).abs()
                    <= TOLERANCE * exact.abs().max(largest)
            })
        };
        (1..intervals).rfind(is_rough).unwrap_or(0) + 1
    }
}

/// The coarse intervals, then one of zeros for pairs out of range, then the fine ones that stand for the first few coarse ones.
struct Intervals {
    fine: Ruler,
    coarse: Ruler,
    stride: usize,
    /// How many of the coarse ones are not used.
    replaced: usize,
}

impl Intervals {
    fn suiting(functions: &[Function<'_>], spacing: f64, cutoff: f64) -> Self {
        let most = FINE_INTERVALS.min((super::file::MAX_POINTS_IN_ALL / functions.len()) as f64);
        let parts = (most * spacing / cutoff).log2().ceil().max(0.0).exp2();
        let fine = Ruler { scale: (parts / spacing).powi(2) as f32, cutoff };
        let with_stride = |stride: usize| {
            let coarse = Ruler { scale: fine.scale / (stride * stride) as f32, cutoff };
            let replaced =
                functions.par_iter().map(|function| coarse.first_smooth(function, 2 * stride)).max()?;
            let intervals = Self { fine, coarse, stride, replaced };
            (replaced as f64 <= OUTER_PART * coarse.intervals() as f64).then_some(intervals)
        };
        let all_fine = Self { fine, coarse: fine, stride: 1, replaced: 0 };
        [32, 16, 8, 4, 2].into_iter().find_map(with_stride).unwrap_or(all_fine)
    }

    fn tabulate(&self, function: &Function<'_>) -> Vec<Quadratic> {
        let coarse = (0..self.coarse.intervals()).map(|interval| self.coarse.fit(function, interval));
        // A rough root may put a distance just inside the coarse intervals into one more.
        let fine = (0..=self.replaced * self.stride).map(|interval| self.fine.fit(function, interval));
        coarse.chain([Quadratic([0; 2])]).chain(fine).collect()
    }
}

impl EmbeddedAtom {
    /// For each centre and end, ρ′/r and φ′/r side by side in each interval. Then for each, ρ. Densities are multiplied by `scale`.
    pub(super) fn packed_tables(&self, scale: f64) -> PathTables {
        let functions =
            self.densities.iter().zip(&self.pairs).flat_map(|(density, pair)| -> [Function<'_>; 3] {
                [
                    Box::new(move |r| scale * density.at(r).1 / r),
                    Box::new(move |r| {
                        let (product, slope) = pair.at(r);
                        (slope - product / r) / (r * r)
                    }),
                    Box::new(move |r| scale * density.at(r).0),
                ]
            });
        let functions: Vec<_> = functions.collect();
        let intervals = Intervals::suiting(&functions, self.densities[0].spacing, self.cutoff);
        let tables: Vec<_> = functions.par_iter().map(|function| intervals.tabulate(function)).collect();
        let slopes =
            tables.chunks(3).flat_map(|of_pair| of_pair[0].iter().zip(&of_pair[1]).flat_map(<[_; 2]>::from));
        let densities = tables.chunks(3).flat_map(|of_pair| &of_pair[2]);
        let Intervals { fine, coarse, replaced, .. } = intervals;
        let overrides = Overrides::new()
            .set("PACKED_INTERVALS", tables[0].len() as u32)
            .set("COARSE_INTERVALS", coarse.intervals() as u32)
            .set("COARSE_SCALE", coarse.scale)
            .set("FINE_SCALE", fine.scale)
            .set("FINE_BELOW", (replaced as f64 / coarse.per_length()).powi(2));
        PathTables { words: slopes.chain(densities).flat_map(|quadratic| quadratic.0).collect(), overrides }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(256))]
        #[test]
        fn a_packed_quadratic_is_good_to_the_rounding_of_f32(
            shares in proptest::array::uniform3(-1.0..1.0f64), exponent in -60..60, argument in 0.0..SPAN
        ) {
            let [constant, linear, last] = shares.map(|share| share * 2f64.powi(exponent));
            let error = Quadratic::rounded([constant, linear, last]).at(argument) - (constant + argument * (linear + argument * last));
            proptest::prop_assert!(error.abs() < 5e-7 * constant.abs().max(linear.abs()).max(last.abs()));
        }
    }

    #[test]
    fn a_smooth_function_is_coarse_down_to_a_kink() {
        let intervals =
            |kink: f64| Intervals::suiting(&[Box::new(move |r| (-r).exp() + (r - kink).abs())], 1e-3, 4.9);
        assert_eq!((intervals(1.0).stride, intervals(1.0).replaced), (32, 32));
        assert_eq!((intervals(3.001).stride, intervals(3.001).replaced), (1, 0));
    }
}
