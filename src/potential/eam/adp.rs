//! The angular-dependent potential (Mishin, Mehl and Papaconstantopoulos, Acta Mater. 53, 4029, 2005). To the embedded-atom
//! method it adds, for each atom,
//!
//! ```text
//! ½ |μ|² + ½ |λ − ⅓ tr λ|²,    μ = Σ_j u_IJ(r_ij) r_ij,    λ = Σ_j w_IJ(r_ij) r_ij ⊗ r_ij
//! ```

use glam::{DMat3, DVec3};

use super::EmbeddedAtom;
use crate::gpu::wgsl;
use crate::potential::spline::Spline;
use crate::potential::terms::{Neighbor, Terms};
use crate::potential::{Mapping, Potential, Scratch, Walk, Way};

pub(super) struct AngularDependent {
    pub embedded: EmbeddedAtom,
    /// u and w, by I × count + J.
    pub dipoles: Vec<Spline>,
    pub quadrupoles: Vec<Spline>,
}

impl Potential for AngularDependent {
    fn cutoff(&self) -> f64 {
        self.embedded.cutoff
    }

    fn mapping(&self) -> &Mapping {
        &self.embedded.mapping
    }

    fn centre_terms(&self, centre: u32, neighbors: &[Neighbor], terms: &mut Terms<'_>) {
        self.embedded.centre_terms(centre, neighbors, terms);
        let functions = |&Neighbor { element, delta, .. }: &Neighbor| {
            let pair = centre as usize * self.element_names().len() + element as usize;
            (delta, [&self.dipoles, &self.quadrupoles].map(|splines| splines[pair].at(delta.length())))
        };
        let (mut dipole, mut quadrupole) = (DVec3::ZERO, DMat3::ZERO);
        for (d, [(u, _), (w, _)]) in neighbors.iter().map(functions) {
            dipole += u * d;
            quadrupole += w
                * (DMat3::from_cols(d * d.x, d * d.y, d * d.z)
                    - DMat3::IDENTITY * (d.length_squared() / 3.0));
        }
        terms.add(
            0.5 * (dipole.length_squared()
                + quadrupole.to_cols_array().iter().map(|entry| entry * entry).sum::<f64>()),
            &[],
        );
        for (neighbor, (d, [u, w])) in neighbors.iter().map(functions).enumerate() {
            let stretch = u.1 * dipole.dot(d) + w.1 * d.dot(quadrupole * d);
            terms.add_pair(
                neighbor,
                0.0,
                u.0 * dipole + 2.0 * w.0 * (quadrupole * d) + stretch * d.normalize(),
            );
        }
    }

    fn walks(&self) -> Vec<Walk> {
        let way = Way::Centred(wgsl!("potential/eam/adp"), Scratch::None);
        let walk = Walk { name: "adp", way, fast_path: None, ..self.embedded.walks().remove(0) };
        vec![walk.with_curves(self.dipoles.iter().zip(&self.quadrupoles).flat_map(|(u, w)| [u, w]))]
    }
}
