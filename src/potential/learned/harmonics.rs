//! Spherical harmonics, and the coefficients that couple them. `wgsl/potential/learned/harmonics.wgsl` has the same harmonics.
//!
//! They have Condon and Shortley's sign and Racah's norm, C_lm = √(4π / (2l + 1)) Y_lm, so none is larger than 1. Only those with m ≥ 0
//! are kept, as C_l,−m = (−1)^m C_lm*. A complex number is a `DVec2`.

use glam::{DVec2, DVec3};

use super::products::Factor;

/// The place of C_lm among those that are kept.
pub(super) fn place(l: usize, m: usize) -> usize {
    l * (l + 1) / 2 + m
}

/// C_lm for any m, as a sign and a factor. `first` is where C_00 is among the moments.
pub(super) fn factor(first: usize, l: usize, m: i32) -> (f64, Factor) {
    (
        if m < 0 && m % 2 != 0 { -1.0 } else { 1.0 },
        Factor { moment: first + place(l, m.unsigned_abs() as usize), is_conjugate: m < 0 },
    )
}

/// Those of one direction, up to some l.
pub(super) struct Harmonics {
    direction: DVec3,
    /// C_lm is a polynomial of z times (−x − iy)^m.
    polynomials: Vec<f64>,
    powers: Vec<DVec2>,
}

impl Harmonics {
    pub fn new(direction: DVec3, degree: usize) -> Self {
        let (mut polynomials, mut powers) = (vec![1.0; place(degree + 1, 0)], vec![DVec2::X]);
        for l in 1..=degree {
            let (rank, span) = (l as f64, |l: usize, m: usize| ((l * l - m * m) as f64).sqrt());
            for m in 0..l {
                let earlier = if m + 1 < l { span(l - 1, m) * polynomials[place(l - 2, m)] } else { 0.0 };
                polynomials[place(l, m)] =
                    ((2.0 * rank - 1.0) * direction.z * polynomials[place(l - 1, m)] - earlier) / span(l, m);
            }
            polynomials[place(l, l)] = (1.0 - 0.5 / rank).sqrt() * polynomials[place(l - 1, l - 1)];
            powers.push(powers[l - 1].rotate(-direction.truncate()));
        }
        Self { direction, polynomials, powers }
    }

    pub fn at(&self, l: usize, m: usize) -> DVec2 {
        self.polynomials[place(l, m)] * self.powers[m]
    }

    /// The gradient of Re(weight* C_lm) by the direction, across that.
    pub fn gradient(&self, l: usize, m: usize, weight: DVec2) -> DVec3 {
        let lower = if m > 0 {
            -(m as f64) * self.polynomials[place(l, m)] * self.powers[m - 1]
        } else {
            DVec2::ZERO
        };
        let along = if m < l {
            (((l - m) * (l + m + 1)) as f64).sqrt() * self.polynomials[place(l, m + 1)]
        } else {
            0.0
        };
        DVec3::new(weight.dot(lower), weight.dot(lower.perp()), along * weight.dot(self.powers[m]))
            .reject_from_normalized(self.direction)
    }
}

fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
}

pub(super) fn binomial(n: usize, k: usize) -> f64 {
    factorial(n as i32) / (factorial(k as i32) * factorial((n - k) as i32))
}

/// ⟨j₁ m₁ j₂ m₂ | j, m₁ + m₂⟩, by Racah's formula. Each argument is twice the quantum number.
pub(super) fn clebsch_gordan([j1, m1]: [i32; 2], [j2, m2]: [i32; 2], j: i32) -> f64 {
    let (m, half) = (m1 + m2, |twice: i32| factorial(twice / 2));
    if m.abs() > j {
        return 0.0;
    }
    let triangle =
        f64::from(j + 1) * half(j + j1 - j2) * half(j - j1 + j2) * half(j1 + j2 - j) / half(j1 + j2 + j + 2);
    let norm =
        triangle * [j + m, j - m, j1 - m1, j1 + m1, j2 - m2, j2 + m2].map(half).iter().product::<f64>();
    let term = |k: i32| {
        let arguments = [
            2 * k,
            j1 + j2 - j - 2 * k,
            j1 - m1 - 2 * k,
            j2 + m2 - 2 * k,
            j - j2 + m1 + 2 * k,
            j - j1 - m2 + 2 * k,
        ];
        arguments
            .iter()
            .all(|&twice| twice >= 0)
            .then(|| (-1.0f64).powi(k) / arguments.map(half).iter().product::<f64>())
    };
    norm.sqrt() * (0..=j1).filter_map(term).sum::<f64>()
}

/// The addition theorem: over all m, the products for two directions add up to Legendre's polynomial of the angle between them.
#[test]
fn harmonics_add_up_to_legendre_polynomials() {
    let [one, other] = [DVec3::new(0.3, -0.5, 0.8), DVec3::new(-0.9, 0.2, 0.4)].map(DVec3::normalize);
    let (x, [one, other]) = (one.dot(other), [one, other].map(|direction| Harmonics::new(direction, 8)));
    let (mut lower, mut legendre) = (0.0, 1.0);
    for l in 0..=8 {
        let sum: f64 =
            (0..=l).map(|m| one.at(l, m).dot(other.at(l, m)) * if m == 0 { 1.0 } else { 2.0 }).sum();
        assert!((sum - legendre).abs() < 1e-14, "{l}");
        (lower, legendre) =
            (legendre, ((2 * l + 1) as f64 * x * legendre - l as f64 * lower) / (l + 1) as f64);
    }
}
