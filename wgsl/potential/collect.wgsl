// The step's side of the general path: takes the force that scatter.wgsl has accumulated, and clears it.

override FORCE_SCALE: f32;

var<storage, read_write> accumulators: array<vec2<u32>>;

var<storage, read> bonds: array<u32>;

fn take_component(index: u32) -> f32 {
    let sum = accumulators[index];
    accumulators[index] = vec2(0u);
    return fixed_to_float(sum) / FORCE_SCALE;
}

fn potential_force(site: Site) -> vec3<f32> {
    if !leads(site) {
        return vec3(0.0);
    }
    let plane = system.atoms;
    return vec3(take_component(site.atom), take_component(plane + site.atom), take_component(2u * plane + site.atom));
}
