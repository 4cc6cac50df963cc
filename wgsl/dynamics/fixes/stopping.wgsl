// Electronic stopping: a force against the velocity, interpolated in the kinetic energy. Its struct is in
// src/dynamics/fixes/stopping.rs.

fn kinetic_energy() -> f32 {
    return 0.5 * atom.atom_type.inertia * dot(atom.velocity, atom.velocity);
}

fn is_fast_enough(fix: Stopping) -> bool {
    return kinetic_energy() >= fix.least_energy;
}

fn has_enough_neighbors(fix: Stopping) -> bool {
    return count_neighbors() >= fix.fewest_neighbors;
}

fn stopping_entry(fix: Stopping, line: u32, column: u32) -> f32 {
    let place = line * fix.columns + column;
    return table_row(fix.first_row + place / 4u)[place % 4u];
}

fn stop_by_electrons(fix: Stopping, loss: Sums, is_past: u32) {
    let energy = kinetic_energy();
    var lines = vec2(0u, fix.lines - 1u);
    if energy > stopping_entry(fix, lines.y, 0u) {
        fail_next(is_past, atom.index);
        return;
    }
    while lines.y - lines.x > 1u {
        let middle = (lines.x + lines.y) / 2u;
        lines = select(vec2(lines.x, middle), vec2(middle, lines.y), stopping_entry(fix, middle, 0u) < energy);
    }
    let column = 1u + (atom.position.w & 0xffu);
    let below = stopping_entry(fix, lines.x, 0u);
    let share = (energy - below) / max(stopping_entry(fix, lines.y, 0u) - below, 1e-30);
    let power = mix(stopping_entry(fix, lines.x, column), stopping_entry(fix, lines.y, column), share);
    atom.force -= power * normalize(atom.velocity);
    add_to(loss, 0u, power * length(atom.velocity) * this_system().timestep);
}
