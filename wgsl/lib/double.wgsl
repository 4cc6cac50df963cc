// Double precision from integers, for the parts of a script's formulas that hold ids or steps. Sums, products, quotients
// and remainders are those of IEEE 754, rounded to the nearest, so they agree with the host's to the bit.
// Words of 64 bits are a vec2, the low half first. Needs fixed.wgsl.

// The number ± mantissa × 2^(exponent − 63). The mantissa has its highest bit set and its lowest 11 clear, or is 0.
struct Double {
    mantissa: vec2<u32>,
    exponent: i32,
    negative: bool,
}

// The exponents of zero, and of what has no finite value.
const ZERO_EXPONENT = -100000;
const NO_VALUE = 100000;

fn full_product(a: u32, b: u32) -> vec2<u32> {
    let parts = vec4(a & 0xffffu, a & 0xffffu, a >> 16u, a >> 16u) * vec4(b & 0xffffu, b >> 16u, b & 0xffffu, b >> 16u);
    let middle = (parts.x >> 16u) + (parts.y & 0xffffu) + (parts.z & 0xffffu);
    return vec2(a * b, parts.w + (parts.y >> 16u) + (parts.z >> 16u) + (middle >> 16u));
}

// Both shift by less than 64.
fn shifted_up(word: vec2<u32>, by: u32) -> vec2<u32> {
    let within = by % 32u;
    return select(vec2(word.x << within, (word.y << within) | ((word.x >> 1u) >> (31u - within))), vec2(0u, word.x << within), by >= 32u);
}

fn shifted_down(word: vec2<u32>, by: u32) -> vec2<u32> {
    let within = by % 32u;
    return select(vec2((word.x >> within) | ((word.y << 1u) << (31u - within)), word.y >> within), vec2(word.y >> within, 0u), by >= 32u);
}

fn is_below(a: vec2<u32>, b: vec2<u32>) -> bool {
    return (a.y < b.y) | ((a.y == b.y) & (a.x < b.x));
}

// The nearest Double to ± word × 2^(exponent − 63). If lower bits of the word were lost, its lowest is set.
fn rounded(word: vec2<u32>, exponent: i32, negative: bool, has_value: bool) -> Double {
    let zeros = min(select(countLeadingZeros(word.y), 32u + countLeadingZeros(word.x), word.y == 0u), 63u);
    let full = shifted_up(word, zeros);
    let raised = fixed_sum(full, vec2(0x3ffu + ((full.x >> 11u) & 1u), 0u));
    let carried = raised.y < full.y;
    let mantissa = select(vec2(raised.x & ~0x7ffu, raised.y), vec2(0u, 0x80000000u), carried);
    let scale = select(exponent - i32(zeros) + i32(carried), ZERO_EXPONENT, mantissa.y == 0u);
    if !has_value || scale > 1023 {
        return Double(vec2(0u, 0x80000000u), NO_VALUE, false);
    }
    if scale < -1022 {
        return Double(vec2(0u), ZERO_EXPONENT, false);
    }
    return Double(mantissa, scale, negative);
}

fn have_values(a: Double, b: Double) -> bool {
    return max(a.exponent, b.exponent) != NO_VALUE;
}

fn double_from_bits(bits: vec2<u32>) -> Double {
    let exponent = i32((bits.y >> 20u) & 0x7ffu) - 1023;
    return rounded(shifted_up(bits, 11u) | vec2(0u, 0x80000000u), exponent, bits.y >= 0x80000000u, true);
}

// For a number in the range of normal ones, or 0.
fn double_to_bits(a: Double) -> vec2<u32> {
    let fraction = shifted_down(a.mantissa, 11u);
    let high = (u32(a.negative) << 31u) | (u32(a.exponent + 1023) << 20u) | (fraction.y & 0xfffffu);
    return select(vec2(fraction.x, high), vec2(0u), a.mantissa.y == 0u);
}

fn double_from_float(value: f32) -> Double {
    let bits = bitcast<u32>(value);
    let exponent = i32((bits >> 23u) & 0xffu) - 127;
    return rounded(vec2(0u, select((bits << 8u) | 0x80000000u, 0u, exponent == -127)), exponent, bits >= 0x80000000u, exponent < 128);
}

fn double_from_integer(value: i32) -> Double {
    return rounded(vec2(u32(abs(value)), 0u), 63, value < 0, true);
}

// What is too large, or has no value, gets the bits of a NaN.
fn double_to_float(a: Double) -> f32 {
    let magnitude = (u32(clamp(a.exponent, -126, 127) + 126) << 23u) + (((a.mantissa.y >> 7u) + 1u) >> 1u);
    let bits = select(select(magnitude, 0u, a.exponent < -126), 0x7fc00000u, a.exponent > 127);
    return bitcast<f32>(bits | (u32(a.negative) << 31u));
}

fn double_select(no: Double, yes: Double, choice: bool) -> Double {
    return Double(select(no.mantissa, yes.mantissa, choice), select(no.exponent, yes.exponent, choice), select(no.negative, yes.negative, choice));
}

fn double_negate(a: Double) -> Double {
    return Double(a.mantissa, a.exponent, !a.negative & (a.mantissa.y != 0u));
}

fn double_abs(a: Double) -> Double {
    return Double(a.mantissa, a.exponent, false);
}

fn double_add(a: Double, b: Double) -> Double {
    let swaps = (a.exponent < b.exponent) | ((a.exponent == b.exponent) & is_below(a.mantissa, b.mantissa));
    let large = double_select(a, b, swaps);
    let small = double_select(b, a, swaps);
    // Both go down by one more bit, to leave room for a carry.
    let by = u32(min(large.exponent - small.exponent + 1, 63));
    var term = shifted_down(small.mantissa, by);
    term.x |= u32(any(shifted_up(term, by) != small.mantissa));
    term = select(term, fixed_negate(term), a.negative != b.negative);
    return rounded(fixed_sum(shifted_down(large.mantissa, 1u), term), large.exponent + 1, large.negative, have_values(a, b));
}

fn double_subtract(a: Double, b: Double) -> Double {
    return double_add(a, double_negate(b));
}

// −1, 0 or 1, as a is under, at or over b.
fn double_compare(a: Double, b: Double) -> f32 {
    let difference = double_subtract(a, b);
    return select(f32(difference.mantissa.y != 0u), -1.0, difference.negative);
}

fn double_multiply(a: Double, b: Double) -> Double {
    let low = full_product(a.mantissa.x, b.mantissa.x);
    let one = full_product(a.mantissa.x, b.mantissa.y);
    let other = full_product(a.mantissa.y, b.mantissa.x);
    let middle = fixed_sum(fixed_sum(vec2(low.y, 0u), vec2(one.x, 0u)), vec2(other.x, 0u));
    let carries = fixed_sum(fixed_sum(vec2(middle.y, 0u), vec2(one.y, 0u)), vec2(other.y, 0u));
    let high = fixed_sum(full_product(a.mantissa.y, b.mantissa.y), carries);
    return rounded(high | vec2(u32((low.x | middle.x) != 0u), 0u), a.exponent + b.exponent + 1, a.negative != b.negative, have_values(a, b));
}

// Long division of the mantissas, for so many bits. It gives the quotient's low 64 bits, then what is left over, in
// units of half the last bit's.
fn long_division(a: Double, b: Double, bits: i32) -> vec4<u32> {
    let divisor = shifted_down(b.mantissa, 1u);
    var rest = shifted_down(a.mantissa, 1u);
    var quotient = vec2(0u);
    for (var bit = 0; bit < bits; bit++) {
        let fits = !is_below(rest, divisor);
        rest = shifted_up(select(rest, fixed_sum(rest, fixed_negate(divisor)), fits), 1u);
        quotient = shifted_up(quotient, 1u) | vec2(u32(fits), 0u);
    }
    return vec4(quotient, rest);
}

fn double_divide(a: Double, b: Double) -> Double {
    let division = long_division(a, b, 57);
    let quotient = division.xy | vec2(u32(any(division.zw != vec2(0u))), 0u);
    return rounded(quotient, a.exponent - b.exponent + 7, a.negative != b.negative, have_values(a, b) & (b.mantissa.y != 0u));
}

// It has the sign of a.
fn double_remainder(a: Double, b: Double) -> Double {
    let has_value = have_values(a, b) & (b.mantissa.y != 0u);
    if has_value && a.exponent < b.exponent {
        return a;
    }
    return rounded(long_division(a, b, select(0, a.exponent - b.exponent + 1, has_value)).zw, b.exponent, a.negative, has_value);
}

fn double_floor(a: Double) -> Double {
    let places = u32(clamp(63 - a.exponent, 0, 63));
    let whole = select(shifted_up(shifted_down(a.mantissa, places), places), vec2(0u), a.exponent < 0);
    let towards_zero = rounded(whole, a.exponent, a.negative, true);
    return double_add(towards_zero, double_from_integer(-i32(a.negative & any(whole != a.mantissa))));
}

fn double_ceil(a: Double) -> Double {
    return double_negate(double_floor(double_negate(a)));
}

// A half goes up.
fn double_round(a: Double) -> Double {
    return double_floor(double_add(a, double_from_float(0.5)));
}

// The same angle between −π and π.
fn double_angle(a: Double) -> f32 {
    let turns = double_multiply(a, double_from_bits(vec2(0x6dc9c883u, 0x3fc45f30u)));
    return 6.283185307179586 * double_to_float(double_subtract(turns, double_round(turns)));
}
