// `compute rdf`, for neighbor_pass.wgsl. The first parameters are the number of bins, the number of pairs of types, and the
// group that counts. Each pair's are the first and the last type of its centres and of their neighbours, from 0.

fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>) {
    let sizes = parameters[0];
    if (motions[other].groups & sizes.z) == 0u {
        return;
    }
    let bin = min(u32(length(delta) / grid.radius * f32(sizes.x)), sizes.x - 1u);
    let types = vec2(positions[atom].w, positions[other].w) & vec2(0xffu);
    for (var pair = 0u; pair < sizes.y; pair++) {
        let ranges = parameters[1u + pair];
        if all(types >= ranges.xz) && all(types <= ranges.yw) {
            count_in(pair * sizes.x + bin);
        }
    }
}

fn analyse(atom: u32) {
    search(atom, grid.radius);
}
