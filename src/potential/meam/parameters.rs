//! MEAM's parameters, and the functions of one atom that follow from them.

use glam::DVec3;

use super::lattice::{Lattice, Shell};
use super::passage;
use crate::potential::radial::{Radial, Switch, decay};

/// Elements are in the order in which `pair_coeff` names them for the library.
pub(super) struct Parameters {
    pub elements: Vec<Element>,
    /// By I × count + J, and by (I × count + J) × count + K, where K screens. Only those with I ≤ J count.
    pub pairs: Vec<Pair>,
    pub limits: Vec<Switch>,
    /// r_c and Δr.
    pub cutoff: f64,
    pub cutoff_width: f64,
    /// `gsmooth_factor`.
    pub smoothing: f64,
    pub averaging: Averaging,
    /// `erose_form`.
    pub rose_form: u32,
    /// `mixture_ref_t`, `bkgd_dyn` and `emb_lin_neg`.
    pub mixes_reference: bool,
    pub has_plain_background: bool,
    pub is_linear_when_negative: bool,
}

/// How an atom's t_l follow from those of its neighbours: `ialloy`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Averaging {
    /// Σ t a₀ / Σ a₀.
    Plain,
    /// Σ t a₀ / Σ t² a₀, and each a_l is multiplied by its atom's t_l.
    Weighted,
    /// It has its own.
    None,
}

pub(super) struct Element {
    pub atomic_number: f64,
    pub mass: f64,
    pub beta: [f64; 4],
    /// A.
    pub strength: f64,
    pub t: DVec3,
    /// ρ0.
    pub density: f64,
    /// The form of G.
    pub ibar: i32,
}

/// A reference structure, and its energy by Rose's equation of state.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair {
    pub lattice: Lattice,
    /// E_c, r_e and α.
    pub cohesion: f64,
    pub distance: f64,
    pub alpha: f64,
    pub delta: f64,
    pub attraction: f64,
    pub repulsion: f64,
    /// `nn2`.
    pub has_second_shell: bool,
    pub lacks_zbl: bool,
}

/// F, and its derivatives by ρ₀, by each ρ_l² and by each t_l.
#[derive(Default)]
pub(super) struct Embedded {
    pub energy: f64,
    pub by_density: f64,
    pub by_squares: DVec3,
    pub by_t: DVec3,
}

impl Parameters {
    pub fn pair(&self, [i, j]: [usize; 2]) -> &Pair {
        &self.pairs[i.min(j) * self.elements.len() + i.max(j)]
    }

    /// C_min and C_max.
    pub fn limits(&self, [i, j, k]: [usize; 3]) -> Switch {
        self.limits[(i.min(j) * self.elements.len() + i.max(j)) * self.elements.len() + k]
    }

    pub fn switch(&self) -> Switch {
        Switch { start: self.cutoff - self.cutoff_width, end: self.cutoff }
    }

    /// The a_l that an element gives, unscreened.
    pub fn densities(&self, element: usize, r: f64) -> [Radial; 4] {
        let (&Element { beta, density, .. }, distance) =
            (&self.elements[element], self.pair([element; 2]).distance);
        beta.map(|beta| decay([density, beta / distance], r - distance))
    }

    /// What [`Self::averaging`] multiplies them by.
    pub fn density_weights(&self, element: usize) -> [f64; 4] {
        let t = if self.averaging == Averaging::Weighted { self.elements[element].t } else { DVec3::ONE };
        [1.0, t.x, t.y, t.z]
    }

    pub fn weighted_densities(&self, element: usize, r: f64) -> [Radial; 4] {
        let (densities, weights) = (self.densities(element, r), self.density_weights(element));
        std::array::from_fn(|l| (weights[l] * densities[l].0, weights[l] * densities[l].1))
    }

    /// What an element's a₀ is multiplied by in the numerators and in the denominators of the mean t_l.
    pub fn averaging_weights(&self, element: usize) -> [DVec3; 2] {
        let t = self.elements[element].t;
        [t, if self.averaging == Averaging::Weighted { t * t } else { DVec3::ONE }]
    }

    /// G.
    fn angular_factor(&self, element: usize, gamma: f64) -> Radial {
        let n = self.smoothing;
        match self.elements[element].ibar {
            1 => decay([1.0, -0.5], gamma),
            3 => {
                let value = 2.0 / (1.0 + (-gamma).exp());
                (value, 0.5 * value * (2.0 - value))
            }
            0 | 4 if gamma < -n / (n + 1.0) => {
                let value = ((-n / (n + 1.0) / gamma).powf(n) / (n + 1.0)).sqrt();
                (value, -0.5 * n * value / gamma)
            }
            _ => {
                let root = (1.0 + gamma).abs().max(1e-24).sqrt();
                (root.copysign(1.0 + gamma), 0.5 / root)
            }
        }
    }

    /// An element's second neighbours in its reference lattice with another, and the S that they have there.
    pub fn second_shell(&self, [own, other]: [usize; 2]) -> Option<(Shell, f64)> {
        let lattice = self.pair([own, other]).lattice;
        let (shell, past) =
            (lattice.second_shell()?, |screen, c| passage(self.limits([own, own, screen]), c).0);
        Some(match lattice == Lattice::L12 && own < other {
            true => (shell, (past(own, shell.ellipse) * past(other, shell.ellipse)).powi(2)),
            false => (shell, past(other, shell.ellipse).powi(shell.screens)),
        })
    }

    /// What those add to its ρ₀ when its first neighbours are at a distance, if `nn2` has them count.
    pub fn second_density(&self, pair: [usize; 2], r: f64) -> f64 {
        let shell = self.second_shell(pair).filter(|_| self.pair(pair).has_second_shell);
        shell.map_or(0.0, |(shell, screening)| {
            shell.atoms * screening * self.densities(pair[0], shell.ratio * r)[0].0
        })
    }

    /// ρ_b without its G, and what Γ in that G is for each unit of t_l. If G has no part, there is no such Γ.
    fn reference(&self, element: usize) -> (f64, Option<DVec3>) {
        let (Pair { lattice, distance, .. }, Element { density, ibar, .. }) =
            (self.pair([element; 2]), &self.elements[element]);
        let (first, shape) = (
            density * lattice.coordination(),
            (*ibar > 0).then(|| lattice.shape() / lattice.coordination().powi(2)),
        );
        match (self.mixes_reference, self.has_plain_background) {
            (true, _) => (first, shape),
            (false, true) => (first, None),
            (false, false) => (first + self.second_density([element; 2], *distance), shape),
        }
    }

    /// The part of ρ_b that is constant. The rest is G of the atom's mean t_l times the second value, if there is one.
    pub fn background(&self, element: usize) -> (f64, Option<DVec3>) {
        match self.reference(element) {
            (density, Some(shape)) if !self.mixes_reference => {
                (density * self.angular_factor(element, shape.dot(self.elements[element].t)).0, None)
            }
            other => other,
        }
    }

    /// F, and its derivative by ρ̄.
    pub fn embedding_function(&self, element: usize, density: f64) -> Radial {
        let strength = self.elements[element].strength * self.pair([element; 2]).cohesion;
        match density > 0.0 {
            true => (strength * density * density.ln(), strength * (1.0 + density.ln())),
            false if self.is_linear_when_negative => (-strength * density, -strength),
            false => (0.0, 0.0),
        }
    }

    /// For an atom's ρ₀, ρ_l² and t_l.
    pub fn embedding(&self, element: usize, density: f64, squares: DVec3, t: DVec3) -> Embedded {
        if density < 1e-100 {
            return Embedded::default();
        }
        let (gamma, (background, shape)) = (t.dot(squares) / (density * density), self.background(element));
        let (g, g_slope) = self.angular_factor(element, gamma);
        let (of_reference, reference_slope) =
            shape.map_or((1.0, 0.0), |shape| self.angular_factor(element, shape.dot(t)));
        let background = background * of_reference;
        let (energy, slope) = self.embedding_function(element, density * g / background);
        let (weight, by_reference) =
            (slope / background, density * g * reference_slope / of_reference * shape.unwrap_or_default());
        Embedded {
            energy,
            by_density: weight * (g - 2.0 * gamma * g_slope),
            by_squares: weight * g_slope / density * t,
            by_t: weight * (g_slope / density * squares - by_reference),
        }
    }
}
