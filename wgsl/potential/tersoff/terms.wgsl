// Tersoff's potential for terms.wgsl. A bond's note is its vector, and then the derivative of its energy by its x.

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return tables[4u * pair_index(centre, end)].x;
}

fn bond_note(centre: u32, end: u32, delta: vec3<f32>) -> vec4<f32> {
    return vec4(delta, 0.0);
}

struct Leg {
    direction: vec3<f32>,
    r: f32,
    inverse_r: f32,
}

fn leg_of(delta: vec3<f32>) -> Leg {
    let lengths = length_and_inverse(dot(delta, delta));
    return Leg(delta * lengths.y, lengths.x, lengths.y);
}

// A bond pulls on the others of its centre through its order, so that must be known of all before any force is.
fn prepare_centre(site: Site, centre: u32) -> f32 {
    let own_count = bond_count(site, site.lane);
    for (var slot = 0u; slot < own_count; slot++) {
        let own = note_at(site, centre, site.lane, slot);
        let pair = pair_index(centre, own.element);
        let j = leg_of(own.numbers.xyz);
        var x = FloatingSum();
        for (var lane = 0u; lane < LANES; lane++) {
            let count = bond_count(site, lane);
            for (var other_slot = 0u; other_slot < count; other_slot++) {
                if lane != site.lane || other_slot != slot {
                    let other = note_at(site, centre, lane, other_slot);
                    let k = leg_of(other.numbers.xyz);
                    x = floating_add(x, crowding(pair, other.element, dot(j.direction, k.direction), j.r, k.r).value);
                }
            }
        }
        revise_note(site, slot, -0.5 * parts_of(pair, j.r, j.inverse_r).attractive.x * bond_order(pair, floating_value(x)).y);
    }
    share_among_lanes();
    return 0.0;
}

// The bond's vector enters its own energy V_ij, and through the angle that of each other bond, V_ik.
fn bond_terms(site: Site, centre: u32, slot: u32, bond: Bond) -> BondTerms {
    let pair = pair_index(centre, bond.element);
    let own = note_at(site, centre, site.lane, slot).numbers;
    let j = leg_of(own.xyz);
    var x = FloatingSum();
    var gradient = Sum();
    var end_virial = TensorSum();
    for (var lane = 0u; lane < LANES; lane++) {
        let count = bond_count(site, lane);
        for (var other_slot = 0u; other_slot < count; other_slot++) {
            if lane == site.lane && other_slot == slot {
                continue;
            }
            let other = note_at(site, centre, lane, other_slot);
            let k = leg_of(other.numbers.xyz);
            let cosine = dot(j.direction, k.direction);
            let of_own = crowding(pair, other.element, cosine, j.r, k.r);
            let of_other = crowding(pair_index(centre, other.element), bond.element, cosine, k.r, j.r);
            x = floating_add(x, of_own.value);
            let turning = (k.direction - cosine * j.direction) * j.inverse_r;
            let by_cosine = own.w * of_own.by_cosine + other.numbers.w * of_other.by_cosine;
            let by_j = (own.w * of_own.by_r_j + other.numbers.w * of_other.by_r_k) * j.direction + by_cosine * turning;
            gradient = sum_add(gradient, vec4(by_j, 0.0));
            if VIRIAL == PER_ATOM {
                let stretch = own.w * of_own.by_r_k + other.numbers.w * of_other.by_r_j;
                let by_k = stretch * k.direction + by_cosine * k.inverse_r * (j.direction - cosine * k.direction);
                end_virial = tensor_add(end_virial, tensor_mix(outer(own.xyz, by_j / -3.0), -1.0 / 3.0, outer(other.numbers.xyz, by_k)));
            }
            if VIRIAL == CENTROID {
                // Each bond's energy has its centroid half way along it.
                let through_other = other.numbers.w * (of_other.by_r_k * j.direction + of_other.by_cosine * turning);
                let beyond = outer(0.5 * (own.xyz - other.numbers.xyz), through_other);
                end_virial = tensor_add(end_virial, tensor_mix(outer(own.xyz, -0.5 * by_j), -1.0, beyond));
            }
        }
    }
    let parts = parts_of(pair, j.r, j.inverse_r);
    let radial = 0.5 * (parts.repulsive - bond_order(pair, floating_value(x)).x * parts.attractive);
    let stretch = radial.y * j.direction;
    return BondTerms(sum_value(gradient).xyz + stretch, radial.x, 0.5 * radial.x, tensor_mix(tensor_value(end_virial), -0.5, outer(own.xyz, stretch)));
}
