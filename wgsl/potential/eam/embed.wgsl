// The embedded-atom method's first pass. An atom's second record is its position, and the slope of its embedding energy.

var<storage, read> positions: array<vec4<u32>>;
// The densities follow the slopes, which take two entries an interval.
var<storage, read> path_tables: array<vec2<u32>>;

var<private> total: Sum;

fn record_of(atom: u32) -> vec4<u32> {
    return positions[atom];
}

fn visit(here: vec4<u32>, there: vec4<u32>, delta: vec3<f32>, square: f32) {
    let place = packed_place(square);
    let words = path_tables[2u * ELEMENTS * ELEMENTS * PACKED_INTERVALS + packed_index(element_of(here), element_of(there), place)];
    total = sum_add(total, vec4(unpacked(words, place), 0.0, 0.0, 0.0));
}

@compute @workgroup_size(GROUP_SIZE)
fn embed(invocation: Invocation) {
    let site = locate(invocation);
    let here = positions[site.atom];
    visit_list(site, here);
    let slope = embedding(element_of(here), lane_total(site.local, total).x).y;
    if leads(site) {
        set_record(1u, site.atom, vec4(here.xyz, (bitcast<u32>(slope) & ~element_mask()) | element_of(here)));
    }
}
