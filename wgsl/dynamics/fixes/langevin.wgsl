// Langevin dynamics: friction, and uniform noise of the variance that balances it.
// The noise is a function of seed, atom and step, so the hooks that need it again work it out again.
// Its structs are in src/dynamics/fixes/langevin.rs.

fn langevin_noise(fix: Langevin, temperature: f32) -> vec3<f32> {
    let bits = threefry(vec4(tags[atom.index].id, tick.steps_taken, 0u), vec4(fix.seed, 0u, 0u, 0u));
    // The odd multiples of 2^-25 between −½ and ½.
    let uniform = vec3<f32>((bitcast<vec3<i32>>(bits.xyz) >> vec3(7u)) | vec3(1)) * 0x1p-25f;
    let variance = 24.0 * atom.atom_type.inertia * fix.friction * fix.thermometer.boltzmann * temperature / this_system().timestep;
    return sqrt(variance) * uniform * fix.thermometer.axes;
}

fn langevin_force(fix: Langevin, memory: LangevinMemory, temperature: f32) -> vec3<f32> {
    return langevin_noise(fix, temperature) - memory.mean_noise - atom.atom_type.inertia * fix.friction * thermal_velocity(fix.thermometer, memory.drift);
}

fn langevin_weigh_noise(fix: Langevin, temperature: f32, sums: Sums) {
    if is_in(fix.group) {
        add3_to(sums, 0u, langevin_noise(fix, temperature));
    }
}

// The drift is left out of the friction.
fn langevin_keep_drift(memory: ptr<function, LangevinMemory>, heat: Heat) {
    (*memory).drift = heat.drift;
}

fn langevin_keep_noise(fix: Langevin, memory: ptr<function, LangevinMemory>, sums: Sums) {
    (*memory).mean_noise = sum3_of(sums, 0u) * fix.inverse_count;
}

// A checkpoint may come from a fix that kept both.
fn langevin_forget(memory: ptr<function, LangevinMemory>) {
    *memory = LangevinMemory();
}

fn langevin_push(fix: Langevin, memory: LangevinMemory, temperature: f32) {
    if is_in(fix.group) {
        atom.force += langevin_force(fix, memory, temperature);
    }
}

// The bath's work in the half steps on either side of this step. At a run's start there is only the second.
fn langevin_work(fix: Langevin, memory: LangevinMemory, temperature: f32, total: Sums, reports: Reports) {
    if is_in(fix.group) {
        let finishes = tick_does(FINISH_STEP);
        let velocity = atom.velocity + select(0.0, atom.atom_type.half_kick, finishes) * atom.force;
        let half_work = 0.5 * this_system().timestep * dot(langevin_force(fix, memory, temperature), velocity);
        add_to(total, 0u, select(1.0, 2.0, finishes) * half_work);
        report(reports, 0u, half_work);
    }
}
