// Langevin dynamics: friction, and uniform noise of the variance that balances it.
// The noise is a function of seed, atom and step, so the hooks that need it again work it out again.
// Its structs are in src/dynamics/fixes/langevin.rs.

// `friction` is 1 / the damping time.
fn langevin_noise(fix: Langevin, friction: f32, temperature: f32, is_warmed: bool) -> vec3<f32> {
    let bits = threefry(vec4(tags[atom.index].id, tick.steps_taken, 0u), vec4(fix.seed, 0u, 0u, 0u));
    // The odd multiples of 2^-25 between −½ and ½.
    let uniform = vec3<f32>((bitcast<vec3<i32>>(bits.xyz) >> vec3(7u)) | vec3(1)) * 0x1p-25f;
    let variance = 24.0 * atom.atom_type.inertia * friction * fix.thermometer.boltzmann * temperature / this_system().timestep;
    return select(vec3(0.0), sqrt(variance) * uniform * fix.thermometer.axes, is_warmed);
}

fn langevin_force(fix: Langevin, friction: f32, noise: vec3<f32>, mean_noise: vec3<f32>, bias: vec3<f32>) -> vec3<f32> {
    return noise - mean_noise - atom.atom_type.inertia * friction * thermal_velocity(fix.thermometer, bias);
}

fn langevin_weigh_noise(noise: vec3<f32>, sums: Sums) {
    add3_to(sums, 0u, noise);
    add_to(sums, 3u, 1.0);
}

fn langevin_mean_noise(sums: Sums) -> vec3<f32> {
    return sum3_of(sums, 0u) / max(sum_of(sums, 3u), 1.0);
}

fn langevin_keep(memory: ptr<function, LangevinMemory>, heat: Heat, mean_noise: vec3<f32>) {
    *memory = LangevinMemory(heat.drift, mean_noise);
}

fn langevin_push(force: vec3<f32>) {
    atom.force += force;
}

// The bath's work in the half steps on either side of this step. At a run's start there is only the second.
fn langevin_work(force: vec3<f32>, total: Sums, reports: Reports) {
    let finishes = tick_does(FINISH_STEP);
    let velocity = atom.velocity + select(0.0, half_kick(), finishes) * atom.force;
    let half_work = 0.5 * this_system().timestep * dot(force, velocity);
    add_to(total, 0u, select(1.0, 2.0, finishes) * half_work);
    report(reports, 0u, half_work);
}
