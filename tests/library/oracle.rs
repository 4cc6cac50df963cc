//! Stillinger-Weber in `f64`, straight from its formula, with each term's forces by finite differences.

use glam::DVec3;

/// A potential whose entries are given by functions of the elements.
#[derive(Clone, Copy, Debug)]
pub struct Model {
    /// The element of each type.
    pub elements: &'static [usize],
    pub p: f64,
    pub q: f64,
    pub tol: f64,
}

/// One element with the 1985 paper's values, in eV and Å.
pub const SILICON: Model = Model { elements: &[0], p: 4.0, q: 0.0, tol: 0.0 };

/// Force, energy and virial.
pub type Share = [f64; 10];

impl Model {
    /// ε σ a λ γ cosθ₀ A B p q tol. All but element 0's are invented. Pair values are right only in I J J, and γ
    /// differs between I J J and J I I.
    fn entry(&self, i: usize, j: usize, k: usize) -> [f64; 11] {
        let (centre, ends, pair) = (i as f64, (j + k) as f64, (i + j) as f64);
        let (epsilon, sigma) = if j == k { (2.1683 - 0.2 * pair, 2.0951 - 0.05 * pair) } else { (1.5, 0.0) };
        let (lambda, gamma, cos0) =
            (21.0 + 3.0 * centre - ends, 1.2 - 0.15 * centre, -1.0 / 3.0 + 0.04 * ends);
        [epsilon, sigma, 1.8, lambda, gamma, cos0, 7.049556277, 0.6022245584, self.p, self.q, self.tol]
    }

    pub fn parse(&self) -> moissan::forces::StillingerWeber {
        const NAMES: [&str; 3] = ["A", "B", "C"];
        let line = |n: usize| {
            let (i, j, k) = (n / 9, n / 3 % 3, n % 3);
            let values = self.entry(i, j, k).map(|value| value.to_string()).join(" ");
            format!("{} {} {} {values}\n", NAMES[i], NAMES[j], NAMES[k])
        };
        let names: Vec<_> = self.elements.iter().map(|&element| NAMES[element]).collect();
        moissan::forces::StillingerWeber::parse(&(0..27).map(line).collect::<String>(), &names).unwrap()
    }

    fn cutoff(&self, i: usize, j: usize) -> f64 {
        let [_, sigma, a, _, gamma, ..] = self.entry(i, j, j);
        a * sigma + if self.tol > 0.0 { gamma.min(1.0) * sigma / self.tol.min(0.01).ln() } else { 0.0 }
    }

    fn pair(&self, i: usize, j: usize, r: f64) -> f64 {
        let [epsilon, sigma, a, _, _, _, big_a, big_b, p, q, _] = self.entry(i, j, j);
        let decay = (sigma / (r - a * sigma).min(-1e-9)).exp();
        big_a * epsilon * (big_b * (sigma / r).powf(p) - (sigma / r).powf(q)) * decay
    }

    fn triplet(&self, [i, j, k]: [usize; 3], [to_j, to_k]: [DVec3; 2]) -> f64 {
        let weight = |end: usize, bond: DVec3| {
            let [_, sigma, a, _, gamma, ..] = self.entry(i, end, end);
            (gamma * sigma / (bond.length() - a * sigma).min(-1e-9)).exp()
        };
        let [epsilon, _, _, lambda, _, cos0, ..] = self.entry(i, j, k);
        lambda
            * epsilon
            * (to_j.normalize().dot(to_k.normalize()) - cos0).powi(2)
            * weight(j, to_j)
            * weight(k, to_k)
    }

    /// Each atom's share of the terms that `owned` are the centres of. It uses no neighbour list.
    pub fn shares(&self, positions: &[[f32; 4]], owned: &[u32]) -> Vec<Share> {
        let element = |atom: usize| self.elements[positions[atom][3] as usize];
        let mut shares = vec![Share::default(); positions.len()];
        for i in owned.iter().map(|&atom| atom as usize) {
            let bonds: Vec<_> = (0..positions.len())
                .map(|j| (j, point(positions[j]) - point(positions[i])))
                .filter(|&(j, bond)| j != i && bond.length() < self.cutoff(element(i), element(j)))
                .collect();
            for (n, &(j, to_j)) in bonds.iter().enumerate() {
                add_term(&mut shares, i, [(j, to_j)], |[bond]| {
                    0.5 * self.pair(element(i), element(j), bond.length())
                });
                for &(k, to_k) in &bonds[..n] {
                    add_term(&mut shares, i, [(j, to_j), (k, to_k)], |bonds| {
                        self.triplet([i, j, k].map(element), bonds)
                    });
                }
            }
        }
        shares
    }
}

pub fn point([x, y, z, _]: [f32; 4]) -> DVec3 {
    DVec3::new(x.into(), y.into(), z.into())
}

fn add_term<const N: usize>(
    shares: &mut [Share],
    centre: usize,
    ends: [(usize, DVec3); N],
    energy: impl Fn([DVec3; N]) -> f64,
) {
    const STEP: f64 = 1e-6;
    let bonds = ends.map(|(_, bond)| bond);
    let mut virial = [0.0; 6];
    for (n, (end, bond)) in ends.into_iter().enumerate() {
        let moved = |by: DVec3| energy(std::array::from_fn(|m| if m == n { bond + by } else { bonds[m] }));
        let force = DVec3::AXES.map(|axis| (moved(-STEP * axis) - moved(STEP * axis)) / (2.0 * STEP));
        for (axis, force) in force.into_iter().enumerate() {
            shares[end][axis] += force;
            shares[centre][axis] -= force;
        }
        for (sum, (a, b)) in virial.iter_mut().zip([(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]) {
            *sum += bond[a] * force[b];
        }
    }
    // Half a pair stays with its centre: the end gets the other half from its own row.
    let sharers = if N == 1 { vec![centre] } else { ends.iter().map(|end| end.0).chain([centre]).collect() };
    for &atom in &sharers {
        for (sum, value) in shares[atom][3..].iter_mut().zip([energy(bonds)].into_iter().chain(virial)) {
            *sum += value / sharers.len() as f64;
        }
    }
}
