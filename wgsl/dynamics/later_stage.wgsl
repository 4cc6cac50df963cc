// Stands in for the potential in the stages after the first.

fn potential_force(site: Site) -> vec3<f32> {
    return vec3(0.0);
}
