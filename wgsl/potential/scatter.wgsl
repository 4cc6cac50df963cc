// The general path: each atom works out the terms that it is the centre of, and adds their forces to the
// atoms at the ends. The same kernel, with FORCES off, measures energy and virial. `accumulators` has the
// planes of force_sums.wgsl, or else one for the energy and each component of the virial, with the remainder and the whole
// part of a `Sum` for each atom.

var<storage, read_write> accumulators: array<atomic<i32>>;

// Where a measurement's sums go in its slot. Those that go with the forces, or are FOR_STEP, are the step's own.
override SUMS_OFFSET = 0u;
override FOR_STEP = false;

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

fn deposit(plane: u32, atom: u32, value: f32) {
    let parts = sum_add(Sum(), vec4(value, 0.0, 0.0, 0.0));
    let word = 2u * (plane * this_system().atoms + atom);
    if parts.rest.x != 0 {
        atomicAdd(&accumulators[word], parts.rest.x);
    }
    if parts.whole.x != 0 {
        atomicAdd(&accumulators[word + 1u], parts.whole.x);
    }
}

fn deposit3(first_plane: u32, atom: u32, values: vec3<f32>) {
    deposit(first_plane, atom, values.x);
    deposit(first_plane + 1u, atom, values.y);
    deposit(first_plane + 2u, atom, values.z);
}

fn add_to_planes(first: u32, atom: u32, words: vec4<i32>) {
    atomicAdd(&accumulators[first * this_system().atoms + atom], words.x);
    atomicAdd(&accumulators[(first + 1u) * this_system().atoms + atom], words.y);
    atomicAdd(&accumulators[(first + 2u) * this_system().atoms + atom], words.z);
}

fn deposit_force(atom: u32, force: vec3<f32>) {
    let parts = sum_add_unscaled(Sum(), vec4(force * FORCE_SCALE, 0.0));
    add_to_planes(0u, atom, parts.rest);
    if any(parts.whole != vec4(0)) {
        add_to_planes(3u, atom, parts.whole);
    }
}

fn deposit_energy(atom: u32, energy: f32) {
    deposit(0u, atom, energy);
}

fn deposit_virial(atom: u32, virial: Tensor) {
    deposit3(1u, atom, virial.diagonal);
    deposit3(4u, atom, virial.shear);
    if VIRIAL == CENTROID {
        deposit3(7u, atom, virial.lower);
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
        if ENERGY == TOTAL {
            tally(0u, terms.energy);
        }
        if VIRIAL == TOTAL {
            tally3(1u, terms.virial.diagonal);
            tally3(4u, terms.virial.shear);
        }
    }
    if ENERGY == TOTAL || VIRIAL == TOTAL {
        flush_tallies(site.local, select(tick.slot + SUMS_OFFSET, 0u, FORCES || FOR_STEP));
    }
    if site.live && !sums_are_sound() {
        fail_now(OUT_OF_RANGE, site.atom);
    }
}
