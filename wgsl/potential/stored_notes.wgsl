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

// Changes the last number of the note on one of this lane's bonds.
fn revise_note(site: Site, slot: u32, value: f32) {
    notes[bond_word(site, site.lane, slot)].w = value;
}
