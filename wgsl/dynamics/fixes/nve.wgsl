// Velocity Verlet.

fn nve_initial(group: u32) {
    if is_in(group) {
        atom.velocity += half_kick() * atom.force;
        atom.travel += this_system().timestep * atom.velocity;
    }
}

fn nve_final(group: u32) {
    if is_in(group) {
        atom.velocity += half_kick() * atom.force;
    }
}

fn nve_drift(group: u32) {
    if is_in(group) {
        atom.travel += this_system().timestep * atom.velocity;
    }
}

// A half kick, to no speed that would take the atom further than `longest` in a step.
fn nve_limited(group: u32, longest: f32, capped: Sums) {
    if !is_in(group) {
        return;
    }
    atom.velocity += half_kick() * atom.force;
    let stride = this_system().timestep * length(atom.velocity);
    if stride > longest {
        atom.velocity *= longest / stride;
        add_to(capped, 0u, 1.0);
    }
}
