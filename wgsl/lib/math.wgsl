// The transcendental functions of the force kernels. The accuracy probe sets these overrides on a device
// whose own functions are too coarse.

override POLYNOMIAL_EXP = false;
override POLYNOMIAL_LOG = false;

// ln 2 in two parts. The first has nine bits, so its product with an exponent is exact.
const LN2_HIGH = 0.693359375;
const LN2_LOW = -2.1219444005469058e-4;

// e^x = 2^n e^r with |r| ≤ ln(2) / 2, where the Taylor series to r⁷ is within 6e-9.
// It gives 0 below x = -87 and e^88 above x = 88.
fn polynomial_exp(x: f32) -> f32 {
    let bounded = clamp(x, -87.0, 88.0);
    let n = round(bounded * 1.4426950408889634);
    // This `min` changes no value, and keeps most compilers from joining the two parts of ln 2. Where they are joined, the
    // error is still no more than that of rounding x.
    let r = fma(n, -LN2_LOW, min(fma(n, -LN2_HIGH, bounded), 1.0));
    let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0 + r * (1.0 / 5040.0)));
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * tail)));
    return select(series * bitcast<f32>((i32(n) + 127) << 23u), 0.0, x < -87.0);
}

// ln x = n ln 2 + 2 artanh s, where x = 2^n m with √½ ≤ m < √2, and s = (m − 1) / (m + 1). The series to s⁹
// is within a relative 3e-9. For a positive, normal x.
fn polynomial_log(x: f32) -> f32 {
    const ROOT_HALF_BITS = 0x3f3504f3;
    let n = (bitcast<i32>(x) - ROOT_HALF_BITS) >> 23u;
    let m = bitcast<f32>(bitcast<i32>(x) - (n << 23u));
    let s = (m - 1.0) / (m + 1.0);
    let s2 = s * s;
    let series = s * (2.0 + s2 * (2.0 / 3.0 + s2 * (2.0 / 5.0 + s2 * (2.0 / 7.0 + s2 * (2.0 / 9.0)))));
    return fma(f32(n), LN2_HIGH, fma(f32(n), LN2_LOW, series));
}

fn exponential(x: f32) -> f32 {
    if POLYNOMIAL_EXP {
        return polynomial_exp(x);
    }
    return exp(x);
}

fn logarithm(x: f32) -> f32 {
    if POLYNOMIAL_LOG {
        return polynomial_log(x);
    }
    return log(x);
}

// For a positive base.
fn power(base: f32, exponent: f32) -> f32 {
    if POLYNOMIAL_EXP || POLYNOMIAL_LOG {
        return exponential(exponent * logarithm(base));
    }
    return exp2(exponent * log2(base));
}

// sin(πx / 2) for x from 0 to 1. The built-in sine promises only 11 bits, and none near 0. This is Taylor's series.
fn quarter_sine(x: f32) -> f32 {
    let angle = 1.5707963267948966 * x;
    let s = angle * angle;
    return angle * (1.0 + s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s * (1.0 / 362880.0 + s * (-1.0 / 39916800.0 + s / 6227020800.0))))));
}

// A length and its inverse, from its square. Forces are stiff in it, so it gets one step of Newton's method.
fn length_and_inverse(square: f32) -> vec2<f32> {
    let rough = inverseSqrt(square);
    let guess = square * rough;
    return vec2(fma(fma(-guess, guess, square), 0.5 * rough, guess), rough);
}
