// Scratch for each neighbour that is worked out as the neighbours are found.

var<storage, read_write> scratch: array<vec4<f32>>;

fn found_neighbor(site: Site, elements: vec2<u32>, delta: vec3<f32>) {
    if neighbors_found < range.neighbor_capacity {
        scratch[neighbor_word(site, site.lane, neighbors_found)] = neighbor_scratch(elements.x, elements.y, delta);
    }
}

fn scratch_at(site: Site, centre: u32, lane: u32, slot: u32) -> Scratch {
    return Scratch(scratch[neighbor_word(site, lane, slot)], neighbor_element(site, lane, slot));
}

// Late scratch is a few more numbers, which can depend on the scratch of all neighbours.
fn late_scratch_word(site: Site, lane: u32, slot: u32, index: u32) -> u32 {
    return neighbor_word(site, lane, first_word_of(slot + 1u) - LATE_SCRATCH_WORDS + index);
}

fn set_late_scratch(site: Site, slot: u32, index: u32, value: f32) {
    neighbors[late_scratch_word(site, site.lane, slot, index)] = bitcast<u32>(value);
}

fn late_scratch_at(site: Site, lane: u32, slot: u32, index: u32) -> f32 {
    return bitcast<f32>(neighbors[late_scratch_word(site, lane, slot, index)]);
}
