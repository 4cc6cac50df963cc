// The drift and the spin of momentum.wgsl, from its sums.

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

fn momentum_find(fix: Momentum, memory: ptr<function, MomentumMemory>, angular: bool, rescale: bool, first: u32) {
    let momentum = sum3(first);
    let drift = fix.linear * momentum / fix.mass;
    var removed = dot(momentum, drift);
    (*memory).drift = drift;
    if angular {
        let moment = sum3(first + 4u);
        let shift = moment / fix.mass;
        let angular_momentum = sum3(first + 7u) - cross(shift, momentum);
        (*memory).spin = angular_velocity(Upper(sum3(first + 10u) - moment * shift, sum3(first + 13u) - moment.xxy * shift.yzz), angular_momentum);
        (*memory).centre += shift;
        removed += dot(angular_momentum, (*memory).spin);
    }
    let left = sum_of(first + 3u) - removed;
    (*memory).by = select(0.0, root_growth(removed / max(left, 1e-30)), rescale && left > 1e-6 * removed);
}
