// The soft cosine, for formula.wgsl: φ = A [1 + cos(π r / r_c)]. Atoms in one place feel no force.

fn pair_function(c: Coefficients, square: f32) -> vec2<f32> {
    let lengths = length_and_inverse(max(square, 1e-30));
    let way = min(lengths.x * c.per_cutoff, 1.0);
    let cosine = quarter_sine(1.0 - way);
    return 2.0 * c.a * cosine * vec2(cosine, -3.141592653589793 * c.per_cutoff * quarter_sine(way) * lengths.y);
}
