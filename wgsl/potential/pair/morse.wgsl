// Morse: φ = D [e^(−2α(r − r₀)) − 2 e^(−α(r − r₀))].

fn pair_function(c: Coefficients, square: f32) -> vec2<f32> {
    let lengths = length_and_inverse(square);
    let decay = exponential(c.alpha * (c.r0 - lengths.x));
    return c.depth * decay * vec2(decay - 2.0, 2.0 * c.alpha * (1.0 - decay) * lengths.y);
}
