// The step's side of pair_forces.wgsl.

fn potential_force(site: Site) -> vec3<f32> {
    return bitcast<vec3<f32>>(record(0u, site.atom).xyz);
}
