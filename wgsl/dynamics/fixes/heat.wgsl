// Adding heat by scaling velocities about their mean.
// Its structs are in src/dynamics/fixes/heat.rs.

// Sums m v, m v² and m.
fn heat_weigh(sums: Sums) {
    let momentum = atom.atom_type.inertia * atom.velocity;
    add3_to(sums, 0u, momentum);
    add_to(sums, 3u, dot(momentum, atom.velocity));
    add_to(sums, 4u, atom.atom_type.inertia);
}

fn heat_apply(memory: HeatMemory) {
    nudge(memory.by * (atom.velocity - memory.drift));
}

fn heat_scale(memory: ptr<function, HeatMemory>, energy: f32, sums: Sums, overdrawn: u32) {
    let drift = sum3_of(sums, 0u) / max(sum_of(sums, 4u), 1e-30);
    let thermal = 0.5 * (sum_of(sums, 3u) - dot(sum3_of(sums, 0u), drift));
    if thermal <= 1e-6 * sum_of(sums, 3u) || thermal + energy < 0.0 {
        if energy != 0.0 {
            halt_next(overdrawn);
        }
        *memory = HeatMemory();
        return;
    }
    *memory = HeatMemory(drift, root_growth(energy / thermal));
}
