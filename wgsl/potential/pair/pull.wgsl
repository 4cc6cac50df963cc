// A pair function for pair_forces.wgsl and pair_measures.wgsl.

var<storage, read> positions: array<vec4<u32>>;

fn record_of(atom: u32) -> vec4<u32> {
    return positions[atom];
}

fn pull(here: vec4<u32>, there: vec4<u32>, square: f32) -> f32 {
    let pair = pair_of(element_of(here), element_of(there));
    return select(0.0, pair_function(pair.coefficients, square).y, square < pair.cutoff_squared);
}

fn pair_share(here: vec4<u32>, there: vec4<u32>, square: f32) -> vec2<f32> {
    let pair = pair_of(element_of(here), element_of(there));
    return vec2(select(0.0, 0.5 * (pair_function(pair.coefficients, square).x - pair.shift), square < pair.cutoff_squared), 0.0);
}

fn own_energy(here: vec4<u32>, unused: f32) -> f32 {
    return 0.0;
}
