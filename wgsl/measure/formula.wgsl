// What formulas are lowered to. Needs double.wgsl and angle.wgsl.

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

fn arcsine(x: f32) -> f32 {
    return arctangent(x, sqrt((1.0 - x) * (1.0 + x)));
}

fn arccosine(x: f32) -> f32 {
    return arctangent(sqrt((1.0 - x) * (1.0 + x)), x);
}

fn is_small_whole(exponent: f32) -> bool {
    return is_within(exponent, 64.0) && exponent == round(exponent);
}

// A small whole exponent is multiplied out, which keeps whole numbers whole. A negative base needs a whole one.
fn signed_power(base: f32, exponent: f32) -> f32 {
    if exponent == 2.0 {
        return base * base;
    }
    if is_small_whole(exponent) {
        var product = 1.0;
        var square = base;
        for (var bits = u32(abs(exponent)); bits != 0u; bits /= 2u) {
            product *= select(1.0, square, bits % 2u == 1u);
            square *= select(1.0, square, bits > 1u);
        }
        return select(product, 1.0 / product, exponent < 0.0);
    }
    if base == 0.0 && exponent > 0.0 {
        return 0.0;
    }
    if base <= 0.0 && (base == 0.0 || exponent != round(exponent)) {
        return bitcast<f32>(bitcast<u32>(base) | 0x7fc00000u);
    }
    return select(1.0, -1.0, base < 0.0 && remainder(exponent, 2.0) != 0.0) * pow(abs(base), exponent);
}

fn double_power(base: Double, exponent: Double) -> Double {
    let count = double_to_float(exponent);
    if !is_small_whole(count) || count < 0.0 {
        return double_from_float(signed_power(double_to_float(base), count));
    }
    var product = double_from_integer(1);
    for (var turn = 0u; turn < u32(count); turn++) {
        product = double_multiply(product, base);
    }
    return product;
}

fn double_ternary(condition: Double, yes: Double, no: Double) -> Double {
    return double_select(no, yes, condition.mantissa.y != 0u);
}
