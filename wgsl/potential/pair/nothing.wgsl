// For formula.wgsl, in a style that has only charges.

fn pair_function(c: Coefficients, square: f32) -> vec2<f32> {
    return vec2(0.0);
}
