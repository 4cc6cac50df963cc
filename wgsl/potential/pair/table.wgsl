// A pair function from tables, for terms.wgsl. Each two atom types have a row with the squares of the cutoff and of the table's
// first distance, and two curves of r²: the energy, and the force over the distance.

override ELEMENTS: u32;

var<storage, read> tables: array<vec4<f32>>;

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return tables[centre * ELEMENTS + end].x;
}

// A pair that is nearer than its table starts gets a force that is out of range. The host then finds the reason.
fn pair_energy(centre: u32, end: u32, square: f32) -> vec2<f32> {
    let pair = centre * ELEMENTS + end;
    return vec2(curve_within(2u * pair, square).x, select(-curve_within(2u * pair + 1u, square).x, 1e15, square < tables[pair].y));
}
