// What formulas and regions are lowered to.

const TAU = 6.283185307179586;

// The built-in sine promises only 11 bits, so this is Taylor's series on a quarter of a turn.
fn sine_of_turns(turns: f32) -> f32 {
    let within = turns - round(turns);
    let x = TAU * select(within, sign(within) * 0.5 - within, abs(within) > 0.25);
    let s = x * x;
    return x * (1.0 - s / 6.0 * (1.0 - s / 20.0 * (1.0 - s / 42.0 * (1.0 - s / 72.0 * (1.0 - s / 110.0)))));
}

fn sine(x: f32) -> f32 {
    return sine_of_turns(x / TAU);
}

fn cosine(x: f32) -> f32 {
    return sine_of_turns(x / TAU + 0.25);
}

fn tangent(x: f32) -> f32 {
    return sine(x) / cosine(x);
}

// Division is not exact on GPUs, so a whole multiple could otherwise leave the divisor.
fn remainder(x: f32, divisor: f32) -> f32 {
    let rest = abs(x) - round(abs(x / divisor)) * abs(divisor);
    return sign(x) * select(rest, rest + abs(divisor), rest < 0.0);
}

// A negative base may have a whole exponent.
fn signed_power(base: f32, exponent: f32) -> f32 {
    if exponent == 2.0 {
        return base * base;
    }
    if base == 0.0 && exponent >= 0.0 {
        return f32(exponent == 0.0);
    }
    return select(1.0, -1.0, base < 0.0 && remainder(exponent, 2.0) != 0.0) * pow(abs(base), exponent);
}

fn in_block(point: vec3<f32>, lo: vec3<f32>, hi: vec3<f32>) -> bool {
    return all(point >= lo) && all(point <= hi);
}

// A sphere or, with one of `axes` zero, an endless cylinder.
fn in_round(point: vec3<f32>, centre: vec3<f32>, axes: vec3<f32>, radius: f32) -> bool {
    return length((point - centre) * axes) <= radius;
}

fn in_prism(point: vec3<f32>, corner: vec3<f32>, lengths: vec3<f32>, tilt: vec3<f32>) -> bool {
    let offset = point - corner;
    let z = offset.z / lengths.z;
    let y = (offset.y - tilt.z * z) / lengths.y;
    return in_block(vec3((offset.x - tilt.x * y - tilt.y * z) / lengths.x, y, z), vec3(0.0), vec3(1.0));
}
