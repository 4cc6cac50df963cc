// A spring from each atom to where it was. The report is the springs' energy.

fn spring_self(axes: vec3<bool>, stiffness: f32, stretch: vec3<f32>, reports: Reports) {
    let way = select(vec3(0.0), stretch, axes);
    atom.force -= stiffness * way;
    report(reports, 0u, 0.5 * stiffness * dot(way, way));
    check_force();
}
