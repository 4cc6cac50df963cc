// Sums of formulas over a group, in bins. The glue gives `bin_of_atom` and `add_terms`.
//
// A user's terms may have any size, so a sum is an integer as wide as the range of floats: limb k is worth 2^(24k − 150),
// and a term falls into two of them. It is exact, and so does not depend on the order of the atoms.

const GROUP_SIZE = 128u;
const LIMBS = 13u;
// The last limb counts the terms that are not finite.
const UNSOUND = 12u;

override GROUP: u32;
override BINS: u32;
override TERMS: u32;
// Whether the first limb holds the largest term instead, in bits that order as floats do.
override MAXIMA: bool;
// Where the results go in the sample's slot.
override OFFSET = 0u;
// A workgroup's atoms are close together, so it gathers this many bins in its own memory.
override CACHED_BINS: u32;
override CACHED_LIMBS = CACHED_BINS * TERMS * LIMBS;

// A stored vector as floats, in `low`, or a stored place as fixed-point numbers.
struct Stored {
    low: vec3<u32>,
    id: u32,
    high: vec3<u32>,
}

var<uniform> constants: array<vec4<u32>, 128>;
var<storage, read> positions: array<vec4<u32>>;
var<storage, read> motions: array<Motion>;
var<storage, read> tags: array<Tag>;
var<storage, read> forces: array<vec4<f32>>;
// The planes of scatter.wgsl.
var<storage, read> shares: array<vec2<i32>>;
// In order of id.
var<storage, read> stored: array<Stored>;
// Two words a limb. They are zero between samples.
var<storage, read_write> totals: array<atomic<u32>>;

var<workgroup> cache: array<atomic<u32>, CACHED_LIMBS>;
// Which bin has each place in the cache, counted from 1.
var<workgroup> owners: array<atomic<u32>, CACHED_BINS>;

var<private> bin: u32;
var<private> is_cached: bool;

fn share_of(plane: u32) -> f32 {
    return parts_value(shares[plane * this_system().atoms + atom.index]);
}

fn own_stored() -> Stored {
    let id = tags[atom.index].id;
    var low = 0u;
    var high = min(id, this_system().atoms) - 1u;
    if stored[high].id == id {
        return stored[high];
    }
    while low < high {
        let middle = (low + high) / 2u;
        if stored[middle].id < id {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return stored[low];
}

fn stored_vector() -> vec3<f32> {
    return bitcast<vec3<f32>>(own_stored().low);
}

// The product of two fixed-point numbers, the second of which is a position's word and its image.
fn fixed_product(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let cross_terms = fixed_sum(full_product(a.x, b.y), full_product(a.y, b.x));
    // A negative high word has been taken as 2^32 more than it is.
    let excess = select(0u, b.x, a.y >= 0x80000000u) + select(0u, a.x, b.y >= 0x80000000u);
    return fixed_sum(cross_terms, vec2(full_product(a.x, b.x).y, a.y * b.y - excess));
}

fn part_of(wide: Wide, index: u32) -> vec2<u32> {
    return vec2(wide.low[index], wide.high[index]);
}

// In fixed point, so that it is as fine far from the origin as near it, however the cell has changed.
fn displacement_along(axis: u32, then: Stored) -> f32 {
    let cell = this_system().geometry;
    let place = Wide(atom.position.xyz, bitcast<vec3<u32>>(tags[atom.index].image));
    var now = fixed_sum(part_of(cell.exact_origin, axis), fixed_product(part_of(cell.exact_length, axis), part_of(place, axis)));
    for (var later = axis + 1u; TRICLINIC && later < 3u; later++) {
        now = fixed_sum(now, fixed_product(part_of(cell.exact_tilt, axis + later - 1u), part_of(place, later)));
    }
    return fixed_to_float(fixed_sum(now, fixed_negate(vec2(then.low[axis], then.high[axis]))));
}

fn displacement() -> vec3<f32> {
    let then = own_stored();
    let moved = vec3(displacement_along(0u, then), displacement_along(1u, then), displacement_along(2u, then));
    // An atom that has not moved is off by the rounding of its words.
    return select(moved, vec3(0.0), abs(moved) <= 2.0 * this_system().geometry.edge);
}

fn add_to_total(limb: u32, digit: u32) {
    if MAXIMA {
        atomicMax(&totals[2u * limb], digit);
        return;
    }
    let term = vec2(digit, bitcast<u32>(bitcast<i32>(digit) >> 31u));
    let high = fixed_carry(atomicAdd(&totals[2u * limb], term.x), term);
    if high != 0u {
        atomicAdd(&totals[2u * limb + 1u], high);
    }
}

fn add_digit(term: u32, limb: u32, digit: u32) {
    if digit == 0u {
        return;
    }
    let place = ((bin % CACHED_BINS) * TERMS + term) * LIMBS + limb;
    if !is_cached {
        add_to_total(((bin - 1u) * TERMS + term) * LIMBS + limb, digit);
    } else if MAXIMA {
        atomicMax(&cache[place], digit);
    } else {
        atomicAdd(&cache[place], digit);
    }
}

fn add_term(term: u32, value: f32) {
    let bits = bitcast<u32>(value);
    let exponent = (bits >> 23u) & 0xffu;
    let is_negative = bits >= 0x80000000u;
    if exponent == 0xffu {
        add_digit(term, UNSOUND, 1u);
    } else if MAXIMA {
        add_digit(term, 0u, select(bits | 0x80000000u, ~bits, is_negative));
    } else if exponent > 0u {
        let mantissa = (bits & 0x7fffffu) | 0x800000u;
        let shift = exponent % 24u;
        let digits = vec2((mantissa << shift) & 0xffffffu, mantissa >> (24u - shift));
        let signed_digits = select(digits, vec2(0u) - digits, is_negative);
        add_digit(term, exponent / 24u, signed_digits.x);
        add_digit(term, exponent / 24u + 1u, signed_digits.y);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn gather(invocation: Invocation) {
    let index = thread_index(invocation, GROUP_SIZE);
    if index < this_system().atoms && (motions[index].groups & GROUP) != 0u {
        let position = positions[index];
        let motion = motions[index];
        atom = Atom(index, position, motion.velocity, forces[index].xyz, vec3(0.0), motion.groups, atom_type_of(position));
        let chosen = bin_of_atom();
        bin = select(0u, u32(chosen), is_within(chosen, f32(BINS + 1u)) && chosen >= 1.0 && chosen <= f32(BINS));
    }
    if bin > 0u {
        atomicMax(&owners[bin % CACHED_BINS], bin);
    }
    workgroupBarrier();
    if bin > 0u {
        is_cached = atomicLoad(&owners[bin % CACHED_BINS]) == bin;
        add_terms();
    }
    workgroupBarrier();
    for (var place = invocation.local; place < CACHED_LIMBS; place += GROUP_SIZE) {
        let digit = atomicLoad(&cache[place]);
        if digit != 0u {
            let owner = atomicLoad(&owners[place / (TERMS * LIMBS)]);
            add_to_total((owner - 1u) * TERMS * LIMBS + place % (TERMS * LIMBS), digit);
        }
    }
}

// Gives the host eight words a sum: its three highest limbs, from the lowest up, and the number of the highest.
@compute @workgroup_size(GROUP_SIZE)
fn hand_over(invocation: Invocation) {
    let sum = thread_index(invocation, GROUP_SIZE);
    if sum >= BINS * TERMS {
        return;
    }
    var latest = array<vec2<u32>, 3>();
    var kept = latest;
    var highest = 0u;
    for (var limb = 0u; limb < LIMBS; limb++) {
        let word = 2u * (sum * LIMBS + limb);
        latest = array(latest[1], latest[2], vec2(atomicExchange(&totals[word], 0u), atomicExchange(&totals[word + 1u], 0u)));
        if any(latest[2] != vec2(0u)) {
            kept = latest;
            highest = limb;
        }
    }
    let first = tick.slot + OFFSET + 8u * sum;
    for (var word = 0u; word < 6u; word++) {
        atomicStore(&status.words[first + word], kept[word / 2u][word % 2u]);
    }
    atomicStore(&status.words[first + 6u], highest);
}
