// Imposing a cell that the host has worked out for the step.
// Its structs are in src/dynamics/fixes/deform.rs.

fn imposed(now: Wide, chosen: vec3<u32>, first: u32) -> Wide {
    return Wide(select(now.low, tick_words(first), chosen > vec3(0u)), select(now.high, tick_words(first + 3u), chosen > vec3(0u)));
}

// The tick has 18 words from `first`: the low and the high words of origin, lengths and tilts.
fn deform_cell(fix: Deform, first: u32) {
    let now = geometry;
    let origin = imposed(now.exact_origin, fix.origin, first);
    set_period(origin, imposed(now.exact_length, fix.lengths, first + 6u), imposed(now.exact_tilt, fix.tilt, first + 12u));
}

fn deform_flow(flow: ptr<function, Flow>, first: u32) {
    *flow = Flow(Upper(tick_vector(first), tick_vector(first + 3u)), tick_vector(first + 6u));
}
