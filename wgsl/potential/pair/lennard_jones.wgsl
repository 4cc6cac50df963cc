// Lennard-Jones, for formula.wgsl.

fn pair_function(c: Coefficients, square: f32) -> vec2<f32> {
    return lennard_jones(c.epsilon, c.sigma_squared, 1.0 / square);
}
