// EDIP, for terms.wgsl and triplets.wgsl. The formulas are in `src/potential/edip.rs`.

override EDIP_A: f32;
override EDIP_B: f32;
override EDIP_CUTOFFA: f32;
override EDIP_CUTOFFC: f32;
override EDIP_ALPHA: f32;
override EDIP_BETA: f32;
override EDIP_ETA: f32;
override EDIP_GAMMA: f32;
override EDIP_LAMBDA: f32;
override EDIP_MU: f32;
override EDIP_RHO: f32;
override EDIP_SIGMA: f32;
override EDIP_Q0: f32;
override EDIP_U1: f32;
override EDIP_U2: f32;
override EDIP_U3: f32;
override EDIP_U4: f32;

// What follows from the centre's Z: exp(−β Z²), Q, and τ with its slope.
var<private> order: f32;
var<private> stiffness: f32;
var<private> tau: vec2<f32>;
// The energy's derivative by Z, after the same with each term times the mean place of its energy.
var<private> by_coordination: vec4<f32>;

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return EDIP_CUTOFFA * EDIP_CUTOFFA;
}

// f.
fn counts_for(r: f32) -> vec2<f32> {
    let x = max(r - EDIP_CUTOFFC, 0.0) / (EDIP_CUTOFFA - EDIP_CUTOFFC);
    let inverse = 1.0 / min(x * x * x - 1.0, -1e-12);
    let value = exponential(EDIP_ALPHA * x * x * x * inverse);
    return vec2(value, -3.0 * value * EDIP_ALPHA * x * x * inverse * inverse / (EDIP_CUTOFFA - EDIP_CUTOFFC));
}

fn arm_weight(centre: u32, end: u32, r: f32) -> vec2<f32> {
    return fading(EDIP_GAMMA, EDIP_CUTOFFA, r);
}

// The third is h's derivative by Z.
fn angular(centre: u32, j: u32, k: u32, cosine: f32) -> vec3<f32> {
    let bend = cosine + tau.x;
    let w = stiffness * bend * bend;
    let well = exponential(-w);
    let slope = 2.0 * stiffness * bend;
    return EDIP_LAMBDA * vec3(1.0 - well + EDIP_ETA * w, (well + EDIP_ETA) * vec2(slope, slope * tau.y - EDIP_MU * w));
}

fn prepare_centre(site: Site, centre: u32) -> f32 {
    let count = neighbor_count(site, site.lane);
    var total = Sum();
    for (var slot = 0u; slot < count; slot++) {
        let delta = neighbor_at(site, site.lane, slot).delta;
        total = sum_add(total, vec4(counts_for(length_and_inverse(dot(delta, delta)).x).x, 0.0, 0.0, 0.0));
    }
    let z = lane_total(site.local, total).x;
    order = exponential(-EDIP_BETA * z * z);
    stiffness = EDIP_Q0 * exponential(-EDIP_MU * z);
    tau = vec2(EDIP_U1, 0.0) + decay(EDIP_U2 * EDIP_U3, EDIP_U4, z) - decay(EDIP_U2, 2.0 * EDIP_U4, z);
    total = Sum();
    for (var slot = 0u; slot < count; slot++) {
        let delta = neighbor_at(site, site.lane, slot).delta;
        let cut = fading(EDIP_SIGMA, EDIP_CUTOFFA, length_and_inverse(dot(delta, delta)).x).x;
        let of_pair = 2.0 * EDIP_A * EDIP_BETA * z * order * cut;
        let of_angles = sum_over_angles(site, centre, slot).z;
        total = sum_add(total, vec4((0.5 * of_pair + of_angles / 3.0) * delta, of_pair + 0.5 * of_angles));
    }
    by_coordination = lane_total(site.local, total);
    return 0.0;
}

fn neighbor_terms(site: Site, centre: u32, slot: u32, neighbor: Neighbor) -> NeighborTerms {
    let lengths = length_and_inverse(dot(neighbor.delta, neighbor.delta));
    let direction = neighbor.delta * lengths.y;
    let repulsion = power(EDIP_B * lengths.y, EDIP_RHO);
    let pair = EDIP_A * product(vec2(repulsion - order, -EDIP_RHO * repulsion * lengths.y), fading(EDIP_SIGMA, EDIP_CUTOFFA, lengths.x));
    let of_coordination = counts_for(lengths.x).y * direction;
    let terms = with_pair(angle_terms(site, centre, slot, neighbor, 1.0, true), neighbor.delta, 0.0, by_coordination.w * of_coordination);
    var end_virial = tensor_mix(terms.end_virial, -0.5, outer(neighbor.delta, pair.y * direction));
    if VIRIAL == CENTROID {
        end_virial = tensor_mix(end_virial, 1.0, outer(by_coordination.xyz, of_coordination));
    }
    return NeighborTerms(terms.gradient + pair.y * direction, terms.energy + pair.x, terms.end_energy + 0.5 * pair.x, end_virial);
}
