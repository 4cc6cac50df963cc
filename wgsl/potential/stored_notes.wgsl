// Notes on bonds that are worked out as the bonds are found.

var<storage, read_write> notes: array<vec4<f32>>;

fn found_bond(site: Site, elements: vec2<u32>, delta: vec3<f32>) {
    if bonds_found < range.bond_capacity {
        notes[bond_word(site, site.lane, bonds_found)] = bond_note(elements.x, elements.y, delta);
    }
}

fn note_at(site: Site, centre: u32, lane: u32, slot: u32) -> Note {
    return Note(notes[bond_word(site, lane, slot)], bonded_element(site, lane, slot));
}

// A remark is two more numbers, which can depend on the notes of all bonds.
fn remark_word(site: Site, lane: u32, slot: u32, index: u32) -> u32 {
    return bond_word(site, lane, first_word_of(slot + 1u) - REMARK_WORDS + index);
}

fn set_remark(site: Site, slot: u32, remark: vec2<f32>) {
    bonds[remark_word(site, site.lane, slot, 0u)] = bitcast<u32>(remark.x);
    bonds[remark_word(site, site.lane, slot, 1u)] = bitcast<u32>(remark.y);
}

fn remark_at(site: Site, lane: u32, slot: u32, index: u32) -> f32 {
    return bitcast<f32>(bonds[remark_word(site, lane, slot, index)]);
}
