// `meam/spline`, for terms.wgsl and triplets.wgsl. The formula is in `src/potential/meam_spline.rs`.

override ELEMENTS: u32;
override CUTOFF: f32;

// For each element, U(0) and the distance from which f is 0. The curves are every ρ, U, f, φ and g, in that order.
var<storage, read> tables: array<vec4<f32>>;

var<private> by_density: f32;

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return CUTOFF * CUTOFF;
}

fn arm_weight(centre: u32, end: u32, r: f32) -> vec2<f32> {
    return select(vec2(0.0), curve(2u * ELEMENTS + end, r), r < tables[end].y);
}

fn angular(centre: u32, j: u32, k: u32, cosine: f32) -> vec3<f32> {
    return vec3(curve((3u + ELEMENTS) * ELEMENTS + select(j * ELEMENTS + k, 0u, ELEMENTS == 1u), cosine), 0.0);
}

fn prepare_centre(site: Site, centre: u32) -> f32 {
    let count = neighbor_count(site, site.lane);
    var total = Sum();
    for (var slot = 0u; slot < count; slot++) {
        let end = neighbor_at(site, site.lane, slot);
        let density = curve(end.element, length_and_inverse(dot(end.delta, end.delta)).x).x;
        total = sum_add(total, vec4(density + 0.5 * sum_over_angles(site, centre, slot).x, 0.0, 0.0, 0.0));
    }
    let embedding = curve(ELEMENTS + centre, lane_total(site.local, total).x);
    by_density = embedding.y;
    return embedding.x - tables[centre].x;
}

fn neighbor_terms(site: Site, centre: u32, slot: u32, neighbor: Neighbor) -> NeighborTerms {
    let lengths = length_and_inverse(dot(neighbor.delta, neighbor.delta));
    let half_pair = 0.5 * curve((3u + centre) * ELEMENTS + neighbor.element, lengths.x);
    let gradient = (half_pair.y + by_density * curve(neighbor.element, lengths.x).y) * lengths.y * neighbor.delta;
    return with_pair(angle_terms(site, centre, slot, neighbor, by_density, false), neighbor.delta, half_pair.x, gradient);
}
