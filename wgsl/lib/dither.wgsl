// Rounding that is right on average, for changes that are too small for the number that they are added to.
// Rounding to the nearest would lose all of them, or get each wrong in the same way. Needs sum.wgsl.

// The same value, after a trip through its bits, across which fast-math cannot regroup a sum. `zero` must be 0, and
// come from a buffer so that the compiler does not know it.
fn as_stored(value: vec3<f32>, zero: u32) -> vec3<f32> {
    return bitcast<vec3<f32>>(bitcast<vec3<u32>>(value) ^ vec3(zero));
}

// value + change, rounded up or down as the high bits of `random` decide.
fn add_dithered(value: vec3<f32>, change: vec3<f32>, random: vec3<u32>, zero: u32) -> vec3<f32> {
    let chance = vec3<f32>(bitcast<vec3<i32>>(random) >> vec3(8u)) * 0x1p-24f;
    let last_bit = bitcast<vec3<f32>>(bitcast<vec3<u32>>(value) & vec3(0x7f800000u)) * 0x1p-23f;
    return value + as_stored(select(fma(chance, last_bit, change), vec3(0.0), change == vec3(0.0)), zero);
}

// A move of under 2^30 position words, as whole words. The fraction is added as if it had been the same in all steps so
// far and had started from `phase`, which counts in 2^-22. So a steady motion, however slow, stays within a word of its line.
fn whole_words(words: vec3<f32>, steps_taken: u32, phase: u32) -> vec3<i32> {
    let whole = round(words);
    let fraction = nearest_integer(vec4((words - whole) * 0x1p22f, 0.0)).xyz;
    let owed = (bitcast<vec3<u32>>(fraction) * steps_taken + phase) & vec3(0x3fffffu);
    return vec3<i32>(whole) + ((bitcast<vec3<i32>>(owed) + fraction) >> vec3(22u));
}
