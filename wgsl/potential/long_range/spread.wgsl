// Spreads the charges over the mesh, as integers, so that their order does not matter.

var<storage, read_write> counts: array<atomic<i32>>;

@compute @workgroup_size(GROUP_SIZE)
fn spread(invocation: Invocation) {
    let site = locate(invocation);
    let position = positions[site.atom].xyz;
    let charge = select(0.0, forces[site.atom].w, site.live);
    find_stencil(position);
    for (var x = site.lane; x < ORDER && charge != 0.0; x += LANES) {
        for (var z = 0u; z < ORDER; z++) {
            let share = charge * system.long_range.charge_scale * weights[x].x * weights[z].z;
            for (var y = 0u; y < ORDER; y++) { // unrolled
                let count = i32(round(share * weights[y].y));
                if count != 0 {
                    atomicAdd(&counts[point_at(x, y, z)], count);
                }
            }
        }
    }
    if SLAB {
        if leads(site) {
            let z = height_of(position);
            tally3(0u, charge * vec3(1.0, z, z * z));
        }
        flush_tallies(site.local, SLAB_WORD);
    }
}
