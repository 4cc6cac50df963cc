// The work between two stages of the step, which is for one thread: it takes the sums over atoms that the stage before has
// gathered, and updates the fixes' memory and the cell. Their hooks are joined into `global_hooks`, and `store_fixes` writes
// back what those change. It is a kernel of its own (global_alone.wgsl), or the start of the next stage (global_fused.wgsl).

override FIRST_GLOBAL: bool;
override LAST_GLOBAL: bool;

var<storage, read_write> stored_system: System;

// Hooks work on copies, so that all the loads are made at once.
struct SystemCopy {
    own: SystemState,
    cutoff: f32,
    fixes: Fixes,
}

var<private> system: SystemCopy;

fn atom_type_of(position: vec4<u32>) -> AtomType {
    return stored_system.atom_types[position.w & 0xffu];
}

fn table_row(index: u32) -> vec4<f32> {
    return stored_system.fix_tables[index];
}

// The sums, and the words from EXTENT_WORD on: the extent and the fixes' maxima.
var<workgroup> taken: array<f32, CONSUMED + 1u>;
var<workgroup> taken_maxima: array<u32, MAXIMA_END - EXTENT_WORD>;

// Every thread must call it.
fn load_system(local: u32) {
    system = SystemCopy(stored_system.own, stored_system.cutoff, stored_system.fixes);
    geometry = system.own.geometry;
    latest = system.fixes.latest;
    for (var index = local; index < CONSUMED; index += GROUP_SIZE) {
        taken[index] = stored_sum(index);
    }
    if TAKES_MAXIMA && local < MAXIMA_END - EXTENT_WORD {
        taken_maxima[local] = atomicLoad(&status.words[EXTENT_WORD + local]);
    }
    storageBarrier();
    workgroupBarrier();
}

// For every thread of one workgroup, once all have loaded the sums. After a halt there is nothing in them that the host will keep.
fn clear_sums(local: u32) {
    for (var word = local; word < 8u * CONSUMED; word += GROUP_SIZE) {
        atomicStore(&status.words[word], 0u);
    }
    if TAKES_MAXIMA && local < MAXIMA_END - EXTENT_WORD {
        atomicStore(&status.words[EXTENT_WORD + local], 0u);
    }
}

fn sum_of(sums: Sums, index: u32) -> f32 {
    return taken[place_among(sums, index, 1u)];
}

fn sum3_of(sums: Sums, first: u32) -> vec3<f32> {
    let place = place_among(sums, first, 3u);
    return vec3(taken[place], taken[place + 1u], taken[place + 2u]);
}

// What earlier stages have reported, as a run is set up.
fn reported3(reports: Reports, first: u32) -> vec3<f32> {
    let place = place_among(reports.sums, first, 3u);
    return vec3(stored_sum(place), stored_sum(place + 1u), stored_sum(place + 2u));
}

fn maximum_of(maxima: Maxima, index: u32) -> f32 {
    return bitcast<f32>(taken_maxima[MAXIMA_WORD - EXTENT_WORD + maxima.first + index]);
}

// What barostats and formulas know of the latest forces, kept for them until the next.
fn note_forces() {
    latest.energy = sum_of(Sums(0u, 1u), 0u);
    latest.virial = Upper(sum3_of(Sums(1u, 6u), 0u), sum3_of(Sums(1u, 6u), 3u));
    if STEP_EXTENT {
        latest.highest = vec3<f32>(vec3(taken_maxima[0], taken_maxima[1], taken_maxima[2])) * 0x1p-32f;
        latest.lowest = vec3<f32>(~vec3(taken_maxima[3], taken_maxima[4], taken_maxima[5])) * 0x1p-32f;
    }
    if any(stored_system.tail != vec2(0.0)) {
        let tail = stored_system.tail / volume_of(box_matrix());
        latest.energy += tail.x;
        latest.virial.diagonal += tail.y;
    }
}

// It changes only this thread's copies, unless it `stores` them.
fn update_system(stores: bool) {
    if FIRST_GLOBAL && CELL_CHANGES && tick_does(REBUILT) {
        system.own.listed_edge = geometry.inverse_edge;
        system.own.listed_tilt = geometry.inverse_tilt;
    }
    if FIRST_GLOBAL && STEP_VIRIAL && tick_does(COMPUTE_FORCES) {
        note_forces();
    }
    if !FIRST_GLOBAL && STEP_VIRIAL && FIXES_ADD_VIRIAL && tick_does(COMPUTE_FORCES) {
        latest.virial = upper_sum(latest.virial, Upper(sum3_of(Sums(1u, 6u), 0u), sum3_of(Sums(1u, 6u), 3u)));
    }
    global_hooks();
    if CELL_CHANGES {
        system.own.geometry = geometry;
    }
    if LAST_GLOBAL && CELL_CHANGES && tick_does(START_STEP) {
        system.own.squeeze = check_cell();
    }
    if !stores {
        return;
    }
    store_fixes();
    if (FIRST_GLOBAL || FIXES_ADD_VIRIAL) && STEP_VIRIAL {
        stored_system.fixes.latest = latest;
    }
    if TIMESTEP_VARIES {
        stored_system.own.timestep = system.own.timestep;
    }
    if CELL_CHANGES {
        stored_system.own.geometry = geometry;
        stored_system.own.squeeze = system.own.squeeze;
        stored_system.own.listed_edge = system.own.listed_edge;
        stored_system.own.listed_tilt = system.own.listed_tilt;
    }
}
