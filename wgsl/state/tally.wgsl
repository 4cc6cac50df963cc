// Sums over all atoms that do not depend on their order. A term is cut into four limbs, worth 2^22, 1,
// 2^-22 and 2^-44. Each limb is summed as an integer: in 32 bits within a workgroup, and in 64 bits in
// `status.words`. Needs fixed.wgsl and sum.wgsl.

// How many different sums the kernel adds to.
override TALLIES = 1u;
override TALLY_LIMBS = 4u * TALLIES;

var<workgroup> group_tallies: array<atomic<i32>, TALLY_LIMBS>;

// Adds a term to a sum. A term that is not finite or is past 2^43 makes `sums_are_sound` false.
fn tally(index: u32, term: f32) {
    largest_term = max(largest_term, bitcast<u32>(term * 0x1p-22f) & 0x7fffffffu);
    let limbs = limbs_of(term);
    if limbs.x != 0 {
        atomicAdd(&group_tallies[4u * index], limbs.x);
    }
    atomicAdd(&group_tallies[4u * index + 1u], limbs.y);
    atomicAdd(&group_tallies[4u * index + 2u], limbs.z);
    atomicAdd(&group_tallies[4u * index + 3u], limbs.w);
}

fn tally3(first: u32, terms: vec3<f32>) {
    tally(first, terms.x);
    tally(first + 1u, terms.y);
    tally(first + 2u, terms.z);
}

// Adds the workgroup's sums to those at `first_word`. Every thread must call it.
fn flush_tallies(local: u32, first_word: u32) {
    workgroupBarrier();
    for (var limb = local; limb < TALLY_LIMBS; limb += GROUP_SIZE) {
        let total = atomicLoad(&group_tallies[limb]);
        if total != 0 {
            let term = bitcast<vec2<u32>>(vec2(total, total >> 31u));
            let word = first_word + 2u * limb;
            let high = fixed_carry(atomicAdd(&status.words[word], term.x), term);
            if high != 0u {
                atomicAdd(&status.words[word + 1u], high);
            }
        }
    }
}
