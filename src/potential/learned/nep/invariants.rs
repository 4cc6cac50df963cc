//! The numbers that NEP makes of one n's moments, which do not change when the atoms are turned.
//!
//! ```text
//! q_l = Σ_m |A_lm|²,    q_abc = Σ (a b c; m₁ m₂ m₃) A_am₁ A_bm₂ A_cm₃,    q_1111 = (7/15) q_1²
//! ```

use std::f64::consts::PI;

use glam::DVec2;

use crate::potential::learned::harmonics::{clebsch_gordan, factor};
use crate::potential::learned::products::{self, Product, merged, product};

/// The degrees of the invariants that a file's flags stand for. Three of 1 stand for q_1111.
pub(super) const FLAGGED: [[usize; 3]; 6] =
    [[2, 2, 2], [1, 1, 1], [1, 1, 2], [1, 2, 3], [2, 3, 3], [1, 3, 4]];
pub(super) const FIVE_BODY_WEIGHT: f64 = 7.0 / 15.0;

pub(super) struct Invariants {
    pub degree: usize,
    /// In moments of Racah's harmonics, in the order of the descriptors. That of q_1111 is empty.
    pub polynomials: Vec<Vec<Product>>,
}

/// Y_lm over C_lm.
fn norm(l: usize) -> f64 {
    ((2 * l + 1) as f64 / (4.0 * PI)).sqrt()
}

fn coupled(degrees: [usize; 3]) -> Vec<Product> {
    let [a, b, c] = degrees.map(|l| l as i32);
    let term = |(first, second): (i32, i32)| {
        let wigner = (-1.0f64).powi(a - b + first + second)
            * clebsch_gordan([2 * a, 2 * first], [2 * b, 2 * second], 2 * c)
            / f64::from(2 * c + 1).sqrt();
        let factors = degrees.into_iter().zip([first, second, -first - second]).map(|(l, m)| factor(0, l, m));
        product(wigner * degrees.map(norm).iter().product::<f64>(), factors)
    };
    merged(
        (-a..=a)
            .flat_map(|first| (-b..=b).map(move |second| (first, second)))
            .filter(|(first, second)| (first + second).abs() <= c)
            .map(term),
    )
}

impl Invariants {
    pub fn new(degree: usize, flags: &[bool]) -> Self {
        let square = |l: usize| {
            let term =
                |m: i32| product((-1.0f64).powi(m) * norm(l).powi(2), [factor(0, l, m), factor(0, l, -m)]);
            merged((-(l as i32)..=l as i32).map(term))
        };
        let flagged = FLAGGED
            .into_iter()
            .zip(flags)
            .filter(|(_, is_set)| **is_set)
            .map(|(degrees, _)| if degrees == [1; 3] { Vec::new() } else { coupled(degrees) });
        Self { degree, polynomials: (1..=degree).map(square).chain(flagged).collect() }
    }

    pub fn count(&self) -> usize {
        self.polynomials.len()
    }

    /// The place of q_1111, if there is one.
    pub fn five_body(&self) -> Option<usize> {
        self.polynomials.iter().position(Vec::is_empty)
    }

    pub fn values(&self, moments: &[DVec2]) -> Vec<f64> {
        let mut values: Vec<_> =
            self.polynomials.iter().map(|polynomial| products::value(polynomial, moments)).collect();
        self.five_body()
            .into_iter()
            .for_each(|place| values[place] = FIVE_BODY_WEIGHT * values[0] * values[0]);
        values
    }

    /// That of a function by the moments, given its derivative by each invariant.
    pub fn gradient(&self, moments: &[DVec2], slope: impl Fn(usize) -> f64) -> Vec<DVec2> {
        let mut gradients = vec![DVec2::ZERO; moments.len()];
        for (place, polynomial) in self.polynomials.iter().enumerate() {
            let through = self.five_body().filter(|_| place == 0).map_or(0.0, |other| {
                2.0 * FIVE_BODY_WEIGHT * slope(other) * products::value(polynomial, moments)
            });
            products::add_gradient(polynomial, moments, slope(place) + through, &mut gradients);
        }
        gradients
    }
}
