// NEP for sites.wgsl.

fn meet_neighbor(centre: u32, end: End) -> bool {
    add_to_radial(centre, end.element, length_and_inverse(end.square).x);
    return cutoffs_of(centre, end.element).y > end.square;
}

// Half of ZBL's φ.
fn nuclear_repulsion(centre: u32, bond: KeptBond) -> vec2<f32> {
    let first = first_row_of(centre, bond.element);
    if bond.r >= ZBL_REACH {
        return vec2(0.0);
    }
    let weights = tables[first + ZBL_WEIGHTS];
    let rates = tables[first + ZBL_RATES];
    let screening = decay(weights.x, rates.x, bond.r) + decay(weights.y, rates.y, bond.r) + decay(weights.z, rates.z, bond.r) + decay(weights.w, rates.w, bond.r);
    return product(product(bond.inverse_r * vec2(1.0, -bond.inverse_r), screening), cosine_switch(tables[first + ZBL_SWITCH].xy, bond.r));
}

fn site_energy(site: Site, centre: u32) -> f32 {
    var repulsion = Sum();
    for (var slot = 0u; ENERGY != OFF && slot < bonds_kept; slot++) {
        repulsion = sum_add(repulsion, vec4(nuclear_repulsion(centre, kept_bond(site, slot)).x, 0.0, 0.0, 0.0));
    }
    describe_radial(site, centre);
    // The zeros keep compilers from making a copy of the code for each group.
    for (var group = tick.zero; group < ANGULAR_GROUPS; group++) {
        describe_group(site, centre, group);
    }
    let energy = run_network(centre);
    for (var group = tick.zero; goes_backwards() && group < ANGULAR_GROUPS; group++) {
        pull_through_group(site, centre, group);
    }
    prepare_radial_slopes(centre);
    return energy + lane_total(site.local, repulsion).x;
}

fn last_stretch(centre: u32, bond: KeptBond, bonds: bool) -> f32 {
    return radial_slope(centre, bond.element, bond.r) + select(0.0, nuclear_repulsion(centre, bond).y, bonds);
}
