// Putting an atom where `fix move` says. Each step aims anew from the place that the atom started at, so no error adds up.

// Half a step of velocity Verlet, for the components that the fix leaves free.
fn kick_unless(given: vec3<bool>) {
    atom.velocity += select(half_kick() * atom.force, vec3(0.0), given);
}

// The tick has from `first` a shift in fixed point, a velocity, a spin, and the columns of a rotation less the identity.
fn move_rigidly(given: vec3<bool>, origin: Wide, pivot: Wide, first: u32) {
    let shift = Wide(tick_words(first), tick_words(first + 3u));
    let arm = wide_difference(origin, pivot);
    let swing = mat3x3(tick_vector(first + 12u), tick_vector(first + 15u), tick_vector(first + 18u)) * arm;
    kick_unless(given);
    atom.velocity = select(atom.velocity, tick_vector(first + 6u) + cross(tick_vector(first + 9u), arm + swing), given);
    atom.travel = select(atom.travel + this_system().timestep * atom.velocity, swing - displacement_from(wide_sum(origin, shift)), given);
}

fn move_by_formulas(origin: Wide, has_place: vec3<bool>, displacement: vec3<f32>, has_velocity: vec3<bool>, velocity: vec3<f32>) {
    kick_unless(has_place | has_velocity);
    atom.velocity = select(atom.velocity, velocity, has_velocity);
    atom.travel = select(atom.travel + this_system().timestep * atom.velocity, displacement - displacement_from(origin), has_place);
}
