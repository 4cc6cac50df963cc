// Filters an atom's list by the cutoff into its short list. The potential gives
//     fn cutoff_squared(centre: u32, end: u32) -> f32                     for two elements, and
//     fn found_neighbor(site: Site, elements: vec2<u32>, delta: vec3<f32>)    which is told of each neighbour.
// all_types.wgsl or some_types.wgsl says which element an atom is.

var<storage, read> positions: array<vec4<u32>>;
var<storage, read> list: array<vec4<u32>>;
var<storage, read> list_lengths: array<u32>;
var<storage, read_write> neighbors: array<u32>;

var<private> neighbors_found: u32;

fn is_neighbor(here: vec4<u32>, there: vec4<u32>, delta: vec3<f32>) -> bool {
    return dot(delta, delta) < cutoff_squared(term_element(here), term_element(there));
}

fn keep_neighbor(site: Site, other: u32, elements: vec2<u32>, shift: vec3<i32>, delta: vec3<f32>) {
    if neighbors_found < range.neighbor_capacity {
        let word = first_word_of(neighbors_found);
        neighbors[neighbor_word(site, site.lane, word)] = other | (elements.y << ELEMENT_SHIFT);
        if THIN {
            let bytes = (bitcast<vec3<u32>>(shift) & vec3(0xffu)) << vec3(0u, 8u, 16u);
            neighbors[neighbor_word(site, site.lane, word + 1u)] = bytes.x | bytes.y | bytes.z;
        }
    }
    // Atoms in one place have no direction between them, and what a GPU makes of that is not defined.
    if dot(delta, delta) < 1e-12 * system.cutoff * system.cutoff {
        fail_now(OUT_OF_RANGE, site.atom);
    }
    found_neighbor(site, elements, delta);
    neighbors_found++;
}

fn filter_images(site: Site, here: vec4<u32>, other: u32) {
    let there = positions[other];
    let images = images_within(range.grid.radius, here.xyz, there.xyz);
    for (var z = images.first.z; z <= images.last.z; z++) {
        for (var y = images.first.y; y <= images.last.y; y++) {
            for (var x = images.first.x; x <= images.last.x; x++) {
                let shift = vec3(x, y, z);
                let delta = image_separation(here.xyz, there.xyz, shift);
                if is_neighbor(here, there, delta) && (other != site.atom || any(shift != vec3(0))) {
                    keep_neighbor(site, other, vec2(term_element(here), term_element(there)), shift, delta);
                }
            }
        }
    }
}

fn entry_or_own(site: Site, entry: u32, chunks: u32) -> u32 {
    if entry < 4u * chunks {
        return list[list_index(site, entry / 4u)][entry % 4u];
    }
    return site.atom;
}

fn filter_thin(site: Site, here: vec4<u32>, chunks: u32) {
    // The entry past the last stands for the atom itself, whose own images may be in range.
    for (var entry = site.lane; entry <= 4u * chunks; entry += LANES) {
        let other = entry_or_own(site, entry, chunks);
        if other != site.atom || (entry == 4u * chunks && term_acts_between(here, here)) {
            filter_images(site, here, other);
        }
    }
}

fn neighbor_bit(site: Site, here: vec4<u32>, other: u32, bit: u32) -> u32 {
    let there = positions[other];
    return select(0u, bit, is_neighbor(here, there, separation(here.xyz, there.xyz)) & (other != site.atom));
}

fn neighbor_bits(site: Site, here: vec4<u32>, others: vec4<u32>) -> u32 {
    return neighbor_bit(site, here, others.x, 1u) | neighbor_bit(site, here, others.y, 2u)
        | neighbor_bit(site, here, others.z, 4u) | neighbor_bit(site, here, others.w, 8u);
}

fn keep_nearest(site: Site, here: vec4<u32>, other: u32) {
    let there = positions[other];
    keep_neighbor(site, other, vec2(term_element(here), term_element(there)), vec3(0), separation(here.xyz, there.xyz));
}

fn chunk_below(site: Site, chunk: u32, chunks: u32) -> vec4<u32> {
    if chunk < chunks {
        return list[list_index(site, chunk)];
    }
    return vec4(0u);
}

// Marks up to 32 entries in a mask before it visits any, so that threads do the costly part together. Each chunk is
// asked for a turn early.
fn filter_nearest(site: Site, here: vec4<u32>, chunks: u32, first_chunk: vec4<u32>) {
    var next = first_chunk;
    for (var first = site.lane; first < chunks; first += 8u * LANES) {
        var mask = 0u;
        var shift = 0u;
        for (var chunk = first; chunk < min(chunks, first + 8u * LANES); chunk += LANES) {
            let others = next;
            next = chunk_below(site, chunk + LANES, chunks);
            mask |= neighbor_bits(site, here, others) << shift;
            shift += 4u;
        }
        for (; mask != 0u; mask &= mask - 1u) {
            let entry = firstTrailingBit(mask);
            keep_nearest(site, here, list[list_index(site, first + (entry / 4u) * LANES)][entry % 4u]);
        }
    }
}

// With many lanes, a step waits for the one with the most neighbours. Neighbours come in runs, so this deals out single entries.
fn filter_dealt(site: Site, here: vec4<u32>, chunks: u32) {
    for (var first = site.lane; first < 4u * chunks; first += 4u * LANES) {
        let entries = first + vec4(0u, 1u, 2u, 3u) * LANES;
        let others = vec4(entry_or_own(site, entries.x, chunks), entry_or_own(site, entries.y, chunks), entry_or_own(site, entries.z, chunks), entry_or_own(site, entries.w, chunks));
        for (var mask = neighbor_bits(site, here, others); mask != 0u; mask &= mask - 1u) {
            let pair = select(others.zw, others.xy, (mask & 3u) != 0u);
            keep_nearest(site, here, select(pair.y, pair.x, firstTrailingBit(mask) % 2u == 0u));
        }
    }
}

fn find_neighbors(site: Site, here: vec4<u32>) {
    let chunks = list_lengths[site.atom];
    let first_chunk = chunk_below(site, site.lane, range.list_capacity);
    if !site.live {
        return;
    }
    if THIN {
        filter_thin(site, here, chunks);
    } else if LANES >= 8u {
        filter_dealt(site, here, chunks);
    } else {
        filter_nearest(site, here, chunks, first_chunk);
    }
    neighbors[neighbor_word(site, site.lane, 0u)] = min(neighbors_found, range.neighbor_capacity);
    if neighbors_found > range.neighbor_capacity {
        atomicMax(&status.neighbors_needed[range.walk], neighbors_found);
        halt_now(SHORT_LIST_IS_FULL);
    }
}
