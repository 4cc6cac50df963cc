// Terms of an angle, g(r_ij) g(r_ik) h(cos θ_jik), for a potential that uses terms.wgsl with stored scratch. It gives
//     fn arm_weight(centre: u32, end: u32, r: f32) -> vec2<f32>                   g and its slope, and
//     fn angular(centre: u32, j: u32, k: u32, cosine: f32) -> vec3<f32>    h, its slope, and a function of its own.

// An arm's direction, and its g.
fn neighbor_scratch(centre: u32, end: u32, delta: vec3<f32>) -> vec4<f32> {
    let lengths = length_and_inverse(dot(delta, delta));
    return vec4(delta * lengths.y, arm_weight(centre, end, lengths.x).x);
}

// For an arm of this lane, the sum over the others of g g times what `angular` gives.
fn sum_over_angles(site: Site, centre: u32, slot: u32) -> vec3<f32> {
    let j = scratch_at(site, centre, site.lane, slot);
    var total = Sum();
    for (var lane = 0u; lane < LANES && j.numbers.w != 0.0; lane++) {
        let count = neighbor_count(site, lane) - u32(lane == site.lane);
        for (var other = 0u; other < count; other++) {
            let k = scratch_at(site, centre, lane, other + u32(lane == site.lane && other >= slot));
            if k.numbers.w != 0.0 {
                let h = angular(centre, j.element, k.element, dot(j.numbers.xyz, k.numbers.xyz));
                total = sum_add(total, vec4(j.numbers.w * k.numbers.w * h, 0.0));
            }
        }
    }
    return sum_value(total).xyz;
}

// What an arm adds through its angles, each of which is met from both its arms, times a factor. The three atoms share the virial
// equally. If `has_energy`, they share the energy too; otherwise that is part of a function of the centre's whole neighbourhood.
fn angle_terms(site: Site, centre: u32, slot: u32, neighbor: Neighbor, factor: f32, has_energy: bool) -> NeighborTerms {
    let lengths = length_and_inverse(dot(neighbor.delta, neighbor.delta));
    let u_j = neighbor.delta * lengths.y;
    let g_j = factor * arm_weight(centre, neighbor.element, lengths.x);
    let energy_share = select(0.0, 1.0 / 3.0, has_energy);
    var total = Sum();
    // Σ r_k ⊗ f_k, or about centroids, −Σ r_k ⊗ f_j.
    var far = TensorSum();
    for (var lane = 0u; lane < LANES && any(g_j != vec2(0.0)); lane++) {
        let count = neighbor_count(site, lane) - u32(lane == site.lane);
        for (var other = 0u; other < count; other++) {
            let other_slot = other + u32(lane == site.lane && other >= slot);
            let k = scratch_at(site, centre, lane, other_slot);
            if k.numbers.w == 0.0 {
                continue;
            }
            let u_k = k.numbers.xyz;
            let cosine = dot(u_j, u_k);
            let h = angular(centre, neighbor.element, k.element, cosine);
            let by_j = k.numbers.w * (h.x * g_j.y * u_j + h.y * g_j.x * lengths.y * (u_k - cosine * u_j));
            total = sum_add(total, vec4(by_j, g_j.x * k.numbers.w * h.x));
            if VIRIAL == PER_ATOM {
                let delta = neighbor_at(site, lane, other_slot).delta;
                let of_k = length_and_inverse(dot(delta, delta));
                let g_k = arm_weight(centre, k.element, of_k.x);
                far = tensor_add(far, outer(delta, -g_j.x * (h.x * g_k.y * u_k + h.y * g_k.x * of_k.y * (u_j - cosine * u_k))));
            }
            if VIRIAL == CENTROID {
                far = tensor_add(far, outer(neighbor_at(site, lane, other_slot).delta, by_j));
            }
        }
    }
    let sums = sum_value(total);
    let shares = select(vec2(1.0 / 3.0), vec2(1.0 - energy_share, energy_share), VIRIAL == CENTROID);
    let end_virial = tensor_mix(outer(neighbor.delta, -shares.x * sums.xyz), shares.y, tensor_value(far));
    return NeighborTerms(sums.xyz, 1.5 * energy_share * sums.w, energy_share * sums.w, end_virial);
}
