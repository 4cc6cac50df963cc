// The short list: the neighbours within the cutoff at this step. Each lane has a column of
// `neighbors`, which starts with their number. The shader declares `neighbors`, to read or to write.

// A neighbour takes a word, in a thin cell a second for its shift, and these, which stored_scratch.wgsl keeps late scratch in.
override LATE_SCRATCH_WORDS = 0u;

// A neighbour's word has its index, and above that the low bits of its element.
const ELEMENT_SHIFT = 27u;
const INDEX_MASK = (1u << ELEMENT_SHIFT) - 1u;

fn neighbor_word(site: Site, lane: u32, word: u32) -> u32 {
    return (word * range.atoms + site.row) * LANES + lane;
}

fn first_word_of(slot: u32) -> u32 {
    return 1u + slot * (select(1u, 2u, THIN) + LATE_SCRATCH_WORDS);
}

fn neighbor_count(site: Site, lane: u32) -> u32 {
    return select(0u, neighbors[neighbor_word(site, lane, 0u)], site.live);
}

fn end_word(site: Site, lane: u32, slot: u32) -> u32 {
    return neighbors[neighbor_word(site, lane, first_word_of(slot))];
}

fn neighbor_atom(site: Site, lane: u32, slot: u32) -> u32 {
    return end_word(site, lane, slot) & INDEX_MASK;
}

fn neighbor_element(site: Site, lane: u32, slot: u32) -> u32 {
    return end_word(site, lane, slot) >> ELEMENT_SHIFT;
}

fn neighbor_vector(site: Site, lane: u32, slot: u32, here: vec3<u32>, there: vec3<u32>) -> vec3<f32> {
    if THIN {
        let packed = neighbors[neighbor_word(site, lane, first_word_of(slot) + 1u)];
        return image_separation(here, there, bitcast<vec3<i32>>(vec3(packed) << vec3(24u, 16u, 8u)) >> vec3(24u));
    }
    return separation(here, there);
}
