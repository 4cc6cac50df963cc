// The totals over atoms that output needs, apart from the potential's. These kernels only read the state.

const GROUP_SIZE = 256u;

// Where the results go in the sample's slot.
override OFFSET: u32;
override GROUP = 1u;
// What forces are multiplied by before they are squared, which keeps those of a weak potential from vanishing.
override FORCE_GAIN = 1.0;

var<storage, read> positions: array<vec4<u32>>;
var<storage, read> motions: array<Motion>;
var<storage, read> forces: array<vec4<f32>>;

var<workgroup> largest_force: atomic<u32>;

// One sum, of the squares of the forces; the extent; and the bits of the largest component of a force.
@compute @workgroup_size(GROUP_SIZE)
fn extremes(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if atom < this_system().owned && is_running() {
        let force = abs(forces[atom].xyz);
        tally(0u, dot(FORCE_GAIN * force, FORCE_GAIN * force));
        extend_to(positions[atom].xyz);
        atomicMax(&largest_force, bitcast<u32>(max(max(force.x, force.y), force.z)));
        if !sums_are_sound() {
            fail_now(OUT_OF_RANGE, atom);
        }
    }
    flush_tallies(invocation.local, tick.slot + OFFSET);
    flush_extent(invocation.local, tick.slot + OFFSET + 8u);
    if invocation.local == 0u {
        atomicMax(&status.words[tick.slot + OFFSET + 14u], atomicLoad(&largest_force));
    }
}

// Eleven sums over a group: of m v ⊗ v, m v, m and 1.
@compute @workgroup_size(GROUP_SIZE)
fn motion(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if atom < this_system().owned && is_running() && (motions[atom].groups & GROUP) != 0u {
        let v = motions[atom].velocity;
        let inertia = atom_type_of(positions[atom]).inertia;
        tally3(0u, inertia * v * v);
        tally3(3u, inertia * v.xxy * v.yzz);
        tally3(6u, inertia * v);
        tally(9u, inertia);
        tally(10u, 1.0);
        if !sums_are_sound() {
            fail_now(RUNAWAY, atom);
        }
    }
    flush_tallies(invocation.local, tick.slot + OFFSET);
}
