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

fn heat_scale(memory: ptr<function, HeatMemory>, power: f32, sums: Sums, overdrawn: u32) {
    let energy = power * this_system().timestep;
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

// Sums f and f · v.
fn heat_weigh_forces(sums: Sums) {
    add3_to(sums, 0u, atom.force);
    add_to(sums, 3u, dot(atom.force, atom.velocity));
}

// The error of third order in the positions: equation 20 of Wirnsberger, Frenkel and Dellago, J. Chem. Phys. 143, 124104.
fn heat_correction(correction: ptr<function, HeatCorrection>, power: f32, sums: Sums, of_forces: Sums) {
    let mass = max(sum_of(sums, 4u), 1e-30);
    let drift = sum3_of(sums, 0u) / mass;
    let thermal = max(0.5 * (sum_of(sums, 3u) - dot(sum3_of(sums, 0u), drift)), 1e-15);
    let working = sum_of(of_forces, 3u) - dot(sum3_of(of_forces, 0u), drift);
    let timestep = this_system().timestep;
    let scale = timestep * timestep * timestep * power / thermal;
    *correction = HeatCorrection(sum3_of(of_forces, 0u) / mass, -0.5 * scale * (power / 48.0 + working / 6.0) / thermal, scale / 12.0);
}

fn heat_correct_and_apply(memory: HeatMemory, correction: HeatCorrection) {
    let acceleration = atom.atom_type.mobility * atom.force - correction.mean_acceleration;
    displace(correction.of_velocity * (atom.velocity - memory.drift) + correction.of_acceleration * acceleration);
    heat_apply(memory);
}
