// Counts each atom's neighbours within its first shell, as the whole part of a sum.

override SHELL: f32;

var<storage, read_write> values: array<vec2<i32>>;

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return SHELL * SHELL;
}

@compute @workgroup_size(GROUP_SIZE)
fn coordination(invocation: Invocation) {
    let site = locate(invocation);
    find_neighbors(site, positions[site.atom]);
    let count = across_lanes(site.local, vec4(i32(neighbors_found))).x;
    if leads(site) {
        values[site.atom] = vec2(0, count);
    }
}
