// A spring from the centre of mass of the first of two groups, to that of the second or, if that is 0, to a point.
// Its struct is in src/dynamics/fixes/spring.rs.

// Sums m r and m for each group, where r is such that the two means are the same when the spring has no length.
fn spring_weigh(groups: vec2<u32>, goal: vec3<f32>, sums: Sums) {
    let mass = atom.atom_type.mass;
    if is_in(groups.x) {
        add3_to(sums, 0u, mass * (unwrapped() - select(goal, vec3(0.0), groups.y != 0u)));
        add_to(sums, 3u, mass);
    }
    if is_in(groups.y) {
        add3_to(sums, 4u, mass * (unwrapped() - goal));
        add_to(sums, 7u, mass);
    }
}

fn spring_stretch(memory: ptr<function, Spring>, groups: vec2<u32>, axes: vec3<bool>, stiffness: f32, at_rest: f32, sums: Sums) {
    let shares = 1.0 / max(vec2(sum_of(sums, 3u), sum_of(sums, 7u)), vec2(1e-20));
    let way = select(vec3(0.0), shares.y * sum3_of(sums, 4u) - shares.x * sum3_of(sums, 0u), axes);
    let stretch = length(way) - at_rest;
    let force = stiffness * stretch * way / max(length(way), 1e-10);
    *memory = Spring(force, sign(stretch) * length(force), shares, 0.5 * stiffness * stretch * stretch);
}

fn spring_pull(memory: Spring, groups: vec2<u32>) {
    let shares = select(vec2(0.0), memory.shares, vec2(is_in(groups.x), is_in(groups.y)));
    atom.force += (shares.x - shares.y) * atom.atom_type.mass * memory.force;
    check_force();
}
