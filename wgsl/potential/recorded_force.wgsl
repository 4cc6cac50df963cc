// The step's side of pair_forces.wgsl.

var<storage, read> neighbors: array<u32>;

fn potential_force(site: Site) -> vec3<f32> {
    return bitcast<vec3<f32>>(record(0u, site.atom).xyz);
}
