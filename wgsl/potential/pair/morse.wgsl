// Morse, for formula.wgsl.

fn pair_function(c: Coefficients, square: f32) -> vec2<f32> {
    let lengths = length_and_inverse(square);
    return morse(c.depth, c.alpha, c.r0, lengths.x) * vec2(1.0, lengths.y);
}
