// Meets each neighbour within the cutoff straight from an atom's list, in a cell of any thickness. The kernel gives
//     fn cutoff_squared(centre: u32, end: u32) -> f32    for two elements, and
//     fn meet(site: Site, here: vec4<u32>, end: End).

// Whether it fetches four atoms at a time. That suits a `meet` that is short, which the kernel then has four copies of.
override BY_FOURS = true;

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
    let images = images_within(range.grid.radius, here.xyz, there.xyz);
    var shift = images.first;
    for (var more = all(images.first <= images.last); more; more = shift.z <= images.last.z) {
        meet_if_near(site, here, other, there, image_separation(here.xyz, there.xyz, shift), other != site.atom || any(shift != vec3(0)));
        let ends_row = shift.x == images.last.x;
        let ends_layer = ends_row && shift.y == images.last.y;
        shift = select(shift + vec3(1, i32(ends_row), i32(ends_layer)), images.first, vec3(ends_row, ends_layer, false));
    }
}

fn meet_each(site: Site, here: vec4<u32>) {
    let chunks = select(0u, list_lengths[site.atom], site.live);
    if THIN {
        // The entry past the last stands for the atom itself, whose own images may be in range.
        for (var entry = site.lane; site.live && entry <= 4u * chunks; entry += LANES) {
            let is_own = entry == 4u * chunks;
            let other = select(list[list_index(site, min(entry / 4u, range.list_capacity - 1u))][entry % 4u], site.atom, is_own);
            if other != site.atom || (is_own && term_acts_between(here, here)) {
                meet_images(site, here, other);
            }
        }
    } else if BY_FOURS {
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
    } else {
        for (var entry = site.lane; entry < 4u * chunks; entry += LANES) {
            let other = list[list_index(site, entry / 4u)][entry % 4u];
            meet_nearest(site, here, other, positions[other]);
        }
    }
    // Atoms in one place have no direction between them, and what a GPU makes of that is not defined.
    if FINDS_OVERLAPS && nearest_square < bitcast<u32>(1e-12 * system.cutoff * system.cutoff) {
        fail_now(OUT_OF_RANGE, site.atom);
    }
}
