// Velocity Verlet.

fn nve_initial(group: u32) {
    if is_in(group) {
        atom.velocity += atom.kind.half_kick * atom.force;
        atom.travel += system.timestep * atom.velocity;
    }
}

fn nve_final(group: u32) {
    if is_in(group) {
        atom.velocity += atom.kind.half_kick * atom.force;
    }
}
