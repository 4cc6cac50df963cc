//! The two sums over the dihedrals k-i-j-l of a bond between carbon atoms. ω is 0 for cis.
//!
//! ```text
//! D         = Σ w′_ik w′_jl u_k u_l sin²ω
//! E_torsion = Σ w_ik w_ij w_jl u_k u_l ε_kl [(256/405) ((1 + cos ω)/2)⁵ − 0.1]
//! ```
//!
//! As in LAMMPS, u fades out an angle that is nearly straight, and so has no plane.

use glam::DVec3;

use super::Pair;
use super::cluster::Node;
use super::order::{Leg, Order, Side};
use crate::potential::radial::{Radial, Switch};
use crate::potential::terms::Terms;

/// The cosines over which 1 − u falls.
const STRAIGHT: Switch = Switch { start: -1.0, end: -0.995 };

/// The half of a dihedral that is at one end of the bond.
struct Wing {
    tip: Node,
    /// The leg's direction across the bond, and its lengths across and along that.
    across: DVec3,
    width: f64,
    along: f64,
    /// w u, and its gradients by the leg's vector and by the bond's, from this end.
    weight: f64,
    by_leg: DVec3,
    by_bond: DVec3,
}

/// A term, and its gradient by the places of i, j, k and l.
type Dihedral = (f64, [(Node, DVec3); 4]);

impl Order<'_> {
    fn wings(&self, side: &Side<'_>, switch: fn(&Pair) -> Switch) -> Vec<Wing> {
        let wing = |&Leg { bond, cosine, .. }: &Leg<'_>| {
            let (u_j, u_k) = (side.direction, bond.direction);
            let (across, sine) = (u_k - cosine * u_j).normalize_and_length();
            let ((w, w_slope), (straight, slope)) =
                (switch(self.cluster.pair([side.node, bond.end])).cosine(bond.r), STRAIGHT.cubic(cosine));
            let by_leg = w_slope * (1.0 - straight) * u_k - w * slope * (u_j - cosine * u_k) / bond.r;
            let (weight, by_bond) = (w * (1.0 - straight), -w * slope * sine * across / self.r);
            (sine >= 1e-9).then_some(Wing {
                tip: bond.end,
                across,
                width: sine * bond.r,
                along: cosine * bond.r,
                weight,
                by_leg,
                by_bond,
            })
        };
        side.legs.iter().filter_map(wing).collect()
    }

    /// Each dihedral's term, for a function of its tips and of cos ω.
    fn dihedrals(
        &self,
        switch: fn(&Pair) -> Switch,
        function: impl Fn([Node; 2], f64) -> Radial,
    ) -> Vec<Dihedral> {
        let [near, far] = self.sides.each_ref().map(|side| self.wings(side, switch));
        let term = |(k, l): (&Wing, &Wing)| {
            let cosine = k.across.dot(l.across);
            let (value, slope) = function([k.tip, l.tip], cosine);
            let [(by_k, from_i), (by_l, from_j)] = [(k, l), (l, k)].map(|(own, other)| {
                let turning = slope * own.weight * (other.across - cosine * own.across) / own.width;
                (
                    other.weight * (turning + value * own.by_leg),
                    other.weight * (value * own.by_bond - own.along / self.r * turning),
                )
            });
            let (by_bond, [i, j]) = (from_i - from_j, self.sides.each_ref().map(|side| side.node));
            (
                k.weight * l.weight * value,
                [(i, -by_bond - by_k), (j, by_bond - by_l), (k.tip, by_k), (l.tip, by_l)],
            )
        };
        near.iter()
            .flat_map(|k| far.iter().map(move |l| (k, l)))
            .filter(|(k, l)| k.tip != l.tip)
            .map(term)
            .collect()
    }

    fn twists(&self) -> Vec<Dihedral> {
        self.dihedrals(|pair| pair.dihedral_bond, |_, cosine| (1.0 - cosine * cosine, -2.0 * cosine))
    }

    /// D.
    pub fn twist(&self) -> f64 {
        self.twists().iter().map(|(value, _)| value).sum()
    }

    /// Adds the forces that act through D, given the derivative of the pair's energy by that.
    pub fn add_twist(&self, weight: f64, terms: &mut Terms<'_>) {
        for (_, gradients) in self.twists() {
            self.cluster.add(
                Some(self.sides[1].node),
                0.0,
                &gradients.map(|(node, gradient)| (node, weight * gradient)),
                terms,
            );
        }
    }

    /// Given w_ij.
    pub fn add_torsion(&self, (w, w_slope): Radial, terms: &mut Terms<'_>) {
        let function = |tips, cosine: f64| {
            let (epsilon, half) = (self.cluster.pair(tips).torsion, 0.5 * (1.0 + cosine));
            (epsilon * (256.0 / 405.0 * half.powi(5) - 0.1), epsilon * 128.0 / 81.0 * half.powi(4))
        };
        for (value, gradients) in self.dihedrals(|pair| pair.bond, function) {
            let (mut gradients, stretch) = (
                gradients.map(|(node, gradient)| (node, w * gradient)),
                w_slope * value * self.sides[0].direction,
            );
            (gradients[0].1, gradients[1].1) = (gradients[0].1 - stretch, gradients[1].1 + stretch);
            self.cluster.add(None, w * value, &gradients, terms);
            terms.parts.y += w * value;
        }
    }
}
