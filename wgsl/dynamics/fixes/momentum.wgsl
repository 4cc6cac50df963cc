// Removing a group's drift and spin.
// Its structs are in src/dynamics/fixes/momentum.rs.

// Sums m v, m v² and m.
fn momentum_weigh(fix: Momentum, sums: Sums) {
    if is_in(fix.group) {
        let momentum = atom.atom_type.inertia * atom.velocity;
        add3_to(sums, 0u, momentum);
        add_to(sums, 3u, dot(momentum, atom.velocity));
        add_to(sums, 4u, atom.atom_type.inertia);
    }
}

// Sums m r, m r × v and m r ⊗ r, after those.
fn momentum_weigh_spin(fix: Momentum, memory: MomentumMemory, sums: Sums) {
    if is_in(fix.group) {
        let arm = unwrapped() - memory.centre;
        add3_to(sums, 5u, atom.atom_type.inertia * arm);
        add3_to(sums, 8u, cross(arm, atom.atom_type.inertia * atom.velocity));
        add3_to(sums, 11u, atom.atom_type.inertia * arm * arm);
        add3_to(sums, 14u, atom.atom_type.inertia * arm.xxy * arm.yzz);
    }
}

fn momentum_remove(fix: Momentum, memory: MomentumMemory, removed: vec3<f32>) {
    if is_in(fix.group) {
        nudge(memory.by * (atom.velocity - removed) - removed);
    }
}

// The velocity that the group's drift and spin give the atom.
fn rigid_velocity(memory: MomentumMemory) -> vec3<f32> {
    return memory.drift + cross(memory.spin, unwrapped() - memory.centre);
}

fn angular_velocity(second_moments: Upper, angular_momentum: vec3<f32>) -> vec3<f32> {
    let trace = sum_of_three(second_moments.diagonal);
    if trace <= 0.0 {
        return vec3(0.0);
    }
    let inertia = symmetric_matrix(Upper(1.0 - second_moments.diagonal / trace, -second_moments.shear / trace));
    let adjugate = mat3x3(cross(inertia[1], inertia[2]), cross(inertia[2], inertia[0]), cross(inertia[0], inertia[1]));
    let volume = dot(inertia[0], adjugate[0]);
    // Atoms on a line have two equal moments of inertia, and no angular momentum along the line.
    return select(angular_momentum, adjugate * angular_momentum / max(volume, 1e-6), volume > 1e-6) / trace;
}

fn momentum_find(fix: Momentum, memory: ptr<function, MomentumMemory>, angular: bool, rescale: bool, sums: Sums) {
    let momentum = sum3_of(sums, 0u);
    let mass = max(sum_of(sums, 4u), 1e-30);
    let drift = fix.linear * momentum / mass;
    var removed = dot(momentum, drift);
    (*memory).drift = drift;
    if angular {
        let moment = sum3_of(sums, 5u);
        let shift = moment / mass;
        let angular_momentum = sum3_of(sums, 8u) - cross(shift, momentum);
        (*memory).spin = angular_velocity(Upper(sum3_of(sums, 11u) - moment * shift, sum3_of(sums, 14u) - moment.xxy * shift.yzz), angular_momentum);
        (*memory).centre += shift;
        removed += dot(angular_momentum, (*memory).spin);
    }
    let left = sum_of(sums, 3u) - removed;
    (*memory).by = select(0.0, root_growth(removed / max(left, 1e-30)), rescale && left > 1e-6 * removed);
}
