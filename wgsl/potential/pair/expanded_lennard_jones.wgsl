// Lennard-Jones of r − Δ, for formula.wgsl.

fn pair_function(c: Coefficients, square: f32) -> vec2<f32> {
    let lengths = length_and_inverse(square);
    let gap = lengths.x - c.delta;
    return lennard_jones(c.epsilon, c.sigma_squared, 1.0 / (gap * gap)) * vec2(1.0, gap * lengths.y);
}
