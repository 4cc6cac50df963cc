// Fills the table of bonds.wgsl, with one thread for each atom. Besides `cutoff_squared`, the potential gives
//     fn may_bond(atom: u32, other: u32) -> bool
//     fn summarise(atom: u32, count: u32) -> vec3<f32>

var<storage, read_write> bonds: array<vec4<u32>>;

var<private> bonds_found: u32;

fn comes_before(a: vec4<u32>, b: vec4<u32>) -> bool {
    return select(select(b.z > a.z, b.y > a.y, a.y != b.y), b.x > a.x, a.x != b.x);
}

fn keep_bond(site: Site, end: End) {
    if bonds_found < range.bond_capacity {
        let words = vec4(bitcast<vec3<u32>>(end.delta), end.atom | (end.element << ELEMENT_SHIFT));
        var index = bond_index(site.atom, bonds_found);
        for (; index > bond_index(site.atom, 0u) && comes_before(words, bonds[index - 1u]); index--) {
            bonds[index] = bonds[index - 1u];
        }
        bonds[index] = words;
    }
    bonds_found++;
}

@compute @workgroup_size(GROUP_SIZE)
fn find_bonds(invocation: Invocation) {
    let site = locate(invocation);
    let here = positions[site.atom];
    for (var end = next_end(site, here); end.counts; end = next_end(site, here)) {
        if may_bond(site.atom, end.atom) {
            keep_bond(site, end);
        }
    }
    if !site.live {
        return;
    }
    if bonds_found > range.bond_capacity {
        atomicMax(&status.neighbors_needed[range.walk], bonds_found);
        halt_now(SHORT_LIST_IS_FULL);
    }
    let count = min(bonds_found, range.bond_capacity);
    bonds[bond_index(site.atom, 0u) - 1u] = vec4(bitcast<vec3<u32>>(summarise(site.atom, count)), count);
}
