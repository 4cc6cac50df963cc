// AIREBO's V, the potential between molecules.

// V, with its derivative by the distance over that distance.
fn dispersion(one: u32, other: u32, square: f32) -> vec2<f32> {
    let well = pair_row(one, other, WELL);
    let inverse_r = inverseSqrt(square);
    let r = square * inverse_r;
    var plain = lennard_jones(well.x, well.y, inverse_r * inverse_r);
    if MORSE {
        plain = morse(well.x, well.y, well.z, r) * vec2(1.0, inverse_r);
    }
    return product(plain, cubic_switch(pair_row(one, other, RANGES).xy, r) * vec2(1.0, inverse_r));
}

// What far.wgsl gives every pair. Where V is steep, it goes on as a straight line in r², so that joined.wgsl can take it off a bond
// without the loss of any digits.
fn tamed_dispersion(one: u32, other: u32, square: f32) -> vec2<f32> {
    let within = max(square, pair_row(one, other, WELL).w);
    let found = dispersion(one, other, within);
    return vec2(found.x + 0.5 * found.y * (square - within), found.y);
}
