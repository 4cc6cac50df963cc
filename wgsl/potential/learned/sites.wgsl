// The kernel of a learned potential. An atom's lanes share out its neighbours, and all work out the rest alike. Besides
// `cutoff_squared`, the potential gives
//     fn meet_neighbor(centre: u32, end: End) -> bool                which is told of each once, and says whether it adds to the moments;
//     fn site_energy(site: Site, centre: u32) -> f32                 which every thread calls, and which may `pull_bond`; and
//     fn last_stretch(centre: u32, bond: KeptBond, bonds: bool) -> f32    what is still to add to the derivative by a neighbour's distance.

// For each neighbour an entry with its vector and a word as in a short list, and for a bond another with a gradient. A lane's bonds have
// its first slots, and its other neighbours go down from the last, so that neighbouring threads read neighbouring entries.
var<storage, read_write> scratch: array<vec4<u32>>;

var<private> bonds_kept: u32;
var<private> others_kept: u32;

// A thread's scratch goes by its own place, whichever atom it is dealt.
var<private> scratch_site: Site;

fn bond_entry(slot: u32, entry: u32) -> u32 {
    return neighbor_word(scratch_site, scratch_site.lane, 2u * slot + entry);
}

var<workgroup> group_elements: array<u32, GROUP_SIZE>;
var<workgroup> group_rows: array<u32, GROUP_SIZE>;

// Deals a workgroup's atoms out in the order of their elements, so that threads side by side load the same parameters. Those past
// the range's end stay last. Every thread must call it.
fn dealt_by_element(site: Site) -> Site {
    if ELEMENTS == 1u {
        return site;
    }
    let key = select(ELEMENTS, term_element(positions[site.atom]), site.live) * GROUP_SIZE + site.local;
    group_elements[site.local] = key;
    workgroupBarrier();
    var rank = 0u;
    for (var other = 0u; other < GROUP_SIZE; other++) {
        rank += u32(group_elements[other] < key);
    }
    group_rows[rank] = select(range.atoms, site.row, site.live);
    workgroupBarrier();
    let row = min(group_rows[site.local], range.atoms - 1u);
    return Site(range.first + row, row, site.lane, site.local, site.live && row == group_rows[site.local]);
}

fn keep_neighbors(site: Site, here: vec4<u32>, centre: u32) {
    for (var end = next_end(site, here); end.counts; end = next_end(site, here)) {
        let bonds = meet_neighbor(centre, end);
        if bonds_kept + others_kept < range.neighbor_capacity {
            let slot = select(range.neighbor_capacity - 1u - others_kept, bonds_kept, bonds);
            scratch[bond_entry(slot, 0u)] = vec4(bitcast<vec3<u32>>(end.delta), end.atom | (end.element << ELEMENT_SHIFT));
            if bonds {
                scratch[bond_entry(slot, 1u)] = vec4(0u);
            }
        }
        bonds_kept += u32(bonds);
        others_kept += u32(!bonds);
    }
    if bonds_kept + others_kept > range.neighbor_capacity {
        atomicMax(&status.neighbors_needed[range.walk], bonds_kept + others_kept);
        halt_now(SHORT_LIST_IS_FULL);
        bonds_kept = 0u;
        others_kept = 0u;
    }
}

// Part 0 is the bonds, and part 1 the other neighbours.
fn kept_in(part: u32) -> u32 {
    return select(others_kept, bonds_kept, part == 0u);
}

fn slot_in(part: u32, index: u32) -> u32 {
    return select(range.neighbor_capacity - 1u - index, index, part == 0u);
}

struct KeptBond {
    atom: u32,
    delta: vec3<f32>,
    element: u32,
    direction: vec3<f32>,
    r: f32,
    inverse_r: f32,
}

// The neighbour after the latest, which is asked for a turn early.
var<private> slot_ahead: u32 = 0xffffffffu;
var<private> bond_ahead: vec4<u32>;

fn kept_bond(site: Site, slot: u32) -> KeptBond {
    var words = bond_ahead;
    if slot != slot_ahead {
        words = scratch[bond_entry(slot, 0u)];
    }
    slot_ahead = min(select(slot - 1u, slot + 1u, bonds_kept > slot), range.neighbor_capacity - 1u);
    bond_ahead = scratch[bond_entry(slot_ahead, 0u)];
    let delta = bitcast<vec3<f32>>(words.xyz);
    let lengths = length_and_inverse(dot(delta, delta));
    let atom = words.w & INDEX_MASK;
    var element = select(words.w >> ELEMENT_SHIFT, 0u, ELEMENTS == 1u);
    if ELEMENTS > 32u {
        element = term_element(positions[atom]);
    }
    return KeptBond(atom, delta, element, delta * lengths.y, lengths.x, lengths.y);
}

// Adds to a bond's gradient, from the derivatives by its length and by its direction.
fn pull_bond(site: Site, slot: u32, bond: KeptBond, stretch: f32, turn: vec3<f32>) {
    let words = scratch[bond_entry(slot, 1u)];
    let gradient = (stretch - dot(turn, bond.direction) * bond.inverse_r) * bond.direction + turn * bond.inverse_r;
    scratch[bond_entry(slot, 1u)] = vec4(bitcast<vec3<u32>>(bitcast<vec3<f32>>(words.xyz) + gradient), words.w);
}

var<private> own_force: Sum;
var<private> own_virial: TensorSum;

fn add_gradient(bond: KeptBond, gradient: vec3<f32>) {
    let virial = outer(bond.delta, select(-1.0, -0.5, VIRIAL == PER_ATOM) * gradient);
    if FORCES {
        deposit_force(bond.atom, -gradient);
        own_force = sum_add(own_force, vec4(gradient, 0.0));
    }
    if VIRIAL == TOTAL || VIRIAL == PER_ATOM {
        own_virial = tensor_add(own_virial, virial);
    }
    if VIRIAL >= PER_ATOM {
        deposit_virial(bond.atom, virial);
    }
}

// Whether any gradient is wanted.
fn goes_backwards() -> bool {
    return FORCES || VIRIAL != OFF;
}

@compute @workgroup_size(GROUP_SIZE)
fn sites(invocation: Invocation) {
    scratch_site = locate(invocation);
    var site = dealt_by_element(scratch_site);
    let here = positions[site.atom];
    site.live &= term_has(here);
    let centre = select(term_element(here), 0u, ELEMENTS == 1u);
    keep_neighbors(site, here, centre);
    // A moment cannot take more terms.
    if across_lanes(site.local, vec4(i32(bonds_kept))).x > 511 {
        fail_now(OUT_OF_RANGE, site.atom);
    }
    let energy = site_energy(site, centre);
    for (var part = tick.zero; goes_backwards() && part < 2u; part++) {
        for (var index = 0u; index < kept_in(part); index++) {
            var gradient = vec3(0.0);
            if part == 0u {
                gradient = bitcast<vec3<f32>>(scratch[bond_entry(index, 1u)].xyz);
            }
            let bond = kept_bond(site, slot_in(part, index));
            add_gradient(bond, gradient + last_stretch(centre, bond, part == 0u) * bond.direction);
        }
    }
    let force = lane_total(site.local, own_force).xyz;
    var virial = Tensor();
    if VIRIAL == TOTAL || VIRIAL == PER_ATOM {
        virial = Tensor(lane_total(site.local, own_virial.diagonal).xyz, lane_total(site.local, own_virial.shear).xyz, vec3(0.0));
    }
    if leads(site) {
        if FORCES {
            deposit_force(site.atom, force);
        }
        if ENERGY == PER_ATOM {
            deposit_energy(site.atom, energy);
        }
        if VIRIAL == PER_ATOM {
            deposit_virial(site.atom, virial);
        }
        count_totals(site, energy, virial);
    }
    finish_walk(site);
}
