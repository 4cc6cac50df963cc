// The kernels that go over the points of the mesh: before the forward Fourier transform, and between that and the backward one.

const GROUP_SIZE = 128u;
const POINTS_A_THREAD = 8u;

override FIELDS = NO_FIELDS;
// As in deposit.wgsl.
override SUMS_OFFSET = 0u;
override FOR_STEP = false;

// For each place along x, then along y, then along z: its wave's periods, and a factor of the influence function.
var<storage, read> influences: array<vec2<f32>>;
var<storage, read_write> counts: array<i32>;
var<storage, read_write> spectrum: array<vec2<f32>>;
// Each field is real, so one complex mesh carries two.
var<storage, read_write> fields: array<vec4<f32>>;
var<storage, read_write> slab_moments: vec4<f32>;

fn point_of(invocation: Invocation, turn: u32) -> u32 {
    return (group_index(invocation) * POINTS_A_THREAD + turn) * GROUP_SIZE + invocation.local;
}

// Like the next kernel, it leaves zeros for the next evaluation, whether or not the tick has halted.
@compute @workgroup_size(1)
fn take_moments(invocation: Invocation) {
    let first = SLAB_WORD / 8u;
    slab_moments = vec4(stored_sum(first), stored_sum(first + 1u), stored_sum(first + 2u), 0.0);
    for (var word = 0u; word < 24u; word++) {
        atomicStore(&status.words[SLAB_WORD + word], 0u);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn take_counts(invocation: Invocation) {
    for (var turn = 0u; turn < POINTS_A_THREAD; turn++) {
        let point = point_of(invocation, turn);
        if point < arrayLength(&counts) {
            let count = counts[point];
            counts[point] = 0;
            spectrum[point] = vec2(f32(count), 0.0) * (1.0 / system.long_range.charge_scale);
            // The spread charge is smooth, so where a point has wrapped around, others are past half of the range.
            if count > 0x40000000 || count < -0x40000000 {
                halt_now(MESH_IS_FULL);
            }
        }
    }
}

struct Wave {
    vector: vec3<f32>,
    // The potential that a unit of its amplitude makes, and the virial that goes with a unit of its energy.
    influence: f32,
    virial: Tensor,
}

fn wave_at(point: u32) -> Wave {
    let mesh = system.long_range.mesh;
    let row = point / mesh.x;
    let axes = transpose(mat3x2(influences[point % mesh.x], influences[mesh.x + row % mesh.y], influences[mesh.x + mesh.y + row / mesh.y]));
    let vector = 2.0 * PI * (reciprocal_edges() * axes[0]);
    let square = dot(vector, vector);
    let inverse = 1.0 / select(square, 1.0, point == 0u);
    let spread = 0.25 / (system.long_range.damping * system.long_range.damping);
    // The first wave stands for the background.
    let influence = select(axes[1].x * axes[1].y * axes[1].z * exponential(-spread * square) * inverse, -spread, point == 0u);
    let virial = tensor_mix(Tensor(vec3(1.0), vec3(0.0), vec3(0.0)), -2.0 * (inverse + spread), outer(vector, vector));
    return Wave(vector, 4.0 * PI * strength_per_volume() * influence, virial);
}

// The first of two fields, and i times the second.
fn joined(first: vec2<f32>, second: vec2<f32>) -> vec2<f32> {
    return first + vec2(-second.y, second.x);
}

@compute @workgroup_size(GROUP_SIZE)
fn solve(invocation: Invocation) {
    var energy = 0.0;
    var virial = Tensor();
    for (var turn = 0u; turn < POINTS_A_THREAD; turn++) {
        let point = point_of(invocation, turn);
        if point >= arrayLength(&spectrum) || !is_running() {
            break;
        }
        let wave = wave_at(point);
        let potential = wave.influence * spectrum[point];
        let own_energy = 0.5 * dot(potential, spectrum[point]);
        energy += own_energy;
        virial = tensor_mix(virial, own_energy, wave.virial);
        if FIELDS == ELECTRIC {
            let field = vec2(potential.y, -potential.x);
            fields[point] = vec4(joined(wave.vector.x * field, wave.vector.y * field), joined(wave.vector.z * field, potential));
        } else if FIELDS != NO_FIELDS {
            let factors = select(wave.virial.shear, wave.virial.diagonal, FIELDS == DIAGONAL);
            fields[point] = vec4(joined(factors.x * potential, factors.y * potential), factors.z * potential);
        }
    }
    if ENERGY == TOTAL {
        tally(0u, energy);
    }
    if VIRIAL == TOTAL {
        tally3(1u, virial.diagonal);
        tally3(4u, virial.shear);
    }
    if ENERGY == TOTAL || VIRIAL == TOTAL {
        flush_tallies(invocation.local, select(tick.slot + SUMS_OFFSET, 0u, FORCES || FOR_STEP));
    }
    if !sums_are_sound() {
        halt_now(MESH_IS_FULL);
    }
}
