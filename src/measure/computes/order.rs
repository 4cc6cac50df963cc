//! `orientorder/atom`: the bond-orientational order of Steinhardt, Nelson and Ronchetti (Phys. Rev. B 28, 784).
//!
//! ```text
//! q_lm = mean of Y_lm over an atom's bonds,    Q_l = sqrt(4π / (2l + 1) Σ_m |q_lm|²)
//! W_l  = Σ (l l l; m₁ m₂ m₃) q_lm₁ q_lm₂ q_lm₃,    Ŵ_l = W_l / (Σ_m |q_lm|²)^(3/2)
//! ```

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::neighbours::from_neighbours;
use crate::error::Result;
use crate::gpu::wgsl;
use crate::measure::{Compute, Names, NeighborPass, Reach, Scope, Shape};
use crate::system::Group;

pub(crate) struct OrientationalOrder {
    pub group: Group,
    pub degrees: Vec<usize>,
    /// How many of the nearest neighbours count, if not all. An atom with fewer gets zeros.
    pub nearest: Option<usize>,
    pub cutoff: Option<f64>,
    /// Whether W_l follows, and whether Ŵ_l does.
    pub third_order: [bool; 2],
    /// The degree whose normalised q_lm come last, as real and imaginary parts.
    pub components: Option<usize>,
    pub pass: Option<Arc<NeighborPass>>,
}

impl OrientationalOrder {
    /// Beyond it, the alternating sum of the 3j symbols loses its digits.
    pub const MAX_DEGREE: usize = 32;

    /// The most nearest neighbours that a thread of the GPU keeps, and the longest cutoff, as a multiple of the force field's,
    /// within which its sums have room for all.
    const MOST_KEPT: usize = 64;
    const LONGEST_CUTOFF: f64 = 2.0;

    /// Gives it its kernel, `wgsl/measure/order.wgsl`, unless it takes in too many bonds for that.
    pub fn with_pass(mut self, names: &Names) -> Self {
        let is_near = self
            .cutoff
            .is_none_or(|own| names.cutoff.is_some_and(|usual| own <= Self::LONGEST_CUTOFF * usual));
        if !self.nearest.map_or(is_near, |nearest| nearest <= Self::MOST_KEPT) {
            return self;
        }
        let wanted: Vec<_> = self.degrees.iter().copied().chain(self.components).collect();
        let (top, mut harmonics) = (wanted.iter().copied().max().unwrap_or(0), 0);
        let mut rows = vec![[0; 4]; top + 1];
        for degree in (0..=top).filter(|degree| wanted.contains(degree)) {
            (rows[degree][0], harmonics) = (harmonics + 1, harmonics + degree + 1);
        }
        let (first_symbol, mut symbols) = (rows.len() + self.width(), Vec::new());
        rows.extend(self.degrees.iter().map(|&degree| [0, degree, 0, 0]));
        for kind in [1, 2].into_iter().filter(|kind| self.third_order[kind - 1]) {
            for &degree in &self.degrees {
                rows.push([kind, degree, first_symbol + symbols.len(), 0]);
                let l = degree as i32;
                let symbol = |[m1, m2]: [i32; 2]| {
                    if (m1 + m2).abs() <= l { wigner_3j(l, [m1, m2, -m1 - m2]) } else { 0.0 }
                };
                symbols.extend((-l..=l).flat_map(|m1| (-l..=l).map(move |m2| [m1, m2])).map(symbol));
            }
        }
        rows.extend(
            self.components
                .iter()
                .flat_map(|&degree| (0..2 * (2 * degree + 1)).map(move |part| [3, degree, part, 0])),
        );
        let for_a_bond = (top + 1) * (top + 4) / 2;
        let for_columns = symbols.len() + self.width() * (2 * top + 2);
        let turns = self
            .nearest
            .map_or([for_a_bond / 8, for_columns], |kept| [kept / 4, kept * for_a_bond + for_columns]);
        let symbols = symbols.into_iter().map(|symbol| [(symbol as f32).to_bits(), 0, 0, 0]);
        self.pass = Some(
            names.add_pass(NeighborPass {
                sources: &[wgsl!("measure/nearest"), wgsl!("measure/order")],
                group: self.group,
                reach: Reach::own_or_usual(self.cutoff),
                columns: self.width(),
                parameters: rows
                    .into_iter()
                    .map(|row| row.map(|word| word as u32))
                    .chain(symbols)
                    .collect::<Vec<_>>()
                    .into(),
                sizes: vec![
                    ("NEAREST", self.nearest.unwrap_or(0)),
                    ("TOP_DEGREE", top),
                    ("HARMONICS", harmonics),
                ],
                turns,
                is_rounded: true,
                ..NeighborPass::default()
            }),
        );
        self
    }

    fn width(&self) -> usize {
        let kinds = 1 + self.third_order.iter().filter(|&&wanted| wanted).count();
        kinds * self.degrees.len() + self.components.map_or(0, |degree| 2 * (2 * degree + 1))
    }

    fn row(&self, mut bonds: Vec<DVec3>) -> Vec<f64> {
        bonds.sort_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        let Some(bonds) = bonds.get(..self.nearest.unwrap_or(bonds.len()).max(1)) else {
            return vec![0.0; self.width()];
        };
        let norm = |q: &[DVec2]| q.iter().map(|q| q.length_squared()).sum::<f64>().sqrt();
        let unit = |q: &[DVec2]| -> Vec<_> {
            q.iter().map(|&part| if norm(q) > 1e-6 { part / norm(q) } else { DVec2::ZERO }).collect()
        };
        let means: Vec<_> = self.degrees.iter().map(|&degree| mean_harmonics(degree, bonds)).collect();
        let mut row: Vec<_> = means.iter().map(|q| norm(q) * (4.0 * PI / q.len() as f64).sqrt()).collect();
        if self.third_order[0] {
            // LAMMPS's W_l is the paper's over sqrt(2l + 1).
            row.extend(means.iter().map(|q| third_order(q) / (q.len() as f64).sqrt()));
        }
        if self.third_order[1] {
            row.extend(means.iter().map(|q| third_order(&unit(q))));
        }
        let components = self.components.iter().flat_map(|&degree| unit(&mean_harmonics(degree, bonds)));
        row.extend(components.flat_map(|part| part.to_array()));
        row
    }
}

/// q_lm for m from −l to l, as complex numbers.
fn mean_harmonics(degree: usize, bonds: &[DVec3]) -> Vec<DVec2> {
    let mut means = vec![DVec2::ZERO; 2 * degree + 1];
    for direction in bonds.iter().map(|bond| bond.normalize_or(DVec3::Z)) {
        // Y_mm, from which the recurrence in l climbs to Y_lm.
        let mut sectoral = DVec2::X / (4.0 * PI).sqrt() / bonds.len() as f64;
        for order in 0..=degree {
            let (m, mut below, mut value) = (order as f64, DVec2::ZERO, sectoral);
            let ratio = |l: f64| ((l * l - m * m) / (4.0 * l * l - 1.0)).sqrt();
            for l in (order + 1..=degree).map(|l| l as f64) {
                (below, value) = (value, (direction.z * value - ratio(l - 1.0) * below) / ratio(l));
            }
            means[degree + order] += value;
            sectoral = -((2.0 * m + 3.0) / (2.0 * m + 2.0)).sqrt() * sectoral.rotate(direction.truncate());
        }
    }
    for order in 1..=degree {
        means[degree - order] =
            means[degree + order] * DVec2::new(1.0, -1.0) * if order % 2 == 0 { 1.0 } else { -1.0 };
    }
    means
}

fn third_order(q: &[DVec2]) -> f64 {
    let l = q.len() as i32 / 2;
    let orders = (-l..=l).flat_map(|m1| (-l..=l).map(move |m2| [m1, m2, -m1 - m2]));
    let term = |orders: [i32; 3]| {
        let [a, b, c] = orders.map(|m| q[(l + m) as usize]);
        wigner_3j(l, orders) * a.rotate(b).rotate(c).x
    };
    orders.filter(|orders| orders[2].abs() <= l).map(term).sum()
}

/// (l l l; m₁ m₂ m₃), by Racah's formula.
fn wigner_3j(l: i32, orders @ [m1, m2, m3]: [i32; 3]) -> f64 {
    static FACTORIALS: std::sync::LazyLock<Vec<f64>> = std::sync::LazyLock::new(|| {
        (0..=3 * OrientationalOrder::MAX_DEGREE + 1).map(|n| (1..=n).map(|k| k as f64).product()).collect()
    });
    let (factorial, sign) = (|n: i32| FACTORIALS[n as usize], |n: i32| if n % 2 == 0 { 1.0 } else { -1.0 });
    let term = |k: i32| {
        sign(k) / [k, l - k, l - m1 - k, l + m2 - k, m1 + k, k - m2].map(factorial).iter().product::<f64>()
    };
    let sum: f64 = (0.max(-m1).max(m2)..=l.min(l - m1).min(l + m2)).map(term).sum();
    let weights: f64 = orders.map(|m| (factorial(l + m) * factorial(l - m)).sqrt()).iter().product();
    sign(m3) * (factorial(l).powi(3) / factorial(3 * l + 1)).sqrt() * weights * sum
}

impl Compute for OrientationalOrder {
    fn group(&self) -> Group {
        self.group
    }

    fn shape(&self) -> Shape {
        Shape::per_atom(self.width())
    }

    fn neighbor_pass(&self) -> Option<&Arc<NeighborPass>> {
        self.pass.as_ref()
    }

    fn columns(&self, scope: &Scope<'_>) -> Result<Vec<Vec<f64>>> {
        from_neighbours(scope, self.group, Reach::own_or_usual(self.cutoff), self.width(), |neighbours| {
            // LAMMPS takes bonds towards the atom, which gives the components of odd degrees their sign.
            self.row(neighbours.into_iter().map(|(_, delta)| -delta).collect())
        })
    }
}
