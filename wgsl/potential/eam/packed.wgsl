// Reading the packed tables of src/potential/eam/packed.rs, which the step's kernels use in place of the cubics.

// Of one function, and its coarse ones. After those comes one of zeros, and then the fine ones.
override PACKED_INTERVALS: u32;
override COARSE_INTERVALS: u32;
// What turns the square of a distance into that of a count of intervals.
override COARSE_SCALE: f32;
override FINE_SCALE: f32;
// The square of the distance under which the fine intervals serve.
override FINE_BELOW: f32;

struct PackedPlace {
    interval: u32,
    argument: f32,
}

fn packed_place(square: f32) -> PackedPlace {
    let is_fine = FINE_BELOW > 0.0 && square < FINE_BELOW;
    let scaled = square * select(COARSE_SCALE, FINE_SCALE, is_fine);
    let rough = inverseSqrt(scaled);
    let start = select(f32(COARSE_INTERVALS), floor(scaled * rough), square < CUTOFF_SQUARED);
    // Adding 2^23 leaves the integer in the low bits of the mantissa.
    let interval = bitcast<u32>(start + select(0x1p23f, 0x1p23f + f32(COARSE_INTERVALS + 1u), is_fine)) - 0x4b000000u;
    return PackedPlace(interval, fma(-start, start, scaled) * rough * 0x1p-5f);
}

fn packed_index(centre: u32, end: u32, place: PackedPlace) -> u32 {
    return select(centre * ELEMENTS + end, 0u, ELEMENTS == 1u) * PACKED_INTERVALS + place.interval;
}

fn unpacked(words: vec2<u32>, place: PackedPlace) -> f32 {
    let c = vec3<f32>(bitcast<vec3<i32>>(vec3(words, words.y << 18u)));
    return abs(bitcast<f32>(words.x << 23u)) * (c.x + place.argument * (c.y + place.argument * c.z));
}
