// The two sums over the dihedrals k-i-j-l of a pair of carbon atoms. The formulas are in `src/potential/airebo/dihedrals.rs`.

// What `sum_dihedrals` is to do: only sum D; add the forces through D too; or add the torsion.
const TWIST = 0u;
const TWIST_FORCES = 1u;
const TORSION_TERMS = 2u;

// The half of a dihedral that is at one end of the pair.
struct Wing {
    tip: Node,
    // The leg's direction across the bond, the inverse of its length that way, and its length along the bond over the bond's own.
    across: vec3<f32>,
    inverse_width: f32,
    along: f32,
    // w u, and its gradients by the leg's vector and by the bond's, from this end.
    weight: f32,
    by_leg: vec3<f32>,
    by_bond: vec3<f32>,
}

// A leg that is the bond itself, or lies along it, has no weight.
fn wing_of(side: Side, slot: u32, task: u32) -> Wing {
    let leg = leg_of(side.node, slot);
    let u_j = side.bond.direction;
    let u_k = leg.direction;
    let cosine = dot(u_j, u_k);
    let aside = u_k - cosine * u_j;
    if dot(aside, aside) < 1e-12 || is_same(leg.end, side.bond.end) {
        return Wing();
    }
    var w = leg.weight;
    if task != TORSION_TERMS {
        w = cosine_switch(pair_row(CARBON, leg.end.element, SWITCHES).zw, leg.r);
    }
    // Half the square of this sum is 1 + cos θ, with all its digits.
    let bent = smooth_step(vec2(min(100.0 * dot(u_j + u_k, u_j + u_k), 1.0), 200.0));
    let per_sine = inverseSqrt(dot(aside, aside));
    let by_leg = w.y * bent.x * u_k + w.x * bent.y * leg.inverse_r * (u_j - cosine * u_k);
    let by_bond = w.x * bent.y * side.bond.inverse_r * aside;
    return Wing(leg.end, aside * per_sine, per_sine * leg.inverse_r, cosine * leg.r * side.bond.inverse_r, w.x * bent.x, by_leg, by_bond);
}

// A term's gradients by one wing's leg and by the bond from that end, given its function of cos ω.
fn wing_gradients(own: Wing, other: Wing, cosine: f32, shape: vec2<f32>) -> mat2x3<f32> {
    let turning = shape.y * own.weight * own.inverse_width * (other.across - cosine * own.across);
    return other.weight * mat2x3(turning + shape.x * own.by_leg, shape.x * own.by_bond - own.along * turning);
}

// The forces are those of the sum times a factor.
fn sum_dihedrals(i: Side, j: Side, task: u32, factor: f32) -> f32 {
    var total = 0.0;
    let legs = vec2(bond_count(i.node.atom), bond_count(j.node.atom));
    for (var near_slot = 0u; near_slot < legs.x; near_slot++) {
        let k = wing_of(i, near_slot, task);
        for (var far_slot = 0u; k.weight != 0.0 && far_slot < legs.y; far_slot++) {
            let l = wing_of(j, far_slot, task);
            if l.weight == 0.0 || is_same(k.tip, l.tip) {
                continue;
            }
            let cosine = dot(k.across, l.across);
            var shape = vec2(1.0 - cosine * cosine, -2.0 * cosine);
            if task == TORSION_TERMS {
                let half = 0.5 + 0.5 * cosine;
                let fourth = half * half * half * half;
                shape = pair_row(k.tip.element, l.tip.element, TORSION).x * vec2(256.0 / 405.0 * fourth * half - 0.1, 128.0 / 81.0 * fourth);
            }
            let value = k.weight * l.weight * shape.x;
            total += value;
            if task == TWIST {
                continue;
            }
            let of_k = wing_gradients(k, l, cosine, factor * shape);
            let of_l = wing_gradients(l, k, cosine, factor * shape);
            var by_j = of_k[1] - of_l[1] - of_l[0];
            var centroid = middle();
            if task == TORSION_TERMS {
                by_j += value * i.bond.weight.y * i.bond.direction;
                centroid = 0.25 * (second.place + k.tip.place + l.tip.place);
            }
            if task == TORSION_TERMS && ENERGY == PER_ATOM {
                deposit_energy(first.atom, 0.25 * factor * value);
                deposit_energy(second.atom, 0.25 * factor * value);
                deposit_energy(k.tip.atom, 0.25 * factor * value);
                deposit_energy(l.tip.atom, 0.25 * factor * value);
            }
            add_term(4u, first, second, k.tip, l.tip, mat3x3(by_j, of_k[0], of_l[0]), centroid);
        }
    }
    return total;
}
