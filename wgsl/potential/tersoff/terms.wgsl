// Tersoff's potential for terms.wgsl. A bond's scratch is its direction and its length. Its late scratch is the derivative of its
// energy by its x, and its order.

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return tables[4u * pair_index(centre, end)].x;
}

fn neighbor_scratch(centre: u32, end: u32, delta: vec3<f32>) -> vec4<f32> {
    let lengths = length_and_inverse(dot(delta, delta));
    return vec4(delta * lengths.y, lengths.x);
}

// A bond pulls on the others of its centre through its order, so that must be known of all before any force is.
fn prepare_centre(site: Site, centre: u32) -> f32 {
    let own_count = neighbor_count(site, site.lane);
    for (var slot = 0u; slot < own_count; slot++) {
        let own = scratch_at(site, centre, site.lane, slot);
        let pair = pair_index(centre, own.element);
        let j = own.numbers;
        var x = FloatingSum();
        for (var lane = 0u; lane < LANES; lane++) {
            let count = neighbor_count(site, lane) - u32(lane == site.lane);
            for (var other = 0u; other < count; other++) {
                let k = scratch_at(site, centre, lane, other + u32(lane == site.lane && other >= slot));
                x = floating_add(x, crowding(pair, k.element, dot(j.xyz, k.numbers.xyz), j.w, k.numbers.w).value);
            }
        }
        let order = bond_order(pair, floating_value(x));
        set_late_scratch(site, slot, 0u, -0.5 * parts_of(pair, j.w, 1.0 / j.w).attractive.x * order.y);
        set_late_scratch(site, slot, 1u, order.x);
    }
    share_among_lanes();
    return 0.0;
}

// The bond's vector enters its own energy V_ij, and through the angle that of each other bond, V_ik.
fn neighbor_terms(site: Site, centre: u32, slot: u32, neighbor: Neighbor) -> NeighborTerms {
    let pair = pair_index(centre, neighbor.element);
    let own = scratch_at(site, centre, site.lane, slot).numbers;
    let u_j = own.xyz;
    let r_j = own.w;
    let by_own_x = late_scratch_at(site, site.lane, slot, 0u);
    var gradient = Sum();
    var end_virial = TensorSum();
    for (var lane = 0u; lane < LANES; lane++) {
        let count = neighbor_count(site, lane) - u32(lane == site.lane);
        for (var other = 0u; other < count; other++) {
            let other_slot = other + u32(lane == site.lane && other >= slot);
            let scratch = scratch_at(site, centre, lane, other_slot);
            let u_k = scratch.numbers.xyz;
            let r_k = scratch.numbers.w;
            let by_other_x = late_scratch_at(site, lane, other_slot, 0u);
            let cosine = dot(u_j, u_k);
            let of_own = crowding(pair, scratch.element, cosine, r_j, r_k);
            let of_other = crowding(pair_index(centre, scratch.element), neighbor.element, cosine, r_k, r_j);
            let turning = (u_k - cosine * u_j) * (1.0 / r_j);
            let by_cosine = by_own_x * of_own.by_cosine + by_other_x * of_other.by_cosine;
            let by_j = (by_own_x * of_own.by_r_j + by_other_x * of_other.by_r_k) * u_j + by_cosine * turning;
            gradient = sum_add(gradient, vec4(by_j, 0.0));
            if VIRIAL == PER_ATOM {
                let by_k = (by_own_x * of_own.by_r_k + by_other_x * of_other.by_r_j) * u_k + by_cosine / r_k * (u_j - cosine * u_k);
                end_virial = tensor_add(end_virial, tensor_mix(outer(r_j * u_j, by_j / -3.0), -1.0 / 3.0, outer(r_k * u_k, by_k)));
            }
            if VIRIAL == CENTROID {
                // Each bond's energy has its centroid half way along it.
                let through_other = by_other_x * (of_other.by_r_k * u_j + of_other.by_cosine * turning);
                let beyond = outer(0.5 * (r_j * u_j - r_k * u_k), through_other);
                end_virial = tensor_add(end_virial, tensor_mix(outer(r_j * u_j, -0.5 * by_j), -1.0, beyond));
            }
        }
    }
    let parts = parts_of(pair, r_j, 1.0 / r_j);
    let radial = 0.5 * (parts.repulsive - late_scratch_at(site, site.lane, slot, 1u) * parts.attractive);
    let stretch = radial.y * u_j;
    return NeighborTerms(sum_value(gradient).xyz + stretch, radial.x, 0.5 * radial.x, tensor_mix(tensor_value(end_virial), -0.5, outer(r_j * u_j, stretch)));
}
