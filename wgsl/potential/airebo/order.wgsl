// The order of the pair that cluster.wgsl has begun. The formulas are in `src/potential/airebo/order.rs`.

// One end of the pair.
struct Side {
    node: Node,
    // To the other end.
    bond: Leg,
    // The length of that in λ.
    r_in_lambda: f32,
    p: f32,
    count: f32,
    // The sum that N_conj has the square of.
    conjugation: f32,
    // The derivatives of p's bracket by the counts of carbon and of hydrogen.
    by_counts: vec2<f32>,
}

struct Order {
    i: Side,
    j: Side,
    value: f32,
    // Its derivatives by N_i, N_j and N_conj, and by D.
    by_counts: vec3<f32>,
    rotation: f32,
}

// g exp λ for one of an end's other bonds, and its derivatives by the cosine and by the end's count.
fn crowding(side: Side, leg: Leg) -> vec3<f32> {
    let cosine = clamp(dot(side.bond.direction, leg.direction), -1.0, 1.0);
    if side.node.element == HYDROGEN {
        let excess = pair_row(HYDROGEN, leg.end.element, LENGTHS).z - pair_row(HYDROGEN, side.bond.end.element, LENGTHS).z;
        return vec3(angular(2u * CARBON_PIECES, HYDROGEN_PIECES, cosine) * exponential(4.0 * (excess + side.r_in_lambda - leg.r)), 0.0);
    }
    let sparse = angular(0u, CARBON_PIECES, cosine);
    let low = cosine_switch(tables[COUNT_SWITCHES].zw, side.count);
    if low.x == 1.0 && low.y == 0.0 {
        return vec3(sparse, 0.0);
    }
    let dense = angular(CARBON_PIECES, CARBON_PIECES, cosine);
    return vec3(mix(dense, sparse, low.x), low.y * (sparse.x - dense.x));
}

// S(N_k − w_ik), if k is carbon.
fn unsaturated(leg: Leg) -> vec2<f32> {
    let counts = bond_summary(leg.end.atom);
    return select(vec2(0.0), cosine_switch(tables[COUNT_SWITCHES].xy, counts.x + counts.y - leg.weight.x), leg.end.element == CARBON);
}

fn side_of(node: Node, bond: Leg, r_in_lambda: f32) -> Side {
    let own = select(vec2(bond.weight.x, 0.0), vec2(0.0, bond.weight.x), bond.end.element == HYDROGEN);
    let counts = max(bond_summary(node.atom).xy - own, vec2(0.0));
    var side = Side(node, bond, r_in_lambda, 0.0, counts.x + counts.y, 0.0, vec2(0.0));
    var bracket = select(vec3(0.0), correction(bond.end.element, counts), node.element == CARBON);
    let legs = bond_count(node.atom);
    for (var slot = 0u; slot < legs; slot++) {
        let leg = leg_of(node, slot);
        if !is_same(leg.end, bond.end) {
            bracket += leg.weight.x * crowding(side, leg).zzx;
            side.conjugation += leg.weight.x * unsaturated(leg).x;
        }
    }
    side.p = 1.0 / length_and_inverse(1.0 + bracket.z).x;
    side.by_counts = bracket.xy;
    return side;
}

// Given the bond from i to j. It is b* if λ is given another length than the bond's.
fn order_of(bond: Leg, r_in_lambda: f32) -> Order {
    let i = side_of(first, bond, r_in_lambda);
    let j = side_of(second, Leg(first, -bond.direction, bond.r, bond.inverse_r, bond.weight), r_in_lambda);
    let counts = vec3(i.count, j.count, 1.0 + i.conjugation * i.conjugation + j.conjugation * j.conjugation);
    var sum = tricubic(first.element + second.element, counts);
    var rotation = vec4(0.0);
    if first.element + second.element == 2u * CARBON {
        rotation = tricubic(3u, counts);
    }
    if any(rotation != vec4(0.0)) {
        sum += rotation * sum_dihedrals(i, j, TWIST, 0.0);
    }
    return Order(i, j, 0.5 * (i.p + j.p) + sum.w, sum.xyz, rotation.w);
}

// Adds the forces that act through one end, given the derivatives of the energy by the order, the end's count and N_conj.
fn add_side_gradient(side: Side, weights: vec3<f32>, is_real: bool) {
    let by_bracket = -0.25 * weights.x * side.p * side.p * side.p;
    let by_conjugation = 2.0 * weights.z * side.conjugation;
    let u_j = side.bond.direction;
    let legs = bond_count(side.node.atom);
    for (var slot = 0u; slot < legs; slot++) {
        let leg = leg_of(side.node, slot);
        if is_same(leg.end, side.bond.end) {
            continue;
        }
        let u_k = leg.direction;
        let cosine = dot(u_j, u_k);
        let g = crowding(side, leg);
        let by_lambda = select(0.0, 4.0 * leg.weight.x * g.x, side.node.element == HYDROGEN);
        let by_r_k = leg.weight.y * (g.x + select(side.by_counts.x, side.by_counts.y, leg.end.element == HYDROGEN)) - by_lambda;
        let by_j = leg.weight.x * g.y * side.bond.inverse_r * (u_k - cosine * u_j) + select(0.0, by_lambda, is_real) * u_j;
        let by_k = leg.weight.x * g.y * leg.inverse_r * (u_j - cosine * u_k) + by_r_k * u_k;
        add_term(3u, side.node, side.bond.end, leg.end, side.node, mat3x3(by_bracket * by_j, by_bracket * by_k, vec3(0.0)), middle());

        let open = unsaturated(leg);
        add_stretch(side.node, leg, (weights.y + by_conjugation * open.x) * leg.weight.y);
        let by_onward = by_conjugation * leg.weight.x * open.y;
        for (var next = 0u; by_onward != 0.0 && next < bond_count(leg.end.atom); next++) {
            let onward = leg_of(leg.end, next);
            add_stretch(leg.end, onward, select(by_onward * onward.weight.y, 0.0, is_same(onward.end, side.node)));
        }
    }
}

// Adds the forces that act through an order, given the derivative of the pair's energy by it.
fn add_order_gradient(order: Order, weight: f32, is_real: bool) {
    if weight == 0.0 || (!FORCES && VIRIAL == OFF) {
        return;
    }
    add_side_gradient(order.i, weight * vec3(1.0, order.by_counts.xz), is_real);
    add_side_gradient(order.j, weight * vec3(1.0, order.by_counts.yz), is_real);
    if order.rotation != 0.0 {
        sum_dihedrals(order.i, order.j, TWIST_FORCES, weight * order.rotation);
    }
}
