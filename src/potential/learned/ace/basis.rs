//! ACE's functions of the distance.

use std::f64::consts::{PI, SQRT_2};

use crate::potential::radial::{Radial, Switch, decay, inverse_power, product, sum};

#[derive(Clone, Copy)]
pub(super) enum Family {
    ChebyshevPower,
    ChebyshevLinear,
    ChebyshevExponential,
    Bessel,
}

/// For a centre and an end.
pub(super) struct Bond {
    pub family: Family,
    /// How many g_k there are, and their λ.
    pub size: usize,
    pub lambda: f64,
    /// c, by n, l and k.
    pub coefficients: Vec<Vec<Vec<f64>>>,
    pub cutoff: f64,
    pub cutoff_width: f64,
    /// `prehc` and `lambdahc`.
    pub core: [f64; 2],
    /// Over which κ hands over to the g_k, if `hands_over`. Otherwise the g_k are just 0 up to its start.
    pub inner: Switch,
    pub hands_over: bool,
}

/// P, which falls as a quintic.
pub(super) fn fall(switch: Switch, x: f64) -> Radial {
    let (left, slope) = switch.linear(x);
    (left.powi(3) * (10.0 - left * (15.0 - 6.0 * left)), 30.0 * (left * (1.0 - left)).powi(2) * slope)
}

/// ½ (1 − T_k(x)) from k = 1 on.
fn chebyshev(x: Radial) -> impl Iterator<Item = Radial> {
    let next = move |&(previous, present): &(Radial, Radial)| {
        Some((present, sum([product((2.0 * x.0, 2.0 * x.1), present), (-previous.0, -previous.1)])))
    };
    std::iter::successors(Some(((1.0, 0.0), x)), next)
        .map(|(_, (value, slope))| (0.5 * (1.0 - value), -0.5 * slope))
}

impl Bond {
    fn fading(&self, r: f64) -> Radial {
        Switch { start: 0.0, end: self.cutoff }.cosine(r)
    }

    fn bessel(&self, r: f64) -> Vec<Radial> {
        let sinc = |multiple: f64| {
            let (rate, x) = (multiple * PI / self.cutoff, multiple * PI * r.max(1e-6) / self.cutoff);
            (x.sin() / x, rate * (x.cos() - x.sin() / x) / x)
        };
        let (mut d, mut previous) = (1.0, (0.0, 0.0));
        let function = |k: usize| {
            let n = k as f64;
            let norm =
                (-1.0f64).powi(k as i32) * SQRT_2 * PI * self.cutoff.powf(-1.5) * (n + 1.0) * (n + 2.0)
                    / (n + 1.0).hypot(n + 2.0);
            let share = (n * (n + 2.0)).powi(2) / (4.0 * (n + 1.0).powi(4) + 1.0) / d;
            d = 1.0 - share;
            let unnormalised = sum([
                product((norm, 0.0), sum([sinc(n + 1.0), sinc(n + 2.0)])),
                product((share.sqrt(), 0.0), previous),
            ]);
            previous = product((d.sqrt().recip(), 0.0), unnormalised);
            previous
        };
        (0..self.size).map(function).collect()
    }

    /// Each g_k, within the cutoff.
    pub fn basis(&self, r: f64) -> Vec<Radial> {
        let (left, lambda) = ((1.0 - r / self.cutoff).max(1e-15), self.lambda);
        let functions = match self.family {
            Family::ChebyshevPower => chebyshev((
                1.0 - 2.0 * left.powf(lambda),
                2.0 * lambda * left.powf(lambda - 1.0) / self.cutoff,
            ))
            .take(self.size)
            .collect(),
            Family::ChebyshevLinear => chebyshev((left, -self.cutoff.recip())).take(self.size).collect(),
            Family::ChebyshevExponential => {
                let (floor, edge) =
                    ((-lambda).exp(), Switch { start: self.cutoff - self.cutoff_width, end: self.cutoff });
                let x = sum([
                    (1.0 + 2.0 * floor / (1.0 - floor), 0.0),
                    decay([-2.0 / (1.0 - floor), lambda / self.cutoff], r),
                ]);
                let fading = product(self.fading(r), edge.cosine(r));
                [(1.0, 0.0)]
                    .into_iter()
                    .chain(chebyshev(x))
                    .take(self.size)
                    .map(|function| product(fading, function))
                    .collect()
            }
            Family::Bessel => self.bessel(r),
        };
        let (core, slope) = if self.hands_over {
            fall(self.inner, r)
        } else {
            (f64::from(r <= self.inner.start && self.inner.start > 0.0), 0.0)
        };
        functions.into_iter().map(|function| product(function, (1.0 - core, -slope))).collect()
    }

    /// R_nl, which is 0 if this bond has none.
    pub fn radial(&self, n: usize, l: usize, basis: &[Radial]) -> Radial {
        let row = self.coefficients.get(n).and_then(|rows| rows.get(l));
        sum(row.into_iter().flatten().zip(basis).map(|(c, g)| (c * g.0, c * g.1)))
    }

    /// Its term of κ.
    pub fn core(&self, r: f64) -> Radial {
        let [weight, rate] = self.core.map(f64::abs);
        let bell = product(
            ((-rate * r * r).exp(), -2.0 * rate * r * (-rate * r * r).exp()),
            inverse_power(weight, 1.0, r),
        );
        product(product(bell, self.fading(r)), if self.hands_over { fall(self.inner, r) } else { (1.0, 0.0) })
    }
}
