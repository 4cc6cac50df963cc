// A sum within one thread that does not depend on the order of its terms: four numbers at a time, each as
// a whole part and a remainder in units of 2^-22. The words carry nothing into each other, so a sum takes
// up to 1,023 terms under 2^21, once they are scaled.

// A power of two that terms are multiplied by, which trades range for resolution where a potential is weak.
override SUM_SCALE = 1.0;

struct Sum {
    whole: vec4<i32>,
    rest: vec4<i32>,
}

// The bits of the largest magnitude that this thread has summed.
var<private> largest_term: u32;

fn sum_add(sum: Sum, term: vec4<f32>) -> Sum {
    return sum_add_unscaled(sum, term * SUM_SCALE);
}

fn sum_add_unscaled(sum: Sum, term: vec4<f32>) -> Sum {
    let size = bitcast<vec4<u32>>(term) & vec4(0x7fffffffu);
    largest_term = max(largest_term, max(max(size.x, size.y), max(size.z, size.w)));
    return sum_add_in_range(sum, term);
}

// For a term that the caller has scaled, and whose size it has put into `largest_term`.
fn sum_add_in_range(sum: Sum, term: vec4<f32>) -> Sum {
    // The remainder is taken from the integer. Fast-math would cancel a shift that was added and taken off as a float.
    // From 2 to 4, the last bit of a float is worth 2^-22.
    let to_three = 3 - nearest_integer(term);
    return Sum(sum.whole + 3 - to_three, sum.rest + bitcast<vec4<i32>>(term + vec4<f32>(to_three)) - 0x40400000);
}

// The same sum, with a remainder of at most a half. It has room for another 1,022 terms.
fn carried(sum: Sum) -> Sum {
    let carry = (sum.rest + 0x200000) >> vec4(22u);
    return Sum(sum.whole + carry, sum.rest - (carry << vec4(22u)));
}

// A term under 2^43 as four integers, worth 2^22, 1, 2^-22 and 2^-44.
fn limbs_of(term: f32) -> vec4<i32> {
    let high = sum_add_in_range(Sum(), vec4(term * 0x1p-22f));
    let below = (term * 0x1p-22f - f32(high.whole.x)) * 0x1p22f;
    let low = sum_add_in_range(Sum(), vec4((below - f32(high.rest.x)) * 0x1p22f));
    return vec4(high.whole.x, high.rest.x, low.whole.x, low.rest.x);
}

// Rounds a magnitude under 2^22. Adding 1.5 * 2^23 leaves the integer in the low bits of the mantissa,
// which is several times faster than a conversion.
fn nearest_integer(value: vec4<f32>) -> vec4<i32> {
    return bitcast<vec4<i32>>(value + 0x1.8p23f) - 0x4b400000;
}

fn sum_value(sum: Sum) -> vec4<f32> {
    return unscaled_value(sum) * (1.0 / SUM_SCALE);
}

fn unscaled_value(sum: Sum) -> vec4<f32> {
    return vec4<f32>(sum.whole) + vec4<f32>(sum.rest) * 0x1p-22f;
}

// The value of one number of a sum, from its remainder and its whole part.
fn parts_value(parts: vec2<i32>) -> f32 {
    return (f32(parts.y) + f32(parts.x) * 0x1p-22f) * (1.0 / SUM_SCALE);
}

// Whether every term so far was finite and in range.
fn sums_are_sound() -> bool {
    return largest_term < bitcast<u32>(0x1p21f);
}
