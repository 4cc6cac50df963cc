// The general path for terms of two atoms. Each atom sums its own force straight from its list, so each pair is met twice and only
// those sums are deposited. Besides `cutoff_squared`, the potential gives
//     fn pair_terms(site: Site, centre: u32, end: End) -> PairTerms    which is dropped if the end does not count,
//     fn carry_own_sums()                                              for any `Sum` that it adds to there, and
//     fn finish_centre(site: Site)                                     which every thread calls at the end.

// A further power of two that an atom's terms are multiplied by, if they are many and all weak.
override GAIN = 1.0;

// Of the whole pair.
struct PairTerms {
    // The derivative of its energy by the vector to the end.
    gradient: vec3<f32>,
    energy: f32,
    // See `count_part`.
    second_part: f32,
}

var<private> force_and_energy: Sum;
var<private> own_virial: TensorSum;
var<private> second_part: Sum;

// Most entries of a list count, so it has no branch, and a compiler can work on several at once.
fn meet(site: Site, here: vec4<u32>, end: End) {
    let terms = pair_terms(site, term_element(here), end);
    let gain = select(0.0, GAIN, end.counts);
    force_and_energy = sum_add(force_and_energy, gain * vec4(terms.gradient, select(0.0, 0.5 * terms.energy, ENERGY != OFF)));
    if VIRIAL != OFF {
        own_virial = tensor_add(own_virial, outer(end.delta, -0.5 * gain * terms.gradient));
    }
    if wants_parts() {
        second_part = sum_add(second_part, vec4(0.5 * gain * terms.second_part, 0.0, 0.0, 0.0));
    }
}

fn meet_nearest(site: Site, here: vec4<u32>, other: u32, there: vec4<u32>) {
    meet(site, here, end_at(here, other, there, separation(here.xyz, there.xyz), other != site.atom));
}

// A list may have more terms than a `Sum` takes without passing on its carries.
fn carry_at_times(turn: u32) {
    if turn % 128u == 127u {
        force_and_energy = carried(force_and_energy);
        own_virial = TensorSum(carried(own_virial.diagonal), carried(own_virial.shear), carried(own_virial.lower));
        second_part = carried(second_part);
        carry_own_sums();
    }
}

fn meet_all(site: Site, here: vec4<u32>) {
    for (var turn = 0u; THIN; turn++) {
        let end = next_end(site, here);
        if !end.counts {
            return;
        }
        meet(site, here, end);
        carry_at_times(turn);
    }
    let chunks = select(0u, list_lengths[site.atom], site.live);
    // Each chunk is asked for a turn early.
    var next = list[list_index(site, min(site.lane, range.list_capacity - 1u))];
    for (var chunk = site.lane; chunk < chunks; chunk += LANES) {
        let others = next;
        if chunk + LANES < chunks {
            next = list[list_index(site, chunk + LANES)];
        }
        let there = array(positions[others.x], positions[others.y], positions[others.z], positions[others.w]);
        meet_nearest(site, here, others.x, there[0]);
        meet_nearest(site, here, others.y, there[1]);
        meet_nearest(site, here, others.z, there[2]);
        meet_nearest(site, here, others.w, there[3]);
        carry_at_times(chunk / LANES);
    }
    check_overlaps(site);
}

// The value of a sum over all lanes, which does not depend on when its carries were passed on. Every thread must call it.
fn gathered(site: Site, sum: Sum) -> vec4<f32> {
    let own = carried(sum);
    return sum_value(carried(Sum(across_lanes(site.local, own.whole), across_lanes(site.local, own.rest)))) / GAIN;
}

@compute @workgroup_size(GROUP_SIZE)
fn gather(invocation: Invocation) {
    let site = locate(invocation);
    meet_all(site, positions[site.atom]);
    let own = gathered(site, force_and_energy);
    var virial = Tensor();
    if VIRIAL != OFF {
        virial = Tensor(gathered(site, own_virial.diagonal).xyz, gathered(site, own_virial.shear).xyz, vec3(0.0));
    }
    if VIRIAL == CENTROID {
        virial.lower = gathered(site, own_virial.lower).xyz;
    }
    var part = 0.0;
    if ENERGY == TOTAL {
        part = gathered(site, second_part).x;
    }
    if leads(site) {
        if FORCES {
            deposit_force(site.atom, own.xyz);
        }
        if ENERGY == PER_ATOM {
            deposit_energy(site.atom, own.w);
        }
        if VIRIAL >= PER_ATOM {
            deposit_virial(site.atom, virial);
        }
        count_totals(site, own.w, virial);
        count_part(site, 0u, part);
    }
    finish_centre(site);
    finish_walk(site);
}
