// Shifting atoms so that a centre of mass stays at a point. Its struct is in src/dynamics/fixes/recenter.rs.

// Sums m times the way to the point from where the atom is about to be, and m.
fn recenter_weigh(group: u32, point: vec3<f32>, sums: Sums) {
    if is_in(group) {
        add3_to(sums, 0u, atom.atom_type.mass * ((point - unwrapped()) - atom.travel));
        add_to(sums, 3u, atom.atom_type.mass);
    }
}

// `longest` is a share of the force field's range.
fn recenter_aim(memory: ptr<function, RecenterMemory>, axes: vec3<bool>, longest: f32, sums: Sums) {
    let way = select(vec3(0.0), sum3_of(sums, 0u) / max(sum_of(sums, 3u), 1e-20), axes);
    (*memory).shift = way * min(1.0, longest * system.cutoff / max(length(way), 1e-20));
}

fn recenter_shift(group: u32, memory: RecenterMemory) {
    if is_in(group) {
        atom.travel += memory.shift;
    }
}
