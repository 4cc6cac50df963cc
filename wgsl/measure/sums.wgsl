// Sums of formulas over a group, in bins. The glue gives `bin_of_atom` and `add_terms`. Needs inputs.wgsl.
//
// A user's terms may have any size, so a sum is an integer as wide as the range of floats: limb k is worth 2^(24k − 150),
// and a term falls into two of them. It is exact, and so does not depend on the order of the atoms.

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

// The `totals` of an earlier kernel, which has found the highest unwrapped coordinates.
var<storage, read> corner: array<u32>;
// Two words a limb. They are zero between samples.
var<storage, read_write> totals: array<atomic<u32>>;

var<workgroup> cache: array<atomic<u32>, CACHED_LIMBS>;
// Which bin has each place in the cache, counted from 1.
var<workgroup> owners: array<atomic<u32>, CACHED_BINS>;

var<private> bin: u32;
var<private> is_cached: bool;

fn from_corner() -> vec3<f32> {
    let keys = vec3(corner[0], corner[2u * LIMBS], corner[4u * LIMBS]);
    let place = vec3<i32>(bitcast<vec3<f32>>(select(~keys, keys ^ vec3(0x80000000u), keys >= vec3(0x80000000u))));
    return displacement_from(Wide(vec3(0u), bitcast<vec3<u32>>(place)));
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
    if index < this_system().owned && (motions[index].groups & GROUP) != 0u {
        load_atom(index);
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
