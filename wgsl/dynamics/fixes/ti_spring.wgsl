// A share λ of a spring to where the atom was, and the rest of its other forces. The report is the springs' whole energy.

fn switch_to_spring(lambda: f32, stiffness: f32, stretch: vec3<f32>, reports: Reports) {
    atom.force = (1.0 - lambda) * atom.force - lambda * stiffness * stretch;
    report(reports, 0u, 0.5 * stiffness * dot(stretch, stretch));
    check_force();
}
