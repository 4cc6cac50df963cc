// The atoms' side of heat.wgsl.

// Sums m v, m v² and m.
fn heat_weigh(first: u32) {
    let momentum = atom.kind.inertia * atom.velocity;
    tally3(first, momentum);
    tally(first + 3u, dot(momentum, atom.velocity));
    tally(first + 4u, atom.kind.inertia);
}

fn heat_apply(memory: HeatMemory) {
    nudge(memory.by * (atom.velocity - memory.drift));
}
