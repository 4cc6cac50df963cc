// `compute coord/atom`, for neighbor_pass.wgsl. Each column's parameters are the first and the last atom type that count,
// from 0, and the group that counts.

var<private> counts: array<u32, COLUMNS>;

fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>) {
    let atom_type = positions[other].w & 0xffu;
    for (var column = 0u; column < COLUMNS; column++) {
        let counted = parameters[column];
        counts[column] += u32(atom_type >= counted.x && atom_type <= counted.y && (motions[other].groups & counted.z) != 0u);
    }
}

fn analyse(atom: u32) {
    search(atom, grid.radius);
    for (var column = 0u; column < COLUMNS; column++) {
        put(column, atom, f32(counts[column]));
    }
}
