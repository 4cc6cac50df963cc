// The screened repulsion of nuclei, for formula.wgsl. The formula is in `src/potential/pair/zbl.rs`.

fn pair_function(c: Coefficients, square: f32) -> vec2<f32> {
    let lengths = length_and_inverse(square);
    let r = lengths.x;
    let screening = decay(0.18175, 3.1998 * c.per_length, r) + decay(0.50986, 0.94229 * c.per_length, r)
        + decay(0.28022, 0.4029 * c.per_length, r) + decay(0.02817, 0.20162 * c.per_length, r);
    let t = max(r - c.start, 0.0);
    let switching = vec2(t * t * t * (c.a / 3.0 + c.b * t / 4.0) + c.c, t * t * (c.a + c.b * t));
    return (product(c.strength * lengths.y * vec2(1.0, -lengths.y), screening) + switching) * vec2(1.0, lengths.y);
}
