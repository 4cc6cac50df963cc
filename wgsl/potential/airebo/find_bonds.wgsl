// AIREBO's first kernel, for neighbor/find_bonds.wgsl. An atom's summary is its sums of w over carbon and over hydrogen.

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    let cutoff = pair_row(centre, end, SWITCHES).x;
    return cutoff * cutoff;
}

fn may_bond(atom: u32, other: u32) -> bool {
    return true;
}

fn summarise(atom: u32, count: u32) -> vec3<f32> {
    var counts = vec3(0.0);
    for (var slot = 0u; slot < count; slot++) {
        let bond = bond_at(atom, slot);
        let w = bond_weight(term_element(positions[atom]), bond.element, length_and_inverse(dot(bond.delta, bond.delta)).x).x;
        counts += select(vec3(w, 0.0, 0.0), vec3(0.0, w, 0.0), bond.element == HYDROGEN);
    }
    return counts;
}
