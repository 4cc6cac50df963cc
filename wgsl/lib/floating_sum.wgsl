// A sum of positive terms of any size that keeps 22 bits or more, and does not depend on their order.
//
// Terms are cut into digits at fixed powers of two, 16 bits apart. The sum has the three digits from the highest of any
// term down, and what falls below them is dropped whenever it comes. It takes up to 32,767 terms.

struct FloatingSum {
    // The highest digit is worth 2^(16 level − 127).
    level: u32,
    digits: vec3<i32>,
}

// Digits as they stand when the highest is this many levels higher.
fn lowered(digits: vec3<i32>, levels: u32) -> vec3<i32> {
    let once = select(digits, vec3(0, digits.xy), levels >= 1u);
    return select(select(once, vec3(0, once.xy), levels >= 2u), vec3(0), levels >= 3u);
}

fn floating_add(sum: FloatingSum, term: f32) -> FloatingSum {
    let bits = bitcast<u32>(term) & 0x7fffffffu;
    let shift = (bits >> 23u) % 16u;
    let mantissa = select((bits & 0x7fffffu) | 0x800000u, 0u, bits < 0x800000u);
    let fraction = mantissa << (shift + 9u);
    let digits = vec3<i32>(vec3(mantissa >> (23u - shift), fraction >> 16u, fraction & 0xffffu));
    let level = max(sum.level, bits >> 27u);
    return FloatingSum(level, lowered(sum.digits, level - sum.level) + lowered(digits, level - (bits >> 27u)));
}

fn floating_value(sum: FloatingSum) -> f32 {
    return dot(vec3<f32>(sum.digits), vec3(1.0, 0x1p-16f, 0x1p-32f)) * bitcast<f32>(sum.level << 27u);
}
