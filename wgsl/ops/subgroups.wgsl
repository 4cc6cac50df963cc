// Finds out whether a subgroup's threads have consecutive local indices, which no specification promises.

// That of the kernels whose threads share atoms.
const GROUP_SIZE = 128u;

// The fewest threads in a subgroup.
override WIDTH: u32;

// For each thread, whether every partner that lanes_subgroup.wgsl would give it is the one that is meant.
var<storage, read_write> in_order: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn subgroups(invocation: Invocation) {
    var strays = 0u;
    for (var mask = 1u; mask < WIDTH; mask *= 2u) {
        strays |= subgroupShuffleXor(invocation.local, mask) ^ invocation.local ^ mask;
    }
    in_order[thread_index(invocation, GROUP_SIZE)] = u32(strays == 0u);
}
