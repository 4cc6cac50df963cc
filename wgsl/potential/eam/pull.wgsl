// The embedded-atom method for pair_forces.wgsl and pair_measures.wgsl, after embed.wgsl.

// ρ′/r and φ′/r.
var<storage, read> path_tables: array<vec4<u32>>;

fn record_of(atom: u32) -> vec4<u32> {
    return record(1u, atom);
}

fn pull(here: vec4<u32>, there: vec4<u32>, square: f32) -> f32 {
    let place = packed_place(square);
    let centre = here.w & element_mask();
    let end = there.w & element_mask();
    let slopes = path_tables[packed_index(centre, end, place)];
    let received = unpacked(slopes.xy, place);
    var embedded = (bitcast<f32>(here.w) + bitcast<f32>(there.w)) * received;
    if ELEMENTS > 1u {
        let given = unpacked(path_tables[packed_index(end, centre, place)].xy, place);
        embedded = bitcast<f32>(here.w) * received + bitcast<f32>(there.w) * given;
    }
    return embedded + unpacked(slopes.zw, place);
}

// Energies come from the cubics, whose values are more exact than the packed ones.
fn pair_share(here: vec4<u32>, there: vec4<u32>, square: f32) -> vec2<f32> {
    if square >= CUTOFF_SQUARED {
        return vec2(0.0);
    }
    let lengths = length_and_inverse(square);
    let place = place_of(lengths.x);
    let centre = here.w & element_mask();
    let end = there.w & element_mask();
    return vec2(0.5 * pair_energy(centre, end, place, lengths.y).x, density(centre, end, place).x);
}

fn own_energy(here: vec4<u32>, total_density: f32) -> f32 {
    return embedding(here.w & element_mask(), total_density).x;
}
