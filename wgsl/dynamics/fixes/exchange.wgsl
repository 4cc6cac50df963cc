// Müller-Plathe's exchange (J. Chem. Phys. 106, 6082): the hottest atom of the first layer and the coldest of the middle
// one collide elastically.

alias OwnMemory = ExchangeMemory;

override THREADS: u32;

override GROUP: u32;
override AXIS: u32;
override LAYERS: u32;

// The larger its rank, the sooner it is taken. Ties go to the lower id. A rank of 0 is no candidate.
struct Candidate {
    rank: u32,
    id: u32,
    atom: u32,
    // Its place among the candidates.
    place: u32,
}

var<storage, read> positions: array<vec4<u32>>;
var<storage, read_write> motions: array<Motion>;
var<storage, read> tags: array<Tag>;
// Those of the first layer from the start, and those of the middle one from the end.
var<storage, read_write> candidates: array<Candidate>;
var<storage, read_write> counts: array<atomic<u32>, 2>;

var<workgroup> hottest: array<Candidate, THREADS>;
var<workgroup> coldest: array<Candidate, THREADS>;

fn place_of(side: u32, number: u32) -> u32 {
    return select(number, this_system().atoms - 1u - number, side == 1u);
}

@compute @workgroup_size(THREADS)
fn list_candidates(invocation: Invocation) {
    let atom = thread_index(invocation, THREADS);
    if atom >= this_system().atoms || (motions[atom].groups & GROUP) == 0u {
        return;
    }
    let position = positions[atom];
    // A tilt may carry an atom past the ends of the axis.
    let along = to_length(vec3<f32>(position.xyz))[AXIS] / this_system().geometry.edge[AXIS] * 0x1p-32f;
    let within = select(along, fract(along), TRICLINIC);
    let share = (within - this_system().lower.floor[AXIS]) / (this_system().upper.floor[AXIS] - this_system().lower.floor[AXIS]);
    let layer = floor(share * f32(LAYERS));
    if layer == 0.0 || layer == f32(LAYERS / 2u) {
        let side = u32(layer != 0.0);
        let heat = bitcast<u32>(atom_type_of(position).inertia * dot(motions[atom].velocity, motions[atom].velocity));
        let place = place_of(side, atomicAdd(&counts[side], 1u));
        candidates[place] = Candidate(select(heat + 1u, ~heat, side == 1u), tags[atom].id, atom, place);
    }
}

fn better(one: Candidate, other: Candidate) -> Candidate {
    if other.rank > one.rank || (other.rank == one.rank && other.id < one.id) {
        return other;
    }
    return one;
}

fn collide(hot: Candidate, cold: Candidate) {
    let inertias = vec2(atom_type_of(positions[hot.atom]).inertia, atom_type_of(positions[cold.atom]).inertia);
    let before = mat2x3(motions[hot.atom].velocity, motions[cold.atom].velocity);
    let twice_centre = before * (2.0 * inertias / (inertias.x + inertias.y));
    var after = mat2x3(twice_centre - before[0], twice_centre - before[1]);
    if inertias.x == inertias.y {
        after = mat2x3(before[1], before[0]);
    }
    motions[hot.atom].velocity = after[0];
    motions[cold.atom].velocity = after[1];
    candidates[hot.place].rank = 0u;
    candidates[cold.place].rank = 0u;
    let energy = 0.5 * inertias.x * dot(before[0] - after[0], before[0] + after[0]);
    set_own_memory(OwnMemory(fixed_sum(own_memory().moved, fixed_from(energy))));
}

fn best_of_thread(side: u32, thread: u32) -> Candidate {
    var own = Candidate();
    for (var number = thread; number < atomicLoad(&counts[side]); number += THREADS) {
        own = better(own, candidates[place_of(side, number)]);
    }
    return own;
}

// One workgroup makes one exchange.
@compute @workgroup_size(THREADS)
fn exchange(invocation: Invocation) {
    let thread = invocation.local;
    hottest[thread] = best_of_thread(0u, thread);
    coldest[thread] = best_of_thread(1u, thread);
    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            hottest[thread] = better(hottest[thread], hottest[thread + half]);
            coldest[thread] = better(coldest[thread], coldest[thread + half]);
        }
    }
    if thread == 0u && is_running() && hottest[0].rank != 0u && coldest[0].rank != 0u {
        collide(hottest[0], coldest[0]);
    }
}
