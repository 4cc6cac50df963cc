// Signed 64-bit fixed-point numbers with 32 fractional bits, as two words, low word first.
// Integer sums do not depend on the order of their terms.

// Whether a float is finite and smaller than `bound` in magnitude. Compilers may assume that there are
// no NaNs, so this looks at the bits.
fn is_within(value: f32, bound: f32) -> bool {
    return (bitcast<u32>(value) & 0x7fffffffu) < bitcast<u32>(bound);
}

// The nearest multiple of 2^-32, for a magnitude under 2^31.
fn fixed_from(value: f32) -> vec2<u32> {
    let magnitude = abs(value);
    let whole = floor(magnitude);
    let fixed = vec2(u32(round((magnitude - whole) * 0x1p32f)), u32(whole));
    return select(fixed, fixed_negate(fixed), value < 0.0);
}

fn fixed_negate(value: vec2<u32>) -> vec2<u32> {
    return vec2(0u - value.x, ~value.y + u32(value.x == 0u));
}

fn fixed_sum(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return vec2(a.x + b.x, a.y + fixed_carry(a.x, b));
}

// What to add to the high word, once `term.x` has been added to a low word that held `low`.
fn fixed_carry(low: u32, term: vec2<u32>) -> u32 {
    return term.y + u32(low + term.x < low);
}

fn fixed_to_float(value: vec2<u32>) -> f32 {
    // Reading the low word as signed keeps small negative numbers from cancelling against a high word of -1.
    let whole = value.y + select(value.x >> 31u, 0u, value.y == 0x7fffffffu);
    return f32(bitcast<i32>(whole)) + f32(bitcast<i32>(value.x)) * 0x1p-32f;
}
