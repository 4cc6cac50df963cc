// Functions of one distance that several potentials are made of. Each comes with its derivative, as a vec2.
// A switch is given by where it reaches 0, and by the inverse of the width over which it falls from 1.

fn product(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
    return vec2(a.x * b.x, a.y * b.x + a.x * b.y);
}

fn decay(weight: f32, rate: f32, r: f32) -> vec2<f32> {
    return weight * exponential(-rate * r) * vec2(1.0, -rate);
}

// exp(γ / (r − end)), which reaches 0 at the end with all its derivatives.
fn fading(gamma: f32, end: f32, r: f32) -> vec2<f32> {
    let inverse = 1.0 / min(r - end, -1e-12);
    let value = exponential(gamma * inverse);
    return vec2(value, -value * gamma * inverse * inverse);
}

// 3s² − 2s³.
fn smooth_step(s: vec2<f32>) -> vec2<f32> {
    return s.x * vec2(s.x * (3.0 - 2.0 * s.x), 6.0 * (1.0 - s.x) * s.y);
}

fn cubic_switch(stretch: vec2<f32>, x: f32) -> vec2<f32> {
    return smooth_step(vec2(saturate((stretch.x - x) * stretch.y), -stretch.y));
}

// Half a period of a cosine, as the square of a sine, which keeps its digits as it falls to 0.
fn cosine_switch(stretch: vec2<f32>, x: f32) -> vec2<f32> {
    let left = max((stretch.x - x) * stretch.y, 0.0);
    if left >= 1.0 {
        return vec2(1.0, 0.0);
    }
    let sine = quarter_sine(left);
    return sine * vec2(sine, -3.141592653589793 * stretch.y * quarter_sine(1.0 - left));
}

// 4ε [(σ/r)¹² − (σ/r)⁶] from 1/r², with its derivative by r over r.
fn lennard_jones(epsilon: f32, sigma_squared: f32, inverse_square: f32) -> vec2<f32> {
    let second = sigma_squared * inverse_square;
    let sixth = second * second * second;
    let strength = 4.0 * epsilon * sixth;
    return vec2(strength * (sixth - 1.0), strength * inverse_square * (6.0 - 12.0 * sixth));
}

// D [e^(−2α(r − r₀)) − 2 e^(−α(r − r₀))].
fn morse(depth: f32, alpha: f32, r0: f32, r: f32) -> vec2<f32> {
    let once = exponential(alpha * (r0 - r));
    return depth * once * vec2(once - 2.0, 2.0 * alpha * (1.0 - once));
}
