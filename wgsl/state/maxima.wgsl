// The largest of some numbers over all atoms, for fixes. They must not be negative, so that their bits are in their order.

var<workgroup> group_maxima: array<atomic<u32>, MOST_MAXIMA>;

fn raise(maxima: Maxima, index: u32, value: f32) {
    atomicMax(&group_maxima[maxima.first + index], bitcast<u32>(value));
}

// Merges the workgroup's maxima into those of all. Every thread must call it.
fn flush_maxima(local: u32) {
    workgroupBarrier();
    if local < MOST_MAXIMA {
        let bits = atomicLoad(&group_maxima[local]);
        if bits != 0u {
            atomicMax(&status.words[MAXIMA_WORD + local], bits);
        }
    }
}
