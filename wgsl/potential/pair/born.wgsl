// Born-Mayer-Huggins, for formula.wgsl: φ = A e^((σ − r)/ρ) − C/r⁶ + D/r⁸.

fn pair_function(c: Coefficients, square: f32) -> vec2<f32> {
    let lengths = length_and_inverse(square);
    let inverse = 1.0 / square;
    let sixth = inverse * inverse * inverse;
    let dispersion = sixth * vec2(c.d * inverse - c.c, (6.0 * c.c - 8.0 * c.d * inverse) * inverse);
    return decay(c.a, c.rate, lengths.x - c.sigma) * vec2(1.0, lengths.y) + dispersion;
}
