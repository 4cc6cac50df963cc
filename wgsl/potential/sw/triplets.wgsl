// Stillinger-Weber for any number of elements, by explicit triplets. See terms.wgsl for its place.

// Two entries for each pair of elements, then one for each triplet.
var<storage, read> tables: array<vec4<f32>>;

fn pair_of(centre: u32, end: u32) -> Pair {
    if ONE_TYPE {
        return sole_pair();
    }
    let first = tables[2u * (centre * ELEMENTS + end)];
    let second = tables[2u * (centre * ELEMENTS + end) + 1u];
    return Pair(first.x, first.y, first.z, first.w, second.x, second.y, second.z, second.w);
}

fn angle_of(centre: u32, j: u32, k: u32) -> Angle {
    if ONE_TYPE {
        return Angle(SW_STIFFNESS, SW_COS0);
    }
    let entry = tables[2u * ELEMENTS * ELEMENTS + (centre * ELEMENTS + j) * ELEMENTS + k];
    return Angle(entry.x, entry.y);
}

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return pair_of(centre, end).cutoff_squared;
}

// A bond's direction and its weight.
fn neighbor_scratch(centre: u32, end: u32, delta: vec3<f32>) -> vec4<f32> {
    let pair = pair_of(centre, end);
    let span = span_of(pair, delta);
    return vec4(span.direction, weight(pair, span).value);
}

fn prepare_centre(site: Site, centre: u32) -> f32 {
    return 0.0;
}

fn switched(bend: f32) -> f32 {
    if SWITCH_WIDTH == 0.0 {
        return bend;
    }
    let root = quarter_sine(saturate((SWITCH_END - abs(bend)) / max(SWITCH_WIDTH, 1e-12)));
    return bend * root * root;
}

// The centre takes half of the pair term, and the end the other half when it is the centre in turn.
// A triplet is met once from each of its ends, and shared in thirds.
fn neighbor_terms(site: Site, centre: u32, slot: u32, neighbor: Neighbor) -> NeighborTerms {
    let pair = pair_of(centre, neighbor.element);
    let j = span_of(pair, neighbor.delta);
    let g_j = weight(pair, j);

    // Over the other bonds: Σ λε g_k Δ (u_k − u_j cos θ) and Σ λε g_k Δ², with Δ = cos θ − cos θ₀.
    var angular = Sum();
    // Σ r_k ⊗ f_k, or about centroids, −Σ r_k ⊗ f_j.
    var far = TensorSum();
    for (var lane = 0u; lane < LANES; lane++) {
        let count = neighbor_count(site, lane) - u32(lane == site.lane);
        for (var other = 0u; other < count; other++) {
            let other_slot = other + u32(lane == site.lane && other >= slot);
            let scratch = scratch_at(site, centre, lane, other_slot);
            let u_k = scratch.numbers.xyz;
            let angle = angle_of(centre, neighbor.element, scratch.element);
            let cosine = dot(j.direction, u_k);
            let bend = switched(cosine - angle.cos0);
            let strength = angle.stiffness * bend;
            angular = sum_add(angular, strength * scratch.numbers.w * vec4(u_k - cosine * j.direction, bend));
            if VIRIAL == PER_ATOM {
                let delta = neighbor_at(site, lane, other_slot).delta;
                let k = span_of(pair_of(centre, scratch.element), delta);
                let g_k = weight(pair_of(centre, scratch.element), k);
                let turning = 2.0 * g_k.value * k.inverse_r * (j.direction - cosine * u_k);
                far = tensor_add(far, outer(delta, -strength * g_j.value * (g_k.slope * bend * u_k + turning)));
            }
            if VIRIAL == CENTROID {
                let turning = 2.0 * g_j.value * j.inverse_r * (u_k - cosine * j.direction);
                let gradient = strength * scratch.numbers.w * (g_j.slope * bend * j.direction + turning);
                far = tensor_add(far, outer(neighbor_at(site, lane, other_slot).delta, gradient));
            }
        }
    }
    let sums = sum_value(angular);
    let three_body = g_j.slope * sums.w * j.direction + 2.0 * g_j.value * j.inverse_r * sums.xyz;
    let triplet_energy = g_j.value * sums.w;
    let phi = two_body(pair, j);
    let half_pair = 0.5 * phi.slope * j.direction;
    // A triplet's centroid is at (r_j + r_k) / 3, and that of the half pair at the centre.
    let near = select(three_body / 3.0, three_body * (2.0 / 3.0) + half_pair, VIRIAL == CENTROID);
    let end_virial = tensor_mix(outer(neighbor.delta, -near), 1.0 / 3.0, tensor_value(far));
    return NeighborTerms(three_body + half_pair, 0.5 * (phi.value + triplet_energy), triplet_energy / 3.0, end_virial);
}
