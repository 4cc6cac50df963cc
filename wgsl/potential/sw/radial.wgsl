// Stillinger-Weber: its parameters, and its functions of one distance.
//
//     φ₂ = Aε [B (σ/r)^p − (σ/r)^q] exp(σ / (r − aσ))
//     φ₃ = λε (cos θ − cos θ₀)² g(r_ij) g(r_ik),    g = exp(γσ / (r − aσ))

override P4_Q0 = false;
override ELEMENTS = 1u;

// For sw/mod, the size of cos θ − cos θ₀ at which its switch has fallen to 0, and how long it takes to fall.
override SWITCH_END = 0.0;
override SWITCH_WIDTH = 0.0;

// With one element, the parameters are these constants and `tables` is not read.
override ONE_TYPE = false;
override SW_CUTOFF_SQUARED = 0.0;
override SW_SIGMA = 0.0;
override SW_A_SIGMA = 0.0;
override SW_GAMMA = 0.0;
override SW_REPULSION = 0.0;
override SW_ATTRACTION = 0.0;
override SW_P = 0.0;
override SW_Q = 0.0;
override SW_STIFFNESS = 0.0;
override SW_COS0 = 0.0;

struct Pair {
    cutoff_squared: f32,
    sigma: f32,
    a_sigma: f32,
    gamma: f32,
    // AεB and Aε.
    repulsion: f32,
    attraction: f32,
    p: f32,
    q: f32,
}

struct Angle {
    // λε.
    stiffness: f32,
    cos0: f32,
}

// A function of r, and its derivative.
struct Radial {
    value: f32,
    slope: f32,
}

struct Span {
    direction: vec3<f32>,
    r: f32,
    inverse_r: f32,
    // 1 / (r − aσ).
    inverse_gap: f32,
}

fn sole_pair() -> Pair {
    return Pair(SW_CUTOFF_SQUARED, SW_SIGMA, SW_A_SIGMA, SW_GAMMA, SW_REPULSION, SW_ATTRACTION, SW_P, SW_Q);
}

fn span_of(pair: Pair, delta: vec3<f32>) -> Span {
    let lengths = length_and_inverse(dot(delta, delta));
    // r can round to just past aσ after its square has passed the cutoff's test.
    return Span(delta * lengths.y, lengths.x, lengths.y, 1.0 / min(lengths.x - pair.a_sigma, -1e-6 * pair.a_sigma));
}

fn two_body(pair: Pair, span: Span) -> Radial {
    let ratio = pair.sigma * span.inverse_r;
    var repulsion = pair.repulsion;
    var attraction = pair.attraction;
    var log_slope: f32;
    if P4_Q0 {
        repulsion *= (ratio * ratio) * (ratio * ratio);
        log_slope = -4.0 * repulsion;
    } else {
        repulsion *= power(ratio, pair.p);
        attraction *= power(ratio, pair.q);
        log_slope = pair.q * attraction - pair.p * repulsion;
    }
    let exponent = pair.sigma * span.inverse_gap;
    let decay = exponential(exponent);
    let value = (repulsion - attraction) * decay;
    return Radial(value, log_slope * span.inverse_r * decay - value * exponent * span.inverse_gap);
}

fn weight(pair: Pair, span: Span) -> Radial {
    let exponent = pair.gamma * pair.sigma * span.inverse_gap;
    let g = exponential(exponent);
    return Radial(g, -g * exponent * span.inverse_gap);
}
