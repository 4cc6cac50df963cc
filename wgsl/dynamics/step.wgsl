// One stage of the step, for each atom. A step is one stage unless a fix needs a sum over all atoms; then
// global.wgsl runs between stages. What a tick does is decided at run time, so stopping for output changes no
// bit.
//
// For a first stage that computes forces, the potential gives
//     fn potential_force(site: Site) -> vec3<f32>    which every thread calls, and
//     fn own_position(atom: u32) -> vec4<u32>.
// The fixes' hooks, which work on `atom`, are joined into `stage_hooks`.

override FIRST_STAGE: bool;
override LAST_STAGE: bool;
// Whether any hook of this stage changes the force, gives the atom travel, adds to a sum, or raises a maximum.
override PUSHES: bool;
override MOVES: bool;
override GATHERS: bool;
override RAISES: bool;
// An atom's charge lies beside its force.
override HAS_CHARGES: bool;
// How much of the virial is needed.
override VIRIAL_DETAIL: u32;
// The share of `max_drift` from which a displacement is reported.
override REPORTED_SHARE: f32;

var<storage, read_write> positions: array<vec4<u32>>;
var<storage, read_write> motions: array<Motion>;
var<storage, read_write> tags: array<Tag>;
var<storage, read_write> forces: array<vec4<f32>>;
var<storage, read> anchors: array<vec4<u32>>;

// Adds to the velocity a change that may be under its last bit, as a thermostat's often is.
fn nudge(change: vec3<f32>) {
    let random = (atom.position.yzx + tick.steps_taken.x) * 0x9e3779b1u;
    atom.velocity = add_dithered(atom.velocity, change, random, tick.zero);
}

fn add_to(sums: Sums, index: u32, term: f32) {
    tally(place_among(sums, index, 1u), term);
}

fn add3_to(sums: Sums, first: u32, terms: vec3<f32>) {
    tally3(place_among(sums, first, 3u), terms);
}

// Adds to a report, if this step may have output.
fn report(reports: Reports, index: u32, term: f32) {
    if !tick_does(START_STEP) {
        add_to(reports.sums, index, term);
    }
}

fn report3(reports: Reports, first: u32, terms: vec3<f32>) {
    if !tick_does(START_STEP) {
        add3_to(reports.sums, first, terms);
    }
}

// Adds a force that acts at the end of an arm to a fix's virial, which has no reports unless it counts.
fn add_virial(reports: Reports, arm: vec3<f32>, force: vec3<f32>) {
    if reports.sums.count > 0u {
        report3(reports, 0u, arm * force);
        report3(reports, 3u, arm.xxy * force.yzz);
        if STEP_VIRIAL {
            tally3(1u, arm * force);
            tally3(4u, arm.xxy * force.yzz);
        }
    }
}

// One value for an atom of some type, counted from 0, and another for the rest.
fn for_type(kind: u32, value: f32, otherwise: f32) -> f32 {
    return select(otherwise, value, (atom.position.w & 0xffu) == kind);
}

// Ends the run with an error that names the atom, if its force is huge or no number.
fn check_force() {
    if !is_within(dot(atom.force, atom.force), 0x1p42f) {
        fail_next(OUT_OF_RANGE, atom.index);
    }
}

// Comes between the hooks that finish a step and those that start the next. Output may put a trip through memory there,
// so no arithmetic may be regrouped across it, or output would change the bits.
fn between_steps() {
    atom.velocity = as_stored(atom.velocity, tick.zero);
    atom.force = as_stored(atom.force, tick.zero);
}

// Where only the trace matters, it is all put in the first component.
fn virial_diagonal(diagonal: vec3<f32>) -> vec3<f32> {
    if VIRIAL_DETAIL == TRACE {
        return vec3(sum_of_three(diagonal), 0.0, 0.0);
    }
    return diagonal;
}

fn tally_virial_diagonal(site: Site, diagonal: vec3<f32>) {
    if leads(site) && VIRIAL_DETAIL == TRACE {
        tally(1u, diagonal.x);
    } else if leads(site) {
        tally3(1u, diagonal);
    }
}

fn tally_virial_shear(site: Site, shear: vec3<f32>) {
    if leads(site) {
        tally3(4u, shear);
    }
}

fn displace(travel: vec3<f32>) {
    let words = to_words(travel);
    let longest = max(max(abs(words.x), abs(words.y)), abs(words.z));
    if !is_within(dot(travel, travel), system.cutoff * system.cutoff) || longest >= 0x1p30f {
        fail_next(RUNAWAY, atom.index);
        return;
    }
    let stride = whole_words(words, tick.steps_taken.x, phase_of(atom.position));
    let before = atom.position.xyz;
    atom.position = vec4(before + bitcast<vec3<u32>>(stride), atom.position.w);
    positions[atom.index] = atom.position;
    let crossed = (atom.position.xyz < before) != (stride < vec3(0));
    if any(crossed) {
        let periods = select(vec3(0), sign(stride), crossed);
        tags[atom.index].image += periods;
        // The image that it is replaced by moves with its own part of a flowing box.
        if FLOW_FOLLOWERS != 0u && is_in(FLOW_FOLLOWERS) {
            atom.velocity -= upper_apply(box_flow().rate, vec3<f32>(periods));
        }
    }
}

fn check_place(anchor: vec3<u32>) {
    if any(atom.position.xyz - this_system().fence_start > this_system().fence_span) {
        fail_next(PAST_THE_FENCE, atom.index);
    }
    let away = separation(anchor, atom.position.xyz);
    // A shrinking cell takes most from the longest of the walks' lists.
    let squeezed = select(0.0, this_system().squeeze * (0.5 * system.cutoff + range.grid.max_drift), CELL_CHANGES);
    let used = length(away) + squeezed;
    // Only the few atoms that are nearing the limit report, which is all that the host's schedule needs.
    if used > REPORTED_SHARE * range.grid.max_drift {
        let reported = select(squeezed, used, dot(away, atom.velocity) > 0.0);
        if reported > REPORTED_SHARE * range.grid.max_drift {
            atomicMax(&status.drift_used, bitcast<u32>(reported / range.grid.max_drift));
        }
        if used > range.grid.max_drift && !tick_does(REBUILD_FOLLOWS) {
            halt_next(LIST_IS_STALE);
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn advance(invocation: Invocation) {
    let site = locate(invocation);
    let index = site.atom;
    let computes = FIRST_STAGE && tick_does(COMPUTE_FORCES);
    // These are asked for before the forces are worked out, and have come by then.
    var position: vec4<u32>;
    if computes {
        position = own_position(index);
    } else {
        position = positions[index];
    }
    let motion = motions[index];
    var anchor = vec3(0u);
    if LAST_STAGE {
        anchor = anchors[index].xyz;
    }
    var charge = 0.0;
    if HAS_CHARGES {
        charge = forces[index].w;
    }
    var force: vec3<f32>;
    if computes {
        force = potential_force(site);
    } else {
        force = forces[index].xyz;
    }
    before_stage(site);
    if leads(site) {
        atom = Atom(index, position, motion.velocity, force, vec3(0.0), motion.groups, charge, atom_type_of(position));
        if STEP_EXTENT && computes {
            extend_to(position.xyz);
        }
        stage_hooks();
        if tick_does(START_STEP) {
            if MOVES {
                displace(atom.travel);
            }
            if LAST_STAGE {
                check_place(anchor);
            }
        }
        let is_wanted = !(LAST_STAGE && tick_does(START_STEP)) || tick_does(REBUILD_FOLLOWS);
        if (FIRST_STAGE || PUSHES) && tick_does(COMPUTE_FORCES) && is_wanted {
            forces[index] = vec4(atom.force, charge);
        }
        motions[index] = Motion(atom.velocity, atom.groups);
    }
    if GATHERS {
        flush_tallies(site.local, 0u);
    }
    if RAISES {
        flush_maxima(site.local);
    }
    if STEP_EXTENT && FIRST_STAGE {
        flush_extent(site.local, EXTENT_WORD);
    }
    if site.live && !sums_are_sound() {
        fail_next(OUT_OF_RANGE, index);
    }
}
