// Checks the caller's list, and filters it by the cutoff of each pair of elements into short lists. The
// potential gives `cutoff_squared`. Whatever is at fault is left out, so the next kernel can trust the result.

override PADDED = false;
override MAX_NEIGHBORS: u32;
override MAX_SHORT_LIST: u32;

// The caller may keep flags in the top two bits of an entry.
const INDEX_MASK = 0x3fffffffu;
const NO_ELEMENT = 0xffffffffu;

var<storage, read> owned: array<u32>;
// The rows' lengths if PADDED, and else their offsets.
var<storage, read> extents: array<u32>;
var<storage, read> entries: array<u32>;

var<workgroup> neighbors_found: array<atomic<u32>, GROUP_SIZE>;

// NO_ELEMENT if the atom's type or position is bad.
fn checked_element(atom: u32, bits: vec4<u32>) -> u32 {
    // Squared distances then stay finite.
    if any((bits.xyz & vec3(0x7fffffffu)) >= vec3(bitcast<u32>(0x1p60f))) {
        fail(BAD_POSITION, atom, 0u);
        return NO_ELEMENT;
    }
    // Comparing bits also catches a NaN, and an integer that was stored without being converted.
    let kind = u32(bitcast<f32>(bits.w));
    if !is_within(bitcast<f32>(bits.w), f32(shape.types)) || bitcast<u32>(f32(kind)) != (bits.w & 0x7fffffffu) {
        fail(BAD_TYPE, atom, bits.w);
        return NO_ELEMENT;
    }
    if ELEMENTS == 1u {
        return 0u;
    }
    return shape.elements[kind / 4u][kind % 4u];
}

// The row as the caller gives it, or an empty one if it is bad.
fn checked_row(row: u32) -> ShortList {
    let centre = owned[row];
    if centre >= shape.atoms {
        fail(BAD_OWNED, row, centre);
        return ShortList();
    }
    var start = row * shape.row_step;
    var count = extents[row];
    var ordered = true;
    if !PADDED {
        start = extents[row];
        ordered = extents[row + 1u] >= start;
        count = extents[row + 1u] - start;
    }
    let inside = start < shape.entries && count - 1u <= (shape.entries - 1u - start) / shape.entry_step;
    if !ordered || (count > 0u && !inside) || count > shape.room {
        fail(BAD_ROW, row, 0u);
        return ShortList();
    }
    if count > MAX_NEIGHBORS {
        fail(TOO_MANY_NEIGHBORS, centre, count);
        return ShortList();
    }
    let element = checked_element(centre, positions[centre]);
    if element == NO_ELEMENT {
        return ShortList();
    }
    return ShortList(centre, element, start, count);
}

// The lanes' neighbours land in any order, which does not matter, as every sum over them is of integers.
fn keep_if_bonded(site: Site, here: vec4<u32>, other: u32) {
    if other >= shape.atoms {
        fail(BAD_NEIGHBOR, site.list.centre, other);
        return;
    }
    let there = positions[other];
    let element = checked_element(other, there);
    let delta = separation(here, there);
    let square = dot(delta, delta);
    if element == NO_ELEMENT || square >= cutoff_squared(site.list.element, element) {
        return;
    }
    if square < shape.overlap_squared {
        fail(TERM_TOO_LARGE, site.list.centre, 0u);
        return;
    }
    let slot = atomicAdd(&neighbors_found[site.local / LANES], 1u);
    neighbors[site.list.start + slot * shape.entry_step] = other | (element << ELEMENT_SHIFT);
}

@compute @workgroup_size(GROUP_SIZE)
fn shorten(invocation: Invocation) {
    if group_index(invocation) == 0u && invocation.local < arrayLength(&status.words) {
        atomicStore(&status.words[invocation.local], 0u);
    }
    var site = locate(invocation);
    if site.live {
        site.list = checked_row(site.row);
        let here = positions[site.list.centre];
        for (var entry = site.lane; entry < site.list.count; entry += LANES) {
            keep_if_bonded(site, here, entries[site.list.start + entry * shape.entry_step] & INDEX_MASK);
        }
    }
    workgroupBarrier();
    if leads(site) {
        site.list.count = atomicLoad(&neighbors_found[site.local / LANES]);
        if site.list.count > MAX_SHORT_LIST {
            fail(TOO_MANY_BONDS, site.list.centre, site.list.count);
            site.list.count = 0u;
        }
        short_lists[site.row] = site.list;
    }
}
