// The general path: each atom works out the terms that it is the centre of, and adds their forces to the
// atoms at the ends. The same kernel, with FORCES off, measures energy and virial. `accumulators` has a
// plane for each component of the force, or else for the energy and each component of the virial.

// Forces are scaled down so that most additions change only the low word. That leaves 2^-23 of resolution.
override FORCE_SCALE: f32;

// Where a measurement's sums go in its slot. The virial that goes with the forces is the step's own sum.
override SUMS_OFFSET = 0u;

fn found_bond(delta: vec3<f32>) {}

fn bond_at(site: Site, lane: u32, slot: u32) -> Bond {
    let other = bonded_atom(site, lane, slot);
    let there = positions[other];
    return Bond(other, element_of(there), bond_vector(site, lane, slot, positions[site.atom].xyz, there.xyz));
}

fn deposit(plane: u32, atom: u32, value: f32) {
    if !try_accumulate(plane * system.atoms + atom, value) {
        fail_now(OUT_OF_RANGE, atom);
    }
}

fn deposit3(first_plane: u32, atom: u32, values: vec3<f32>) {
    deposit(first_plane, atom, values.x);
    deposit(first_plane + 1u, atom, values.y);
    deposit(first_plane + 2u, atom, values.z);
}

fn deposit_force(atom: u32, force: vec3<f32>) {
    deposit3(0u, atom, force * FORCE_SCALE);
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
    let site = locate(invocation);
    let here = positions[site.atom];
    find_bonds(site, here);
    if LANES > 1u {
        storageBarrier();
    }
    let terms = walk_bonds(site, element_of(here));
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
        flush_tallies(site.local, select(tick.slot + SUMS_OFFSET, 0u, FORCES));
    }
    if site.live && !sums_are_sound() {
        fail_now(OUT_OF_RANGE, site.atom);
    }
}
