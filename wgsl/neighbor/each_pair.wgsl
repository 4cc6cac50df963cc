// Meets each neighbour within the cutoff straight from an atom's list, in a cell of any thickness. The kernel gives
//     fn cutoff_squared(centre: u32, end: u32) -> f32    for two elements, and
//     fn meet(site: Site, here: vec4<u32>, end: End).
// Compilers copy `meet` to wherever it is called, before they drop the branches that are never taken. So a long one suits
// `meet_singly`, which has one copy, and a short one `meet_by_fours`, which has five.

var<storage, read> positions: array<vec4<u32>>;
var<storage, read> list: array<vec4<u32>>;
var<storage, read> list_lengths: array<u32>;
var<storage, read> neighbors: array<u32>;

struct End {
    atom: u32,
    element: u32,
    // From the centre to this end, and the square of that.
    delta: vec3<f32>,
    square: f32,
}

// The bits of the smallest square.
var<private> nearest_square: u32 = 0x7f800000u;

fn meet_if_near(site: Site, here: vec4<u32>, other: u32, there: vec4<u32>, delta: vec3<f32>, counts: bool) {
    let end = End(other, term_element(there), delta, dot(delta, delta));
    if counts && end.square < cutoff_squared(term_element(here), end.element) {
        nearest_square = min(nearest_square, bitcast<u32>(end.square));
        meet(site, here, end);
    }
}

// A list is padded with its own atom.
fn meet_nearest(site: Site, here: vec4<u32>, other: u32, there: vec4<u32>) {
    meet_if_near(site, here, other, there, separation(here.xyz, there.xyz), other != site.atom);
}

fn meet_images(site: Site, here: vec4<u32>, other: u32) {
    let there = positions[other];
    var images = Images();
    if THIN {
        images = images_within(range.grid.radius, here.xyz, there.xyz);
    }
    var shift = images.first;
    for (var more = all(images.first <= images.last); more; more = THIN && shift.z <= images.last.z) {
        let delta = select(separation(here.xyz, there.xyz), image_separation(here.xyz, there.xyz, shift), THIN);
        meet_if_near(site, here, other, there, delta, other != site.atom || any(shift != vec3(0)));
        let ends_row = shift.x == images.last.x;
        let ends_layer = ends_row && shift.y == images.last.y;
        shift = select(shift + vec3(1, i32(ends_row), i32(ends_layer)), images.first, vec3(ends_row, ends_layer, false));
    }
}

// Atoms in one place have no direction between them, and what a GPU makes of that is not defined.
fn check_overlaps(site: Site) {
    if FINDS_OVERLAPS && nearest_square < bitcast<u32>(1e-12 * system.cutoff * system.cutoff) {
        fail_now(OUT_OF_RANGE, site.atom);
    }
}

fn meet_singly(site: Site, here: vec4<u32>) {
    // In a thin cell, the entry past the last stands for the atom itself, whose own images may be in range.
    let listed = 4u * list_lengths[site.atom];
    let entries = select(0u, listed + u32(THIN), site.live);
    for (var entry = site.lane; entry < entries; entry += LANES) {
        let is_own = THIN && entry == listed;
        let other = select(list[list_index(site, min(entry / 4u, range.list_capacity - 1u))][entry % 4u], site.atom, is_own);
        if other != site.atom || (is_own && term_acts_between(here, here)) {
            meet_images(site, here, other);
        }
    }
    check_overlaps(site);
}

fn meet_by_fours(site: Site, here: vec4<u32>) {
    if THIN {
        meet_singly(site, here);
        return;
    }
    let chunks = select(0u, list_lengths[site.atom], site.live);
    // Each chunk is asked for a turn early.
    var next = list[list_index(site, min(site.lane, range.list_capacity - 1u))];
    for (var chunk = site.lane; chunk < chunks; chunk += LANES) {
        let others = next;
        if chunk + LANES < chunks {
            next = list[list_index(site, chunk + LANES)];
        }
        let there = array(positions[others.x], positions[others.y], positions[others.z], positions[others.w]);
        meet_nearest(site, here, others.x, there[0]);
        meet_nearest(site, here, others.y, there[1]);
        meet_nearest(site, here, others.z, there[2]);
        meet_nearest(site, here, others.w, there[3]);
    }
    check_overlaps(site);
}
