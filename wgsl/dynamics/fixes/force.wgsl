// Setting and adding forces. The reports are the force from before, and the energy in an added force.

fn set_force(chosen: vec3<bool>, force: vec3<f32>, reports: Reports) {
    report3(reports, 0u, atom.force);
    atom.force = select(atom.force, force, chosen);
    check_force();
}

fn add_and_report(force: vec3<f32>, reported: vec3<f32>, energy: f32, reports: Reports, virial: Reports) {
    add_virial(virial, unwrapped(), force);
    report3(reports, 0u, reported);
    report(reports, 3u, energy);
    atom.force += force;
    check_force();
}

// An electric field reports its own force.
fn add_field(force: vec3<f32>, energy: f32, reports: Reports, virial: Reports) {
    add_and_report(force, force, energy, reports, virial);
}

fn add_force_of_energy(force: vec3<f32>, energy: f32, reports: Reports, virial: Reports) {
    add_and_report(force, atom.force, energy, reports, virial);
}

fn add_force(force: vec3<f32>, reports: Reports, virial: Reports) {
    add_force_of_energy(force, -dot(force, unwrapped()), reports, virial);
}
