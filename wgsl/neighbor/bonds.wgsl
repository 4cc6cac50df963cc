// The short list: the neighbours within the cutoff at this step, called bonds. Each lane has a column of
// `bonds`, which starts with their number. The shader declares `bonds`, to read or to write.

// How many periods beyond the nearest image can be in range, in a cell thinner than twice the cutoff.
// A bond then takes a second word, for its shift.
override IMAGES_X = 0;
override IMAGES_Y = 0;
override IMAGES_Z = 0;
override THIN = IMAGES_X + IMAGES_Y + IMAGES_Z > 0;

// The words after those, which stored_notes.wgsl keeps remarks in.
override REMARK_WORDS = 0u;

// A bond's word has its end's index, and above that the low bits of its element.
const ELEMENT_SHIFT = 27u;
const INDEX_MASK = (1u << ELEMENT_SHIFT) - 1u;

fn bond_word(site: Site, lane: u32, word: u32) -> u32 {
    return (word * range.atoms + site.row) * LANES + lane;
}

fn first_word_of(slot: u32) -> u32 {
    return 1u + slot * (select(1u, 2u, THIN) + REMARK_WORDS);
}

fn bond_count(site: Site, lane: u32) -> u32 {
    return select(0u, bonds[bond_word(site, lane, 0u)], site.live);
}

fn end_word(site: Site, lane: u32, slot: u32) -> u32 {
    return bonds[bond_word(site, lane, first_word_of(slot))];
}

fn bonded_atom(site: Site, lane: u32, slot: u32) -> u32 {
    return end_word(site, lane, slot) & INDEX_MASK;
}

fn bonded_element(site: Site, lane: u32, slot: u32) -> u32 {
    return end_word(site, lane, slot) >> ELEMENT_SHIFT;
}

fn bond_vector(site: Site, lane: u32, slot: u32, here: vec3<u32>, there: vec3<u32>) -> vec3<f32> {
    if THIN {
        let packed = bonds[bond_word(site, lane, first_word_of(slot) + 1u)];
        return image_separation(here, there, bitcast<vec3<i32>>(vec3(packed) << vec3(24u, 16u, 8u)) >> vec3(24u));
    }
    return separation(here, there);
}
