// How the host steers kernels that it has recorded far ahead, and how they tell it to stop.
//
// Work is recorded in numbered ticks. A kernel that cannot go on records the first tick that must not
// run, and the kernels of that tick and all later ones do nothing. The host reads this late, mends the
// cause and records again from there.

// What a tick does.
const COMPUTE_FORCES = 1u;
const FINISH_STEP = 2u;
const START_STEP = 4u;
const REBUILD_FOLLOWS = 8u;
// With COMPUTE_FORCES, at the first step of a run that does not simply go on from the last.
const SET_UP = 16u;
const REBUILT = 32u;

// Why work has halted.
const LIST_IS_STALE = 1u;
const LIST_IS_FULL = 2u;
const BONDS_ARE_FULL = 4u;
const PAST_THE_FENCE = 8u;
const OUT_OF_RANGE = 16u;
const RUNAWAY = 32u;
const TOO_THIN = 64u;
const TOO_SKEWED = 128u;
const TOO_COLD = 256u;
const CELL_RUNAWAY = 512u;
const OVERDRAWN = 1024u;

struct Tick {
    index: u32,
    actions: u32,
    // Where a sample's numbers go in `status.words`.
    slot: u32,
    // For a rebuild, how many steps ahead of each atom its anchor is put.
    lead: f32,
    // A 64-bit count that is never reset, for random numbers.
    @align(16) steps_taken: vec2<u32>,
    // Always 0, which compilers cannot know.
    zero: u32,
    // What the host has worked out for this step, for the fixes.
    @align(16) values: array<vec4<u32>, 62>,
}

struct Status {
    // The first tick that must not run. Every thread reads it, so it is kept out of the atomics' way.
    // Only the first thread to give a reason writes it, and either value is safe for its own dispatch.
    halt: u32,
    reasons: atomic<u32>,
    // The index of an atom that ended the run.
    culprit: atomic<u32>,
    list_needed: atomic<u32>,
    bonds_needed: atomic<u32>,
    // The bits of the largest share of its leash that an atom has used.
    strain_on_leash: atomic<u32>,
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
    atomicStore(&status.culprit, atom);
    halt_now(reason);
}

fn fail_next(reason: u32, atom: u32) {
    atomicStore(&status.culprit, atom);
    halt_next(reason);
}
