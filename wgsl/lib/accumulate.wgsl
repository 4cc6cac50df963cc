// Exact, order-free accumulation from many threads into a buffer of fixed-point numbers. Needs fixed.wgsl.

var<storage, read_write> accumulators: array<atomic<u32>>;

// The magnitude that a term must stay under. Any 1,024 such terms sum without overflow.
const ACCUMULATE_BOUND = 0x1p21f;

// Adds `term` to number `index`. A term that is not finite or not within the bound adds nothing, and
// returns false.
fn try_accumulate(index: u32, term: f32) -> bool {
    if !is_within(term, ACCUMULATE_BOUND) {
        return false;
    }
    let fixed = fixed_from(term);
    let high = fixed_carry(atomicAdd(&accumulators[2u * index], fixed.x), fixed);
    if high != 0u {
        atomicAdd(&accumulators[2u * index + 1u], high);
    }
    return true;
}
