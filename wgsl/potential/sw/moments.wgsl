// The fast path, first half: the moments of each atom's bonds.
//
// With bond directions u and weights g, which here include their factors of λε, let S₀ = Σ g, S₁ = Σ g u and
// S₂ = Σ g u⊗u, and from them M = S₂ + cos²θ₀ S₀ I and T = cos θ₀ S₁. An atom's three records are its position and T.x;
// M's diagonal and T.y; and M's xy, xz, yz and T.z. moment_forces.wgsl makes the forces from them.

// A power of two that takes the largest weight to 2^25 at most.
override WEIGHT_SCALE: f32;

var<private> diagonal: vec4<i32>;
var<private> shear: vec4<i32>;
// S₁, and S₀ / 1024, which stays in range when the other sums would not.
var<private> first: vec4<i32>;

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return coupling_of(centre, end).pair.cutoff_squared;
}

fn found_neighbor(site: Site, elements: vec2<u32>, delta: vec3<f32>) {
    let coupling = coupling_of(elements.x, elements.y);
    let span = span_of(coupling.pair, delta);
    let u = span.direction;
    let weighted = weight(coupling.pair, span).value * (coupling.factor * WEIGHT_SCALE) * u;
    let squares = vec3<i32>(weighted * u);
    diagonal += vec4(squares, 0);
    shear += vec4(vec3<i32>(weighted.xxy * u.yzz), 0);
    first += vec4(vec3<i32>(weighted), ((squares.x + squares.y + squares.z) >> 10u) + 1);
}

@compute @workgroup_size(GROUP_SIZE)
fn moments(invocation: Invocation) {
    let site = locate(invocation);
    let here = positions[site.atom];
    find_neighbors(site, here);
    let s1 = across_lanes(site.local, first);
    let s2_diagonal = vec3<f32>(across_lanes(site.local, diagonal).xyz) / WEIGHT_SCALE;
    let s2_shear = vec3<f32>(across_lanes(site.local, shear).xyz) / WEIGHT_SCALE;
    if leads(site) {
        let s0 = s2_diagonal.x + s2_diagonal.y + s2_diagonal.z;
        let cos0 = coupling_of(element_of(here), 0u).cos0;
        let t = bitcast<vec3<u32>>(vec3<f32>(s1.xyz) * (cos0 / WEIGHT_SCALE));
        set_record(0u, site.atom, vec4(here.xyz, t.x));
        set_record(1u, site.atom, vec4(bitcast<vec3<u32>>(s2_diagonal + cos0 * cos0 * s0), t.y));
        set_record(2u, site.atom, vec4(bitcast<vec3<u32>>(s2_shear), t.z));
        if s1.w >= (1 << 21u) {
            fail_now(OUT_OF_RANGE, site.atom);
        }
    }
}
