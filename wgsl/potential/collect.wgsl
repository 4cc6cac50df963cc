// The step's side of the general path: takes the force that deposit.wgsl has accumulated, and clears it.

var<storage, read_write> accumulators: array<i32>;

fn take_planes(first: u32, atom: u32) -> vec4<i32> {
    let places = vec3(first, first + 1u, first + 2u) * this_system().slots + atom;
    let words = vec4(accumulators[places.x], accumulators[places.y], accumulators[places.z], 0);
    if any(words != vec4(0)) {
        accumulators[places.x] = 0;
        accumulators[places.y] = 0;
        accumulators[places.z] = 0;
    }
    return words;
}

fn potential_force(site: Site) -> vec3<f32> {
    if !leads(site) {
        return vec3(0.0);
    }
    return unscaled_value(Sum(take_planes(3u, site.atom), take_planes(0u, site.atom))).xyz / FORCE_SCALE;
}
