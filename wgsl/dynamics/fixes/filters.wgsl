// Averaging, projecting and storing forces. Its struct is in src/dynamics/fixes/filters.rs.

fn weigh_force(sums: Sums) {
    add3_to(sums, 0u, atom.force);
    add_to(sums, 3u, 1.0);
}

fn keep_total_force(memory: ptr<function, AverageForce>, sums: Sums) {
    *memory = AverageForce(sum3_of(sums, 0u), sum_of(sums, 3u));
}

fn share_force(memory: AverageForce, given: vec3<bool>, added: vec3<f32>) {
    atom.force = select(atom.force, memory.total / max(memory.atoms, 1.0) + added, given);
    check_force();
}

fn project_force(direction: vec4<f32>, keeps_line: bool) {
    let along = dot(atom.force, direction.xyz) * direction.xyz;
    atom.force = select(atom.force - along, along, keeps_line);
}

fn stop_along(direction: vec4<f32>) {
    atom.velocity -= dot(atom.velocity, direction.xyz) * direction.xyz;
}

fn store_force(stored: ptr<function, vec3<f32>>, is_member: bool) {
    *stored = select(vec3(0.0), atom.force, is_member);
}
