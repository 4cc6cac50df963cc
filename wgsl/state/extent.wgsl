// The extent of the atoms: the highest position words, then the complements of the lowest, so that all six
// are maxima that start from zero.

var<workgroup> group_extent: array<atomic<u32>, 6>;

fn extend_to(position: vec3<u32>) {
    for (var axis = 0u; axis < 3u; axis++) {
        atomicMax(&group_extent[axis], position[axis]);
        atomicMax(&group_extent[3u + axis], ~position[axis]);
    }
}

// Merges the workgroup's extent into the one at `first_word`. Every thread must call it.
fn flush_extent(local: u32, first_word: u32) {
    workgroupBarrier();
    if local < 6u {
        atomicMax(&status.words[first_word + local], atomicLoad(&group_extent[local]));
    }
}
