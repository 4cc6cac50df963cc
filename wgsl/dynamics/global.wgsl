// The work between two stages of the step, which is for one thread: it takes the sums over atoms that the
// stage before has gathered, and updates the fixes' memory and the cell. Their hooks are joined into
// `global_hooks`.

const GROUP_SIZE = 64u;

override FIRST_STAGE: bool;
override LAST_STAGE: bool;
override STEP_VIRIAL: bool;
override STEP_EXTENT: bool;
override EXTENT_WORD: u32;
override CELL_CHANGES: bool;

var<storage, read_write> system: System;

// Copies of these parts of the system, which hooks work on.
var<private> geometry: Geometry;
var<private> latest: Latest;

// The sums, which are zeroed as they are taken.
var<workgroup> taken: array<f32, CONSUMED + 1u>;

fn take_limb(word: u32) -> vec2<u32> {
    return vec2(atomicExchange(&status.words[word], 0u), atomicExchange(&status.words[word + 1u], 0u));
}

fn take_tally(index: u32) -> f32 {
    let word = 8u * index;
    let limbs = vec4(fixed_to_float(take_limb(word)), fixed_to_float(take_limb(word + 2u)), fixed_to_float(take_limb(word + 4u)), fixed_to_float(take_limb(word + 6u)));
    return dot(limbs, vec4(0x1p54f, 0x1p32f, 0x1p10f, 0x1p-12f));
}

fn sum_of(sums: Sums, index: u32) -> f32 {
    return taken[place_among(sums, index, 1u)];
}

fn sum3_of(sums: Sums, first: u32) -> vec3<f32> {
    let place = place_among(sums, first, 3u);
    return vec3(taken[place], taken[place + 1u], taken[place + 2u]);
}

fn take_maximum(maxima: Maxima, index: u32) -> f32 {
    return bitcast<f32>(atomicExchange(&status.words[MAXIMA_WORD + maxima.first + index], 0u));
}

fn take_extent(first: u32) -> vec3<u32> {
    let word = EXTENT_WORD + first;
    return vec3(atomicExchange(&status.words[word], 0u), atomicExchange(&status.words[word + 1u], 0u), atomicExchange(&status.words[word + 2u], 0u));
}

// What barostats know of the latest forces, kept for them until the next.
fn note_forces() {
    latest.virial = Upper(sum3_of(Sums(1u, 6u), 0u), sum3_of(Sums(1u, 6u), 3u));
    if STEP_EXTENT {
        latest.highest = vec3<f32>(take_extent(0u)) * 0x1p-32f;
        latest.lowest = vec3<f32>(~take_extent(3u)) * 0x1p-32f;
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn global(invocation: Invocation) {
    let running = is_running();
    geometry = this_system().geometry;
    latest = system.fixes.latest;
    // After a halt there is nothing in them that the host will keep.
    for (var index = invocation.local; index < CONSUMED; index += GROUP_SIZE) {
        taken[index] = take_tally(index);
    }
    workgroupBarrier();
    if invocation.local != 0u || !running {
        return;
    }
    if FIRST_STAGE && CELL_CHANGES && tick_does(REBUILT) {
        system.own.listed_edge = geometry.inverse_edge;
        system.own.listed_tilt = geometry.inverse_tilt;
    }
    if FIRST_STAGE && STEP_VIRIAL && tick_does(COMPUTE_FORCES) {
        note_forces();
        system.fixes.latest = latest;
    }
    global_hooks();
    if CELL_CHANGES {
        system.own.geometry = geometry;
    }
    if LAST_STAGE && CELL_CHANGES && tick_does(START_STEP) {
        check_cell();
    }
}

// Zeroes the sums that are gathered only for output, before a tick that gathers them.
@compute @workgroup_size(GROUP_SIZE)
fn clear_reports(invocation: Invocation) {
    for (var word = 8u * CONSUMED + invocation.local; word < 8u * TOTALS && is_running(); word += GROUP_SIZE) {
        atomicStore(&status.words[word], 0u);
    }
}
