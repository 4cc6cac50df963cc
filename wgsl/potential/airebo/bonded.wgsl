// AIREBO's second kernel: E_REBO and E_torsion of the bonds that each atom owns.

// It has no list.
fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return 0.0;
}

fn add_bond(centre: Node, bond: Leg) {
    begin_pair(centre, bond.end);
    let lengths = pair_row(centre.element, bond.end.element, LENGTHS);
    let rates = pair_row(centre.element, bond.end.element, RATES);
    let x = rates * (lengths.x - bond.r);
    let terms = pair_row(centre.element, bond.end.element, WEIGHTS) * vec4(exponential(x.x), exponential(x.y), exponential(x.z), exponential(x.w));
    let screened = lengths.y * bond.inverse_r;
    let repulsion = product(bond.weight, product(vec2(1.0 + screened, -screened * bond.inverse_r), terms.w * vec2(1.0, -rates.w)));
    let attraction = product(bond.weight, vec2(terms.x + terms.y + terms.z, -dot(terms.xyz, rates.xyz)));
    let order = order_of(bond, bond.r);
    let radial = repulsion - order.value * attraction;
    add_energy(radial.x);
    add_stretch(centre, bond, radial.y);
    add_order_gradient(order, -attraction.x, true);
    if HAS_TORSION && centre.element + bond.end.element == 2u * CARBON {
        let torsion = bond.weight.x * sum_dihedrals(order.i, order.j, TORSION_TERMS, bond.weight.x);
        pair_energies += vec3(torsion, 0.0, torsion);
    }
    end_pair();
}

@compute @workgroup_size(GROUP_SIZE)
fn bonded(invocation: Invocation) {
    let site = locate(invocation);
    let here = positions[site.atom];
    let centre = Node(site.atom, known(term_element(here)), vec3(0.0));
    // The bonds are picked out first, so that threads do the costly part together.
    var mine = 0u;
    var owned = 0u;
    for (var slot = 0u; site.live && slot < bond_count(site.atom); slot++) {
        let bond = bond_at(site.atom, slot);
        if owns(here.xyz, positions[bond.atom].xyz, bond.delta) {
            mine |= select(0u, 1u << slot, owned % LANES == site.lane);
            owned++;
        }
    }
    for (; mine != 0u; mine &= mine - 1u) {
        add_bond(centre, leg_of(centre, firstTrailingBit(mine)));
    }
    finish_pairs(site);
}
