// The totals over atoms that thermo output needs, apart from the potential's. It only reads the state.

const GROUP_SIZE = 256u;

// Where, from the sample's slot, the sums and the maxima go.
override SUMS_OFFSET: u32;
override MAXIMA_OFFSET: u32;

var<storage, read> positions: array<vec4<u32>>;
var<storage, read> motions: array<Motion>;
var<storage, read> forces: array<vec4<f32>>;

// The highest position words, the complements of the lowest, and the bits of the largest force component.
var<workgroup> maxima: array<atomic<u32>, 7>;

@compute @workgroup_size(GROUP_SIZE)
fn totals(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if atom < system.atoms && is_running() {
        let position = positions[atom];
        let v = motions[atom].velocity;
        let force = abs(forces[atom].xyz);
        let inertia = kind_of(position).inertia;
        tally3(0u, inertia * v * v);
        tally3(3u, inertia * v.xxy * v.yzz);
        tally(6u, dot(force, force));
        for (var axis = 0u; axis < 3u; axis++) {
            atomicMax(&maxima[axis], position[axis]);
            atomicMax(&maxima[3u + axis], ~position[axis]);
        }
        atomicMax(&maxima[6], bitcast<u32>(max(max(force.x, force.y), force.z)));
        if !sums_are_sound() {
            fail_now(OUT_OF_RANGE, atom);
        }
    }
    flush_tallies(invocation.local, tick.slot + SUMS_OFFSET);
    if invocation.local < 7u {
        atomicMax(&status.words[tick.slot + MAXIMA_OFFSET + invocation.local], atomicLoad(&maxima[invocation.local]));
    }
}
