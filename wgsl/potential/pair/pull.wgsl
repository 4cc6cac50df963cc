// A function of the distance, as terms.wgsl describes it, for pair_forces.wgsl and pair_measures.wgsl.

var<storage, read> positions: array<vec4<u32>>;

fn record_of(atom: u32) -> vec4<u32> {
    return positions[atom];
}

fn within_cutoff(here: vec4<u32>, there: vec4<u32>, square: f32) -> vec2<f32> {
    let is_near = square < cutoff_squared(element_of(here), element_of(there));
    return select(vec2(0.0), pair_energy(element_of(here), element_of(there), square), is_near);
}

fn pull(here: vec4<u32>, there: vec4<u32>, square: f32) -> f32 {
    return within_cutoff(here, there, square).y;
}

fn pair_share(here: vec4<u32>, there: vec4<u32>, square: f32) -> vec2<f32> {
    return vec2(0.5 * within_cutoff(here, there, square).x, 0.0);
}

fn own_energy(here: vec4<u32>, unused: f32) -> f32 {
    return 0.0;
}
