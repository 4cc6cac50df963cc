// Vashishta's angles, for terms.wgsl and triplets.wgsl. The formula is in `src/potential/vashishta.rs`.

override ELEMENTS: u32;

// r₀², γ and r₀ for each pair of elements, then B, C and cos θ₀ for each triplet.
var<storage, read> tables: array<vec4<f32>>;

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return tables[centre * ELEMENTS + end].x;
}

fn arm_weight(centre: u32, end: u32, r: f32) -> vec2<f32> {
    let arm = tables[centre * ELEMENTS + end];
    return fading(arm.y, arm.z, r);
}

fn angular(centre: u32, j: u32, k: u32, cosine: f32) -> vec3<f32> {
    let angle = tables[ELEMENTS * ELEMENTS + (centre * ELEMENTS + j) * ELEMENTS + k];
    let bend = cosine - angle.z;
    let softening = 1.0 / (1.0 + angle.y * bend * bend);
    return angle.x * bend * softening * vec3(bend, 2.0 * softening, 0.0);
}

fn prepare_centre(site: Site, centre: u32) -> f32 {
    return 0.0;
}

fn neighbor_terms(site: Site, centre: u32, slot: u32, neighbor: Neighbor) -> NeighborTerms {
    return angle_terms(site, centre, slot, neighbor, 1.0, true);
}
