// What the fast path needs to know of a pair of elements. It serves parameters in which each angle's λε is the product of
// a factor for each of its two bonds, and cos θ₀ depends on the centre alone.

struct Coupling {
    pair: Pair,
    factor: f32,
    // (1 − cos θ₀)², summed over the two ends.
    straight: f32,
    // The centre's.
    cos0: f32,
}

fn coupling_of(centre: u32, end: u32) -> Coupling {
    if ONE_TYPE {
        return Coupling(sole_pair(), sqrt(SW_STIFFNESS), 2.0 * (1.0 - SW_COS0) * (1.0 - SW_COS0), SW_COS0);
    }
    let row = 3u * (centre * ELEMENTS + end);
    let a = system.constants[row];
    let b = system.constants[row + 1u];
    let c = system.constants[row + 2u];
    return Coupling(Pair(a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w), c.x, c.y, c.z);
}
