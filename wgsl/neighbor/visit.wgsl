// Visits every entry of an atom's list, in a cell that is at least twice the cutoff thick. The kernel gives
//     fn record_of(atom: u32) -> vec4<u32>    a position, and a word of its own, and
//     fn visit(here: vec4<u32>, there: vec4<u32>, delta: vec3<f32>, square: f32).
// Most entries are in range, so nothing is gained by filtering them first. Padding gets a square that is out of range.

var<storage, read> list: array<vec4<u32>>;
var<storage, read> list_lengths: array<u32>;
var<storage, read> neighbors: array<u32>;

// The bits of the smallest square, which must not be 0.
var<private> nearest_square: u32 = 0x7f800000u;

fn visit_entry(here: vec4<u32>, there: vec4<u32>, is_padding: bool) {
    let delta = separation(here.xyz, there.xyz);
    let square = select(dot(delta, delta), 2.0 * system.cutoff * system.cutoff, is_padding);
    nearest_square = min(nearest_square, bitcast<u32>(square));
    visit(here, there, delta, square);
}

fn visit_list(site: Site, here: vec4<u32>) {
    let chunks = select(0u, list_lengths[site.atom], site.live);
    // Each chunk is asked for a turn early.
    var next = list[list_index(site, min(site.lane, range.list_capacity - 1u))];
    for (var chunk = site.lane; chunk < chunks; chunk += LANES) {
        let others = next;
        if chunk + LANES < chunks {
            next = list[list_index(site, chunk + LANES)];
        }
        let there = array(record_of(others.x), record_of(others.y), record_of(others.z), record_of(others.w));
        visit_entry(here, there[0], false);
        visit_entry(here, there[1], others.y == site.atom);
        visit_entry(here, there[2], others.z == site.atom);
        visit_entry(here, there[3], others.w == site.atom);
    }
    if site.live && (!sums_are_sound() || (FINDS_OVERLAPS && nearest_square < bitcast<u32>(1e-12 * system.cutoff * system.cutoff))) {
        fail_now(OUT_OF_RANGE, site.atom);
    }
}
