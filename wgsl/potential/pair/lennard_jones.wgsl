// Lennard-Jones: φ = 4ε [(σ/r)¹² − (σ/r)⁶].

fn pair_function(c: Coefficients, square: f32) -> vec2<f32> {
    let inverse = 1.0 / square;
    let second = c.sigma_squared * inverse;
    let sixth = second * second * second;
    let strength = 4.0 * c.epsilon * sixth;
    return vec2(strength * (sixth - 1.0), strength * inverse * (6.0 - 12.0 * sixth));
}
