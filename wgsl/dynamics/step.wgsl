// The kernel that advances atoms: the force, the end of one step and the start of the next. Which of these
// a tick does is decided at run time, so stopping for output changes no bit.
//
// The potential gives `potential_force`. The fixes' hooks, which work on `atom`, are joined into
// `final_integrate` and `initial_integrate`.

struct Atom {
    position: vec4<u32>,
    velocity: vec3<f32>,
    force: vec3<f32>,
    // How far it is to move in this step.
    travel: vec3<f32>,
    groups: u32,
    kind: Kind,
}

var<storage, read_write> positions: array<vec4<u32>>;
var<storage, read_write> motions: array<Motion>;
var<storage, read_write> tags: array<Tag>;
var<storage, read_write> forces: array<vec4<f32>>;
var<storage, read> anchors: array<vec4<u32>>;

// The share of the leash from which a displacement is reported.
override REPORTED_SHARE: f32;

var<private> atom: Atom;

fn is_in(group: u32) -> bool {
    return (atom.groups & group) != 0u;
}

fn move_atom(index: u32) {
    let words = round(to_words(atom.travel));
    let longest = max(max(abs(words.x), abs(words.y)), abs(words.z));
    if !is_within(dot(atom.travel, atom.travel), system.cutoff * system.cutoff) || longest >= 0x1p30f {
        fail_next(RUNAWAY, index);
        return;
    }
    let stride = vec3<i32>(words);
    let before = atom.position.xyz;
    let after = before + bitcast<vec3<u32>>(stride);
    positions[index] = vec4(after, atom.position.w);
    let crossed = (after < before) != (stride < vec3(0));
    if any(crossed) {
        tags[index].image += select(vec3(0), sign(stride), crossed);
    }
    if any(after - system.fence_start > system.fence_span) {
        fail_next(PAST_THE_FENCE, index);
    }
    check_leash(separation(anchors[index].xyz, after));
}

fn check_leash(displacement: vec3<f32>) {
    let strain = dot(displacement, displacement) / (range.grid.leash * range.grid.leash);
    // Only the few atoms that come near the limit report, which is all that the host's schedule needs.
    if strain > REPORTED_SHARE * REPORTED_SHARE {
        atomicMax(&status.strain_on_leash, bitcast<u32>(strain));
        if strain > 1.0 && !tick_does(REBUILD_FOLLOWS) {
            halt_next(LIST_IS_STALE);
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn advance(invocation: Invocation) {
    let site = locate(invocation);
    let index = site.atom;
    var force = vec3(0.0);
    if tick_does(COMPUTE_FORCES) {
        force = potential_force(site);
    }
    if leads(site) {
        let position = positions[index];
        let motion = motions[index];
        if !tick_does(COMPUTE_FORCES) {
            force = forces[index].xyz;
        }
        atom = Atom(position, motion.velocity, force, vec3(0.0), motion.groups, kind_of(position));
        if tick_does(FINISH_STEP) {
            final_integrate();
        }
        if tick_does(START_STEP) {
            initial_integrate();
            move_atom(index);
        } else {
            forces[index] = vec4(atom.force, 0.0);
        }
        motions[index] = Motion(atom.velocity, atom.groups);
    }
    if site.live && !sums_are_sound() {
        fail_next(OUT_OF_RANGE, index);
    }
}
