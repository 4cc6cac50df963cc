// The transcendental functions of the force kernels.

fn exponential(x: f32) -> f32 {
    return exp(x);
}

// For a positive base.
fn power(base: f32, exponent: f32) -> f32 {
    return exp2(exponent * log2(base));
}
