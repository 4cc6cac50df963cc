// How the general path's kernels add to any atom's sums, and to the totals. With FORCES off, the same kernels measure energy and
// virial. `accumulators` has the planes of force_sums.wgsl, or else one for the energy and each component of the virial, with the
// remainder and the whole part of a `Sum` for each atom.

var<storage, read_write> accumulators: array<atomic<i32>>;

// Where a measurement's sums go in its slot. Those that go with the forces, or are FOR_STEP, are the step's own.
override SUMS_OFFSET = 0u;
override FOR_STEP = false;
// What `hybrid/scaled` multiplies the term by, unless one of the tick's words has that.
override FACTOR = 1.0;
override FACTOR_WORD = -1;
// Whether what `count_part` is told of is the energy of charges.
override PART_IS_COULOMBS = false;

fn term_factor() -> f32 {
    // A word of 0 stands for 1, so a view, whose ticks have no words, shows the term as it is.
    return select(bitcast<f32>(tick_word(u32(max(FACTOR_WORD, 0))) ^ 0x3f800000u), FACTOR, FACTOR_WORD < 0);
}

fn deposit(plane: u32, atom: u32, value: f32) {
    let parts = sum_add(Sum(), vec4(value * term_factor(), 0.0, 0.0, 0.0));
    let word = 2u * (plane * this_system().slots + atom);
    if parts.rest.x != 0 {
        atomicAdd(&accumulators[word], parts.rest.x);
    }
    if parts.whole.x != 0 {
        atomicAdd(&accumulators[word + 1u], parts.whole.x);
    }
}

fn add_to_planes(first: u32, atom: u32, words: vec4<i32>) {
    atomicAdd(&accumulators[first * this_system().slots + atom], words.x);
    atomicAdd(&accumulators[(first + 1u) * this_system().slots + atom], words.y);
    atomicAdd(&accumulators[(first + 2u) * this_system().slots + atom], words.z);
}

fn deposit_force(atom: u32, force: vec3<f32>) {
    let parts = sum_add_unscaled(Sum(), vec4(force * (FORCE_SCALE * term_factor()), 0.0));
    add_to_planes(0u, atom, parts.rest);
    if any(parts.whole != vec4(0)) {
        add_to_planes(3u, atom, parts.whole);
    }
}

fn deposit_energy(atom: u32, energy: f32) {
    deposit(0u, atom, energy);
}

fn deposit_virial(atom: u32, virial: Tensor) {
    let rows = mat3x3(virial.diagonal, virial.shear, virial.lower);
    // The zero keeps compilers from unrolling the loop at each of its many callers, which takes lavapipe seconds.
    for (var component = tick.zero; component < select(6u, 9u, VIRIAL == CENTROID); component++) {
        deposit(1u + component, atom, rows[component / 3u][component % 3u]);
    }
}

// Adds to those of the totals that are wanted. Their order is in src/potential/kernels.rs. A ghost's terms are counted by its owner.
fn count_totals(site: Site, energy: f32, virial: Tensor) {
    if site.atom >= this_system().owned {
        return;
    }
    if ENERGY == TOTAL {
        tally(0u, energy * term_factor());
    }
    if VIRIAL == TOTAL {
        tally3(1u, virial.diagonal * term_factor());
        tally3(4u, virial.shear * term_factor());
    }
    if wants_parts() && term_factor() != 1.0 {
        tally(7u, energy * (1.0 - term_factor()));
    }
}

fn wants_parts() -> bool {
    return ENERGY == TOTAL && !FOR_STEP;
}

// Says that some of the energy is the second or the third entry of the vector of `compute pair`.
fn count_part(site: Site, part: u32, energy: f32) {
    if site.atom >= this_system().owned {
        return;
    }
    if wants_parts() {
        tally(8u + part, energy);
    }
    if wants_parts() && PART_IS_COULOMBS {
        tally(10u, energy * term_factor());
    }
}

// Every thread must call it.
fn finish_walk(site: Site) {
    if ENERGY == TOTAL || VIRIAL == TOTAL {
        flush_tallies(site.local, select(tick.slot + SUMS_OFFSET, 0u, FORCES || FOR_STEP));
    }
    if site.live && !(sums_are_sound() && loops_still_turn()) {
        fail_now(OUT_OF_RANGE, site.atom);
    }
}

// lavapipe silently ends every loop of a thread after 65,535 turns in all.
fn loops_still_turn() -> bool {
    var turns = 0u;
    while turns < 2u + tick.zero {
        turns += 1u + turns * tick.zero;
    }
    return turns == 2u;
}
