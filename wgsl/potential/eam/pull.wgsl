// The embedded-atom method for pair_forces.wgsl, after embed.wgsl.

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
