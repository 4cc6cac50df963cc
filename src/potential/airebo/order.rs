//! The order of a bond from i to j. Counts N are sums of w that leave out the bond's other end.
//!
//! ```text
//! b      = ½ (p_ij + p_ji) + π(N_i, N_j, N_conj) + T(N_i, N_j, N_conj) D
//! p_ij   = [1 + Σ_k w_ik g(cos θ_jik, N_i) exp(λ_jik) + P(N_i^C, N_i^H)]^(−½)
//! λ_jik  = 4 [(ρ_kH − r_ik) − (ρ_jH − r_ij)] at hydrogen, which has no P, and 0 at carbon
//! N_conj = 1 + [Σ_k w_ik S(N_k − w_ik)]² + the same at j, over carbon atoms k
//! ```
//!
//! b* is the same with the shortest length at which w falls for r_ij in λ.

use glam::DVec3;

use super::cluster::{Bond, CENTRE, Cluster, Node};
use super::{CARBON, HYDROGEN};
use crate::potential::radial::Radial;
use crate::potential::terms::Terms;

/// One of an end's other bonds.
pub(super) struct Leg<'a> {
    pub bond: &'a Bond,
    pub cosine: f64,
    /// g exp λ, and its derivative by the cosine.
    crowding: Radial,
    /// S(N_k − w_ik), if k is carbon.
    unsaturated: Radial,
}

/// One end of the bond.
pub(super) struct Side<'a> {
    pub node: Node,
    /// Towards the other end.
    pub direction: DVec3,
    pub legs: Vec<Leg<'a>>,
    p: f64,
    count: f64,
    /// The sum that N_conj has the square of.
    conjugation: f64,
    /// The derivatives of p's bracket by the counts of carbon and of hydrogen.
    by_counts: [f64; 2],
}

pub(super) struct Order<'a> {
    pub cluster: &'a Cluster<'a>,
    pub sides: [Side<'a>; 2],
    pub r: f64,
    /// Whether λ has the real length.
    is_real: bool,
    pub value: f64,
    /// Its derivatives by N_i, N_j and N_conj, and by D.
    by_counts: DVec3,
    rotation: f64,
}

impl<'a> Side<'a> {
    fn new(cluster: &'a Cluster<'a>, [node, end]: [Node; 2], r_in_lambda: f64) -> Self {
        let (parameters, direction) =
            (cluster.parameters, (cluster.place(end) - cluster.place(node)).normalize());
        let bonds = || cluster.bonds(node).iter().filter(|bond| bond.end != end);
        let counts = [CARBON, HYDROGEN].map(|element| {
            bonds().filter(|bond| cluster.element(bond.end) == element).map(|bond| bond.weight.0).sum()
        });
        let (count, is_carbon) = (counts[0] + counts[1], cluster.element(node) == CARBON);
        let (mut bracket, by_counts) =
            if is_carbon { parameters.corrections[cluster.element(end)].at(counts) } else { (0.0, [0.0; 2]) };
        let (low, low_slope) = parameters.crowding.cosine(count);
        let (mut legs, mut conjugation, mut by_count) = (Vec::new(), 0.0, 0.0);
        for bond in bonds() {
            let cosine = direction.dot(bond.direction).clamp(-1.0, 1.0);
            let crowding = if is_carbon {
                let [sparse, dense] = [0, 1].map(|set| parameters.angular[set].at(cosine));
                by_count += bond.weight.0 * low_slope * (sparse.0 - dense.0);
                (dense.0 + low * (sparse.0 - dense.0), dense.1 + low * (sparse.1 - dense.1))
            } else {
                let lambda = 4.0
                    * ((cluster.pair([node, bond.end]).rho - bond.r)
                        - (cluster.pair([node, end]).rho - r_in_lambda));
                let (g, slope) = parameters.angular[2].at(cosine);
                (g * lambda.exp(), slope * lambda.exp())
            };
            let others = || {
                cluster
                    .bonds(bond.end)
                    .iter()
                    .filter(|onward| onward.end != node)
                    .map(|onward| onward.weight.0)
                    .sum()
            };
            let unsaturated = if cluster.element(bond.end) == CARBON {
                parameters.conjugation.cosine(others())
            } else {
                (0.0, 0.0)
            };
            (bracket, conjugation) =
                (bracket + bond.weight.0 * crowding.0, conjugation + bond.weight.0 * unsaturated.0);
            legs.push(Leg { bond, cosine, crowding, unsaturated });
        }
        let (p, by_counts) = ((1.0 + bracket).sqrt().recip(), by_counts.map(|slope| slope + by_count));
        Self { node, direction, legs, p, count, conjugation, by_counts }
    }
}

impl<'a> Order<'a> {
    /// That of the centre's pair with a node. It is b* if λ is given a length.
    pub fn new(cluster: &'a Cluster<'a>, end: Node, r_in_lambda: Option<f64>) -> Self {
        let (parameters, r, pair) =
            (cluster.parameters, cluster.place(end).length(), cluster.element(CENTRE) + cluster.element(end));
        let sides =
            [[CENTRE, end], [end, CENTRE]].map(|ends| Side::new(cluster, ends, r_in_lambda.unwrap_or(r)));
        let counts = DVec3::new(
            sides[0].count,
            sides[1].count,
            1.0 + sides.iter().map(|side| side.conjugation.powi(2)).sum::<f64>(),
        );
        let (radical, by_counts) = parameters.radicals[pair].at(counts);
        let (rotation, rotation_slopes) =
            if pair == 2 * CARBON { parameters.rotation.at(counts) } else { Default::default() };
        let value = 0.5 * (sides[0].p + sides[1].p) + radical;
        let order = Self { cluster, sides, r, is_real: r_in_lambda.is_none(), value, by_counts, rotation };
        let twist = if rotation == 0.0 && rotation_slopes == DVec3::ZERO { 0.0 } else { order.twist() };
        Self { value: value + rotation * twist, by_counts: by_counts + rotation_slopes * twist, ..order }
    }

    /// Adds the forces that act through it, given the derivative of the pair's energy by it.
    pub fn add_gradient(&self, weight: f64, terms: &mut Terms<'_>) {
        if weight == 0.0 || terms.wants_only_energy() {
            return;
        }
        let (cluster, partner) = (self.cluster, Some(self.sides[1].node));
        for (place, side) in self.sides.iter().enumerate() {
            let (node, end, by_bracket) =
                (side.node, self.sides[1 - place].node, -0.25 * weight * side.p.powi(3));
            let by_conjugation = 2.0 * weight * self.by_counts.z * side.conjugation;
            let stretch = |from: Node, bond: &Bond, by_w: f64, terms: &mut Terms<'_>| {
                let gradient = by_w * bond.weight.1 * bond.direction;
                cluster.add(partner, 0.0, &[(from, -gradient), (bond.end, gradient)], terms);
            };
            for &Leg { bond, cosine, crowding, unsaturated } in &side.legs {
                let (w, u_j, u_k) = (bond.weight.0, side.direction, bond.direction);
                let by_lambda = if cluster.element(node) == HYDROGEN { 4.0 * w * crowding.0 } else { 0.0 };
                let by_r_k =
                    bond.weight.1 * (crowding.0 + side.by_counts[cluster.element(bond.end)]) - by_lambda;
                let by_j = by_bracket
                    * (w * crowding.1 * (u_k - cosine * u_j) / self.r
                        + f64::from(self.is_real) * by_lambda * u_j);
                let by_k = by_bracket * (w * crowding.1 * (u_j - cosine * u_k) / bond.r + by_r_k * u_k);
                cluster.add(partner, 0.0, &[(node, -by_j - by_k), (end, by_j), (bond.end, by_k)], terms);

                stretch(node, bond, weight * self.by_counts[place] + by_conjugation * unsaturated.0, terms);
                for onward in
                    cluster.bonds(bond.end).iter().filter(|onward| unsaturated.1 != 0.0 && onward.end != node)
                {
                    stretch(bond.end, onward, by_conjugation * w * unsaturated.1, terms);
                }
            }
        }
        if self.rotation != 0.0 {
            self.add_twist(weight * self.rotation, terms);
        }
    }
}
