//! Polynomials in an atom's moments: sums of the real parts of products.
//!
//! The *gradient* of a real function by a complex moment is its derivatives by the real and by the imaginary part, as a `DVec2`.

use std::collections::BTreeMap;

use glam::DVec2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Factor {
    pub moment: usize,
    pub is_conjugate: bool,
}

impl Factor {
    pub fn conjugate(self) -> Self {
        Self { is_conjugate: !self.is_conjugate, ..self }
    }

    /// As the kernels take it.
    pub fn word(self) -> u32 {
        2 * self.moment as u32 + u32::from(self.is_conjugate)
    }

    fn apply(self, value: DVec2) -> DVec2 {
        if self.is_conjugate { DVec2::new(value.x, -value.y) } else { value }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Product<Weight = f64> {
    pub factors: Vec<Factor>,
    pub weight: Weight,
}

impl<Weight> Product<Weight> {
    /// Without its weight.
    pub fn value(&self, moments: &[DVec2]) -> f64 {
        self.factors
            .iter()
            .fold(DVec2::X, |product, factor| product.rotate(factor.apply(moments[factor.moment])))
            .x
    }

    /// Adds the gradient of that value, times a number.
    pub fn add_gradient(&self, moments: &[DVec2], times: f64, gradients: &mut [DVec2]) {
        for (place, factor) in self.factors.iter().enumerate() {
            let others = self.factors[..place].iter().chain(&self.factors[place + 1..]);
            let rest = others
                .fold(times * DVec2::X, |product, other| product.rotate(other.apply(moments[other.moment])));
            gradients[factor.moment] += factor.conjugate().apply(rest);
        }
    }
}

/// The same sum, with equal products joined. A product has the real part of its conjugate.
pub(super) fn merged(products: impl IntoIterator<Item = Product>) -> Vec<Product> {
    let mut weights = BTreeMap::<Vec<Factor>, f64>::new();
    for Product { mut factors, weight } in products {
        let mut mirror: Vec<_> = factors.iter().map(|factor| factor.conjugate()).collect();
        factors.sort();
        mirror.sort();
        *weights.entry(factors.min(mirror)).or_default() += weight;
    }
    weights
        .into_iter()
        .filter(|(_, weight)| weight.abs() > 1e-13)
        .map(|(factors, weight)| Product { factors, weight })
        .collect()
}

/// From signed factors.
pub(super) fn product(weight: f64, factors: impl IntoIterator<Item = (f64, Factor)>) -> Product {
    let (signs, factors): (Vec<f64>, _) = factors.into_iter().unzip();
    Product { factors, weight: weight * signs.iter().product::<f64>() }
}

pub(super) fn value(products: &[Product], moments: &[DVec2]) -> f64 {
    products.iter().map(|product| product.weight * product.value(moments)).sum()
}

pub(super) fn add_gradient(products: &[Product], moments: &[DVec2], times: f64, gradients: &mut [DVec2]) {
    products.iter().for_each(|product| product.add_gradient(moments, times * product.weight, gradients));
}
