// Velocity Verlet.

fn nve_initial(group: u32) {
    if is_in(group) {
        atom.velocity += atom.atom_type.half_kick * atom.force;
        atom.travel += this_system().timestep * atom.velocity;
    }
}

fn nve_final(group: u32) {
    if is_in(group) {
        atom.velocity += atom.atom_type.half_kick * atom.force;
    }
}
