// Complex numbers as vec2, and exact sums of small numbers, for the learned potentials.

fn times(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
    return a.x * b + a.y * vec2(-b.y, b.x);
}

// A factor of a product is twice its moment's place, and one more if it is the conjugate.
fn as_factor(value: vec2<f32>, factor: u32) -> vec2<f32> {
    return vec2(value.x, bitcast<f32>(bitcast<u32>(value.y) ^ (factor << 31u)));
}

// Moments have too many terms for `Sum`. A term from −1 to 1 is added to 3, which leaves it in the low bits of the float in units of
// 2^-22, and those bits are summed. Up to 511 terms cannot overflow.
const THREE = 0x40400000;

fn small_bits(term: f32) -> i32 {
    return bitcast<i32>(term + 3.0);
}

fn small_bits4(terms: vec4<f32>) -> vec4<i32> {
    return bitcast<vec4<i32>>(terms + 3.0);
}

// The sum over all lanes, given how many terms this one has added. Every thread must call it.
fn small_total(site: Site, bits: vec4<i32>, terms: u32) -> vec4<f32> {
    return vec4<f32>(across_lanes(site.local, bits - i32(terms) * THREE)) * 0x1p-22f;
}
