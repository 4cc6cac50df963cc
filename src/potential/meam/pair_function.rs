//! MEAM's pair function. It is whatever makes the energy of two elements' reference lattice follow Rose's equation of state.
//! Of the two, `a` is the one that `pair_coeff` names first.

use glam::DVec3;

use super::fade;
use super::lattice::Lattice;
use super::parameters::{Averaging, Pair, Parameters};
use crate::potential::pair::zbl;
use crate::potential::spline::Spline;

/// As in LAMMPS, φ is known at so many points, up to a tenth beyond the cutoff.
const POINTS: usize = 1000;

impl Parameters {
    /// The energy of an atom in the reference lattice.
    fn rose(&self, pair: [usize; 2], r: f64) -> f64 {
        let &Pair { cohesion, distance, alpha, attraction, repulsion, .. } = self.pair(pair);
        let x = alpha * (r / distance - 1.0);
        let cubic = match (self.rose_form, if x >= 0.0 { attraction } else { repulsion }) {
            (0, cubic) => cubic * distance / r,
            (1, _) => repulsion / r - attraction,
            (_, cubic) => cubic,
        };
        -cohesion * (1.0 + x + cubic * x.powi(3)) * (-x).exp()
    }

    fn plain_densities(&self, element: usize, r: f64) -> (f64, DVec3) {
        let [(first, _), rest @ ..] = self.densities(element, r);
        (first, rest.map(|(a, _)| a).into())
    }

    /// An atom's t_l, if those of its neighbours give this mean.
    fn t_among(&self, own: usize, mean: DVec3) -> DVec3 {
        if self.averaging == Averaging::None { self.elements[own].t } else { mean }
    }

    /// ρ₀ and F of an atom whose first neighbours are all of another element, and arranged as in a lattice.
    fn surrounded(&self, [own, other]: [usize; 2], lattice: Lattice, r: f64) -> (f64, f64) {
        let (first, rest) = self.plain_densities(other, r);
        let density = lattice.coordination() * first + self.second_density([own, other], r);
        (
            density,
            self.embedding(
                own,
                density,
                lattice.shape() * rest * rest,
                self.t_among(own, self.elements[other].t),
            )
            .energy,
        )
    }

    /// The same for the majority of L1₂, which has eight of its own kind and four of the other.
    fn in_majority(&self, pair @ [a, _]: [usize; 2], r: f64) -> (f64, f64) {
        let ([(a_0, of_a), (b_0, of_b)], [t_a, t_b]) = (
            pair.map(|element| self.plain_densities(element, r)),
            pair.map(|element| self.elements[element].t),
        );
        let first = 8.0 * a_0 + 4.0 * b_0;
        let weights = 8.0 * a_0 * t_a.y * t_a.y + 4.0 * b_0 * t_b.y * t_b.y;
        let square = match self.averaging {
            Averaging::Weighted if weights > 0.0 => {
                (of_a.y * t_a.y - of_b.y * t_b.y).powi(2) * first / weights
            }
            Averaging::Weighted => 0.0,
            _ => (of_a.y - of_b.y).powi(2),
        };
        let (density, t) = (
            first + self.second_density(pair, r),
            self.t_among(a, (8.0 * a_0 * t_a + 4.0 * b_0 * t_b) / first),
        );
        (density, self.embedding(a, density, 8.0 / 3.0 * square * DVec3::Y, t).energy)
    }

    /// ψ for C11_b, the lattice of MoSi₂, which has two atoms of `u` for one of `v`.
    fn disilicide(&self, pair @ [u, v]: [usize; 2], r: f64) -> f64 {
        let ([(u_0, of_u), (v_0, of_v)], [t_u, t_v]) = (
            pair.map(|element| self.plain_densities(element, r)),
            pair.map(|element| self.elements[element].t),
        );
        if 10.0 * u_0 <= 1e-14 && 5.0 * (u_0 + v_0) <= 1e-14 {
            return 0.0;
        }
        let t = self.t_among(u, (u_0 * t_u + v_0 * t_v) / (u_0 + v_0));
        let (sums, differences) = ((of_u + of_v).powf(2.0), (of_u - of_v).powf(2.0));
        let at_u = 25.0 * (u_0 + v_0).powi(2)
            + t.dot(DVec3::new(differences.x, sums.y / 6.0, 121.0 / 40.0 * differences.z));
        let at_v = 100.0 * u_0 * u_0 + 2.0 / 3.0 * t.y * of_u.y * of_u.y;
        let [f_u, f_v] = [(u, at_u), (v, at_v)]
            .map(|(element, square)| self.embedding_function(element, square.max(0.0).sqrt()).0);
        (3.0 * self.rose(pair, r) - 2.0 * f_u - f_v - 5.0 * self.of_first_shell([u, u], r)) / 10.0
    }

    /// ψ: the pair function if no second neighbours had a part in the lattice's pair energy.
    fn of_first_shell(&self, pair @ [a, b]: [usize; 2], r: f64) -> f64 {
        let (lattice, rose) = (self.pair(pair).lattice, self.rose(pair, r));
        let ((at_a, f_a), (at_b, f_b)) = match lattice {
            Lattice::C11 => {
                return self.disilicide(
                    if self.pair([a, a]).lattice == Lattice::Diamond { [a, b] } else { [b, a] },
                    r,
                );
            }
            Lattice::L12 => (self.in_majority(pair, r), self.surrounded([b, a], lattice, r)),
            Lattice::Methane => {
                (self.surrounded(pair, lattice, r), self.surrounded([b, a], Lattice::Dimer, r))
            }
            _ => (self.surrounded(pair, lattice, r), self.surrounded([b, a], lattice, r)),
        };
        match lattice {
            _ if at_a.max(at_b) <= 1e-14 => 0.0,
            Lattice::L12 => rose / 3.0 - f_a / 4.0 - f_b / 12.0 - self.series([a, a], r),
            Lattice::Methane => (5.0 * rose - f_a - 4.0 * f_b) / 4.0,
            _ => (2.0 * rose - f_a - f_b) / lattice.coordination(),
        }
    }

    /// Ψ: what is left of that when the second neighbours' part is taken off, over and over.
    fn series(&self, pair: [usize; 2], r: f64) -> f64 {
        let first = self.of_first_shell(pair, r);
        let Some((shell, screening)) = self.second_shell(pair) else { return first };
        let share = -shell.atoms * screening / self.pair(pair).lattice.coordination();
        let terms = (1..=10).map(|n| share.powi(n) * self.of_first_shell(pair, shell.ratio.powi(n) * r));
        first + terms.take_while(|term| term.abs() >= 1e-20).sum::<f64>()
    }

    /// φ without ZBL.
    fn chemical(&self, pair @ [a, b]: [usize; 2], r: f64) -> f64 {
        let Pair { lattice, has_second_shell, .. } = *self.pair(pair);
        // In these lattices an atom's second neighbours are of its own kind.
        let of_like = |own: usize, other: usize, share: f64| {
            let (shell, screening) = self.second_shell([own, other])?;
            Some(
                share * shell.atoms / lattice.coordination()
                    * screening
                    * self.series([own, own], shell.ratio * r),
            )
        };
        let [share_a, share_b] = match lattice {
            _ if !has_second_shell => return self.of_first_shell(pair, r),
            Lattice::L12 => [1.5, 0.5],
            Lattice::B1 | Lattice::B2 | Lattice::Diamond => [0.5; 2],
            _ => return self.series(pair, r),
        };
        self.of_first_shell(pair, r)
            - of_like(a, b, share_a).into_iter().chain(of_like(b, a, share_b)).sum::<f64>()
    }

    /// φ, unless it is not finite. At short range it goes over into the repulsion of the nuclei.
    pub fn pair_function(&self, pair: [usize; 2]) -> Option<Spline> {
        let (&Pair { distance, alpha, lacks_zbl, .. }, spacing) =
            (self.pair(pair), 1.1 * self.cutoff / POINTS as f64);
        let (numbers, mut screening) =
            (pair.map(|element| self.elements[element].atomic_number), zbl::SCREENING);
        screening[3][0] = 0.028171;
        let at = |r: f64| {
            let nuclear =
                zbl::screened(screening, 14.3997 * numbers[0] * numbers[1], zbl::per_length(numbers), r).0;
            let way =
                if lacks_zbl { 1.0 } else { (0.5 * (alpha * (r / distance - 1.0) + 3.0)).clamp(0.0, 1.0) };
            let share = fade((way, 0.0)).0;
            if share == 0.0 { nuclear } else { share * self.chemical(pair, r) + (1.0 - share) * nuclear }
        };
        // There is no value at 0, which no run reaches.
        let values: Vec<_> = (0..POINTS).map(|point| at(point.max(1) as f64 * spacing)).collect();
        values.iter().all(|value| value.abs() < 1e30).then(|| Spline::new(spacing, &values))
    }
}
