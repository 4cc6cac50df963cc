// Lennard-Jones less its tangent at the cutoff, for formula.wgsl.

fn pair_function(c: Coefficients, square: f32) -> vec2<f32> {
    let lengths = length_and_inverse(square);
    let tangent = vec2(c.last_energy + (lengths.x - c.cutoff) * c.last_slope, c.last_slope * lengths.y);
    return lennard_jones(c.epsilon, c.sigma_squared, 1.0 / square) - tangent;
}
