// The general path for terms of several atoms: each atom works out those that it is the centre of, and adds their forces to the
// atoms at the ends.

fn neighbor_at(site: Site, lane: u32, slot: u32) -> Neighbor {
    let other = neighbor_atom(site, lane, slot);
    let there = positions[other];
    return Neighbor(other, term_element(there), neighbor_vector(site, lane, slot, positions[site.atom].xyz, there.xyz));
}

// Lets an atom's lanes see what the others have written. Every thread must call it.
fn share_among_lanes() {
    if LANES > 1u {
        storageBarrier();
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn scatter(invocation: Invocation) {
    var site = locate(invocation);
    let here = positions[site.atom];
    site.live &= term_has(here);
    find_neighbors(site, here);
    share_among_lanes();
    let terms = walk_neighbors(site, term_element(here));
    if leads(site) {
        count_totals(site, terms.energy, terms.virial);
    }
    finish_walk(site);
}
