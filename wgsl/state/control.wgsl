// How the host steers kernels that it has recorded far ahead, and how they tell it to stop.
//
// Work is recorded in numbered ticks. A kernel that cannot go on records the first tick that must not
// run, and the kernels of that tick and all later ones do nothing. The host reads this late, mends the
// cause and records again from there. A tick, its actions and the reasons to halt are in src/state/control.rs.

// It starts with `Header` of that file.
struct Status {
    // The first tick that must not run. Every thread reads it, so it is kept out of the atomics' way.
    // Only the first thread to give a reason writes it, and either value is safe for its own dispatch.
    halt: u32,
    reasons: atomic<u32>,
    // The lowest index of an atom that ended the run.
    culprit: atomic<u32>,
    // The host sets it.
    domain_is_full: u32,
    // For each walk of the force field.
    list_needed: array<atomic<u32>, 32>,
    neighbors_needed: array<atomic<u32>, 32>,
    // The bits of the largest share of `max_drift` that an atom has used.
    drift_used: atomic<u32>,
    words: array<atomic<u32>>,
}

var<uniform> tick: Tick;
var<storage, read_write> status: Status;

fn is_running() -> bool {
    return tick.index < status.halt;
}

fn tick_does(action: u32) -> bool {
    return (tick.actions & action) != 0u;
}

fn tick_word(index: u32) -> u32 {
    return tick.values[index / 4u][index % 4u];
}

fn tick_value(index: u32) -> f32 {
    return bitcast<f32>(tick_word(index));
}

fn tick_words(first: u32) -> vec3<u32> {
    return vec3(tick_word(first), tick_word(first + 1u), tick_word(first + 2u));
}

fn tick_vector(first: u32) -> vec3<f32> {
    return bitcast<vec3<f32>>(tick_words(first));
}

fn halt_from(index: u32, reason: u32) {
    if atomicOr(&status.reasons, reason) == 0u {
        status.halt = index;
    }
}

// Gives this tick up. No atom's state may have been overwritten in it.
fn halt_now(reason: u32) {
    halt_from(tick.index, reason);
}

// Lets this tick end, and no other begin.
fn halt_next(reason: u32) {
    halt_from(tick.index + 1u, reason);
}

fn fail_now(reason: u32, atom: u32) {
    atomicMin(&status.culprit, atom);
    halt_now(reason);
}

fn fail_next(reason: u32, atom: u32) {
    atomicMin(&status.culprit, atom);
    halt_next(reason);
}
