// Müller-Plathe's exchange (J. Chem. Phys. 106, 6082): the hottest atom of the first layer and the coldest of the middle
// one collide elastically.

alias OwnMemory = ExchangeMemory;

override THREADS: u32;
// Those that the system is split over.
override RANKS: u32;

override GROUP: u32;
override AXIS: u32;
override LAYERS: u32;

// The larger its merit, the sooner it is taken. Ties go to the lower id. A merit of 0 is no candidate.
struct Candidate {
    merit: u32,
    id: u32,
    atom: u32,
    // Its place among the candidates.
    place: u32,
}

// A rank's best candidate on one side, with all that a collision needs.
struct Nominee {
    candidate: Candidate,
    velocity: vec3<f32>,
    inertia: f32,
}

var<storage, read> positions: array<vec4<u32>>;
var<storage, read_write> motions: array<Motion>;
var<storage, read> tags: array<Tag>;
// Those of the first layer from the start, and those of the middle one from the end.
var<storage, read_write> candidates: array<Candidate>;
var<storage, read_write> counts: array<atomic<u32>, 2>;
// Two for each rank.
var<storage, read_write> nominees: array<Nominee>;

var<workgroup> hottest: array<Candidate, THREADS>;
var<workgroup> coldest: array<Candidate, THREADS>;

fn place_of(side: u32, number: u32) -> u32 {
    return select(number, this_system().slots - 1u - number, side == 1u);
}

@compute @workgroup_size(THREADS)
fn list_candidates(invocation: Invocation) {
    let atom = thread_index(invocation, THREADS);
    if atom >= this_system().owned || (motions[atom].groups & GROUP) == 0u {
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

fn beats(one: Candidate, other: Candidate) -> bool {
    return one.merit > other.merit || (one.merit == other.merit && one.id < other.id);
}

fn better(one: Candidate, other: Candidate) -> Candidate {
    if beats(other, one) {
        return other;
    }
    return one;
}

// Gives a nominee its new velocity, if it is this rank's.
fn leave_with(nominee: u32, velocity: vec3<f32>) {
    if nominee / 2u == this_system().rank {
        motions[nominees[nominee].candidate.atom].velocity = velocity;
        candidates[nominees[nominee].candidate.place].merit = 0u;
    }
}

fn collide(hot: u32, cold: u32) {
    let inertias = vec2(nominees[hot].inertia, nominees[cold].inertia);
    let before = mat2x3(nominees[hot].velocity, nominees[cold].velocity);
    let twice_centre = before * (2.0 * inertias / (inertias.x + inertias.y));
    var after = mat2x3(twice_centre - before[0], twice_centre - before[1]);
    if inertias.x == inertias.y {
        after = mat2x3(before[1], before[0]);
    }
    leave_with(hot, after[0]);
    leave_with(cold, after[1]);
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

fn nominee_of(candidate: Candidate) -> Nominee {
    return Nominee(candidate, motions[candidate.atom].velocity, atom_type_of(positions[candidate.atom]).inertia);
}

// One workgroup finds this rank's nominees. It leaves the other ranks' zero, so that adding up gives each rank all.
@compute @workgroup_size(THREADS)
fn nominate(invocation: Invocation) {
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
    if thread == 0u {
        for (var nominee = 0u; nominee < 2u * RANKS; nominee++) {
            nominees[nominee] = Nominee();
        }
        nominees[2u * this_system().rank] = nominee_of(hottest[0]);
        nominees[2u * this_system().rank + 1u] = nominee_of(coldest[0]);
    }
}

fn winner(side: u32) -> u32 {
    var best = side;
    for (var nominee = side; nominee < 2u * RANKS; nominee += 2u) {
        best = select(best, nominee, beats(nominees[nominee].candidate, nominees[best].candidate));
    }
    return best;
}

// One thread makes one exchange.
@compute @workgroup_size(1)
fn exchange(invocation: Invocation) {
    let pair = vec2(winner(0u), winner(1u));
    if is_running() && nominees[pair.x].candidate.merit != 0u && nominees[pair.y].candidate.merit != 0u {
        collide(pair.x, pair.y);
    }
}
