// Setting and adding forces. The reports are the force from before, and the energy in an added force.

fn set_force(chosen: vec3<bool>, force: vec3<f32>, reports: Reports) {
    report3(reports, 0u, atom.force);
    atom.force = select(atom.force, force, chosen);
    check_force();
}

fn add_force_of_energy(force: vec3<f32>, energy: f32, reports: Reports, virial: Reports) {
    add_virial(virial, unwrapped(), force);
    report3(reports, 0u, atom.force);
    report(reports, 3u, energy);
    atom.force += force;
    check_force();
}

fn add_force(force: vec3<f32>, reports: Reports, virial: Reports) {
    add_force_of_energy(force, -dot(force, unwrapped()), reports, virial);
}
