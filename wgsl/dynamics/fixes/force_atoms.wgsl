// Setting and adding forces. On steps that are sampled, the forces from before are summed for output.

fn report_force(first: u32) {
    if !tick_does(START_STEP) {
        tally3(first, atom.force);
    }
}

fn set_force(chosen: vec3<bool>, force: vec3<f32>, first: u32) {
    report_force(first);
    atom.force = select(atom.force, force, chosen);
    check_force();
}

fn add_force(force: vec3<f32>, energy: f32, first: u32) {
    report_force(first);
    if !tick_does(START_STEP) {
        tally(first + 3u, energy);
    }
    atom.force += force;
    check_force();
}

fn check_force() {
    if !is_within(dot(atom.force, atom.force), 0x1p42f) {
        fail_next(OUT_OF_RANGE, atom.index);
    }
}
