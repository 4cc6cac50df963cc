// The angular-dependent potential for terms.wgsl. The formula is in `src/potential/eam/adp.rs`. Each pair of elements has two
// curves, u and w.

var<private> embedding_slope: f32;
var<private> dipole: vec3<f32>;
// Without its trace.
var<private> quadrupole: mat3x3<f32>;

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return CUTOFF_SQUARED;
}

// u and w, each with its slope.
fn polar_weights(centre: u32, end: u32, r: f32) -> vec4<f32> {
    let first = 2u * select(centre * ELEMENTS + end, 0u, ELEMENTS == 1u);
    return vec4(curve_within(first, r).xy, curve_within(first + 1u, r).xy);
}

fn prepare_centre(site: Site, centre: u32) -> f32 {
    var dipole_and_density = Sum();
    var second = TensorSum();
    let count = neighbor_count(site, site.lane);
    for (var slot = 0u; slot < count; slot++) {
        let end = neighbor_at(site, site.lane, slot);
        let r = length_and_inverse(dot(end.delta, end.delta)).x;
        let weights = polar_weights(centre, end.element, r);
        dipole_and_density = sum_add(dipole_and_density, vec4(weights.x * end.delta, density(centre, end.element, place_of(r)).x));
        second = tensor_add(second, outer(end.delta, weights.z * end.delta));
    }
    let first = lane_total(site.local, dipole_and_density);
    let with_trace = lane_total(site.local, second.diagonal).xyz;
    let diagonal = with_trace - dot(with_trace, vec3(1.0 / 3.0));
    let shear = lane_total(site.local, second.shear).xyz;
    let found = embedding(centre, first.w);
    embedding_slope = found.y;
    dipole = first.xyz;
    quadrupole = mat3x3(vec3(diagonal.x, shear.xy), vec3(shear.x, diagonal.y, shear.z), vec3(shear.yz, diagonal.z));
    return found.x + 0.5 * (dot(dipole, dipole) + dot(diagonal, diagonal)) + dot(shear, shear);
}

fn neighbor_terms(site: Site, centre: u32, slot: u32, neighbor: Neighbor) -> NeighborTerms {
    let d = neighbor.delta;
    let lengths = length_and_inverse(dot(d, d));
    let place = place_of(lengths.x);
    let half_pair = 0.5 * pair_energy(centre, neighbor.element, place, lengths.y);
    let weights = polar_weights(centre, neighbor.element, lengths.x);
    let turned = quadrupole * d;
    let stretch = embedding_slope * density(centre, neighbor.element, place).y + half_pair.y + weights.y * dot(dipole, d) + weights.w * dot(turned, d);
    return with_pair(NeighborTerms(), d, half_pair.x, stretch * lengths.y * d + weights.x * dipole + 2.0 * weights.z * turned);
}
