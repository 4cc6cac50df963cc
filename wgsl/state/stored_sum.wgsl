// Reading a sum that tally.wgsl has left in `status.words`, by its place.

fn limb_at(word: u32) -> f32 {
    return fixed_to_float(vec2(atomicLoad(&status.words[word]), atomicLoad(&status.words[word + 1u])));
}

fn stored_sum(index: u32) -> f32 {
    let word = 8u * index;
    let limbs = vec4(limb_at(word), limb_at(word + 2u), limb_at(word + 4u), limb_at(word + 6u));
    return dot(limbs, vec4(0x1p54f, 0x1p32f, 0x1p10f, 0x1p-12f));
}
