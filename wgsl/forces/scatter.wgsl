// Walks the short lists of a caller's atoms, as the source of neighbours for terms.wgsl, and adds to the caller's
// fixed-point buffers. `accumulators` holds the forces. Each buffer has a plane for each component.

var<storage, read_write> energies: array<atomic<u32>>;
var<storage, read_write> virials: array<atomic<u32>>;

// The neighbours are dealt to the lanes in turn.
fn neighbor_count(site: Site, lane: u32) -> u32 {
    return (site.list.count + LANES - 1u - lane) / LANES;
}

fn neighbor_at(site: Site, lane: u32, slot: u32) -> Neighbor {
    let word = neighbors[site.list.start + (slot * LANES + lane) * shape.entry_step];
    let other = word & ATOM_MASK;
    return Neighbor(other, word >> ELEMENT_SHIFT, separation(positions[site.atom], positions[other]));
}

fn deposit_force(atom: u32, force: vec3<f32>) {
    let x = try_accumulate(atom, force.x);
    let y = try_accumulate(shape.atoms + atom, force.y);
    let z = try_accumulate(2u * shape.atoms + atom, force.z);
    if !(x && y && z) {
        fail(TERM_TOO_LARGE, atom, 0u);
    }
}

fn checked_fixed(atom: u32, term: f32) -> vec2<u32> {
    if !is_within(term, ACCUMULATE_BOUND) {
        fail(TERM_TOO_LARGE, atom, 0u);
        return vec2(0u);
    }
    return fixed_from(term);
}

// WGSL cannot pass a buffer to a function, so these two cannot call `try_accumulate`.
fn deposit_energy(atom: u32, energy: f32) {
    let term = checked_fixed(atom, energy);
    atomicAdd(&energies[2u * atom + 1u], fixed_carry(atomicAdd(&energies[2u * atom], term.x), term));
}

fn deposit_component(plane: u32, atom: u32, value: f32) {
    let term = checked_fixed(atom, value);
    let word = 2u * (plane * shape.atoms + atom);
    atomicAdd(&virials[word + 1u], fixed_carry(atomicAdd(&virials[word], term.x), term));
}

fn deposit_virial(atom: u32, virial: Tensor) {
    for (var axis = 0u; axis < 3u; axis++) {
        deposit_component(axis, atom, virial.diagonal[axis]);
        deposit_component(3u + axis, atom, virial.shear[axis]);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn scatter(invocation: Invocation) {
    var site = locate(invocation);
    if site.live {
        site.list = short_lists[site.row];
        site.atom = site.list.centre;
        site.live = site.list.count > 0u;
    }
    let terms = walk_neighbors(site, site.list.element);
    if ENERGY == TOTAL && leads(site) {
        tally(0u, terms.energy);
    }
    if VIRIAL == TOTAL && leads(site) {
        tally3(1u, terms.virial.diagonal);
        tally3(4u, terms.virial.shear);
    }
    if ENERGY == TOTAL || VIRIAL == TOTAL {
        flush_tallies(site.local, 0u);
    }
    if !sums_are_sound() {
        fail(TERM_TOO_LARGE, site.atom, 0u);
    }
}
