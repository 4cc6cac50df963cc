// Lennard-Jones: φ = 4ε [(σ/r)¹² − (σ/r)⁶], less a shift.

override ELEMENTS: u32;

struct Pair {
    cutoff_squared: f32,
    sigma_squared: f32,
    epsilon: f32,
    shift: f32,
}

var<storage, read> tables: array<Pair>;

fn pair_of(centre: u32, end: u32) -> Pair {
    return tables[select(centre * ELEMENTS + end, 0u, ELEMENTS == 1u)];
}

// φ, and its derivative by r over r.
fn lennard_jones(pair: Pair, square: f32) -> vec2<f32> {
    let inverse = 1.0 / square;
    let second = pair.sigma_squared * inverse;
    let sixth = second * second * second;
    let strength = 4.0 * pair.epsilon * sixth;
    return vec2(strength * (sixth - 1.0) - pair.shift, strength * inverse * (6.0 - 12.0 * sixth));
}
