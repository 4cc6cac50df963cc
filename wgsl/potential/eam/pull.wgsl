// The embedded-atom method for pair_forces.wgsl, after embed.wgsl.

fn record_of(atom: u32) -> vec4<u32> {
    return record(1u, atom);
}

fn pull(here: vec4<u32>, there: vec4<u32>, square: f32) -> f32 {
    if square >= CUTOFF_SQUARED {
        return 0.0;
    }
    let lengths = length_and_inverse(square);
    let place = place_of(lengths.x);
    let centre = here.w & element_mask();
    let end = there.w & element_mask();
    var embedded = (bitcast<f32>(here.w) + bitcast<f32>(there.w)) * density(centre, end, place).y;
    if ELEMENTS > 1u {
        embedded = bitcast<f32>(here.w) * density(centre, end, place).y + bitcast<f32>(there.w) * density(end, centre, place).y;
    }
    return (embedded + pair_energy(centre, end, place, lengths.y).y) * lengths.y;
}
