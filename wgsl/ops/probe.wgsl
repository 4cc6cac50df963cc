// Evaluates the device's functions, for the host to hold against f64. Needs math.wgsl.

struct Sample {
    // The argument of all but `exp`.
    positive: f32,
    exponent: f32,
    sqrt: f32,
    inverse_sqrt: f32,
    reciprocal: f32,
    exp: f32,
    log: f32,
}

var<storage, read_write> samples: array<Sample>;

@compute @workgroup_size(GROUP_SIZE)
fn probe(invocation: Invocation) {
    let i = thread_index(invocation, GROUP_SIZE);
    if i < arrayLength(&samples) {
        let x = samples[i].positive;
        let exponent = samples[i].exponent;
        samples[i] = Sample(x, exponent, sqrt(x), inverseSqrt(x), 1.0 / x, exponential(exponent), logarithm(x));
    }
}
