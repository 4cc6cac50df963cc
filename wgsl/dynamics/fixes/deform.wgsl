// Imposing a cell that the host has worked out for the step.
// Its structs are in src/dynamics/fixes/deform.rs.

fn imposed(now: Wide, chosen: vec3<u32>, first: u32) -> Wide {
    let low = vec3(tick_word(first), tick_word(first + 1u), tick_word(first + 2u));
    let high = vec3(tick_word(first + 3u), tick_word(first + 4u), tick_word(first + 5u));
    return Wide(select(now.low, low, chosen > vec3(0u)), select(now.high, high, chosen > vec3(0u)));
}

fn wide_difference(a: Wide, b: Wide) -> vec3<f32> {
    return wide_value(Wide(a.low - b.low, a.high - b.high - vec3<u32>(a.low < b.low)));
}

// The tick has 18 words from `first`: the low and the high words of origin, lengths and tilts.
fn deform_cell(fix: Deform, memory: ptr<function, DeformMemory>, first: u32) {
    let now = geometry;
    let origin = imposed(now.exact_origin, fix.origin, first);
    let lengths = imposed(now.exact_length, fix.lengths, first + 6u);
    let tilt = imposed(now.exact_tilt, fix.tilt, first + 12u);
    *memory = DeformMemory(wide_difference(origin, now.exact_origin), Upper(wide_difference(lengths, now.exact_length), wide_difference(tilt, now.exact_tilt)));
    set_period(origin, lengths, tilt);
}

// Takes an atom that is not to follow the cell back to where it was.
fn stay_behind(memory: DeformMemory, followers: u32) {
    if !is_in(followers) {
        displace(-memory.shift - upper_apply(memory.change, vec3<f32>(atom.position.xyz) * 0x1p-32f));
    }
}
