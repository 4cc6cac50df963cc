// What both kernels of `ilp/graphene/hbn` need. The formulas are in `src/potential/interlayer/ilp.rs`.

override ELEMENTS: u32;

// For each centre and end: α/β, 1/δ², and ε/2 and C times e^α; then d, d / (s_R r_eff), C₆ and the square of the longest bond.
var<storage, read> tables: array<vec4<f32>>;
var<storage, read> molecules: array<vec4<u32>>;

fn pair_row(centre: u32, end: u32, row: u32) -> vec4<f32> {
    return tables[2u * select(centre * ELEMENTS + end, 0u, ELEMENTS == 1u) + row];
}

fn are_in_one_layer(atom: u32, other: u32) -> bool {
    return molecules[atom].x == molecules[other].x;
}

// The triangle that gives an atom with two or three bonds its normal. With two, the atom itself is a corner.
fn corners_of(atom: u32, count: u32) -> mat3x3<f32> {
    return mat3x3(bond_at(atom, 0u).delta, bond_at(atom, 1u).delta, select(vec3(0.0), bond_at(atom, count - 1u).delta, count > 2u));
}

// Twice its area, along its normal.
fn area_of(corners: mat3x3<f32>) -> vec3<f32> {
    return cross(corners[1] - corners[0], corners[2] - corners[0]);
}
