// `compute cna/atom`, for neighbor_pass.wgsl, nearest.wgsl and common_neighbors.wgsl.

fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>) {
    nearest[min(found, NEAREST - 1u)] = vec4(delta, 0.0);
    found++;
}

fn analyse(atom: u32) {
    search(atom, grid.radius);
    var kind = OTHER;
    if found == 12u || found == 14u {
        kind = pattern(found, grid.radius * grid.radius, true);
    }
    put(0u, atom, f32(select(kind, 5u, kind == OTHER)));
}
