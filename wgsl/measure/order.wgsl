// `compute orientorder/atom`, for neighbor_pass.wgsl and nearest.wgsl. src/measure/computes/order.rs has the formulas and makes `parameters`:
// for each degree up to TOP_DEGREE where its sums start, counted from 1, or 0 if it is not wanted; then for each column what
// it shows, of which degree, and where more about that is; then the 3j symbols.
//
// It sums C_lm = sqrt(4π / (2l + 1)) Y_lm, which is at most 1, as integers, so that the order of the bonds does not matter.

const PLAIN_ORDER = 0u;
const THIRD_ORDER = 1u;
const UNIT_THIRD_ORDER = 2u;
const UNITS = 0x1p20f;

// If NEAREST is 0, all bonds count.
var<private> bonds: u32;
var<private> harmonics: array<vec2<i32>, HARMONICS>;

fn complex_product(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

fn add_bond(bond: vec4<f32>) {
    let direction = select(vec3(0.0, 0.0, 1.0), bond.xyz * inverseSqrt(max(bond.w, 1e-30)), bond.w > 0.0);
    // C_mm, from which the recurrence in l climbs to C_lm.
    var sectoral = vec2(1.0, 0.0);
    for (var order = 0u; order <= TOP_DEGREE; order++) {
        let m = f32(order);
        var below = vec2(0.0);
        var value = sectoral;
        for (var degree = order; degree <= TOP_DEGREE; degree++) {
            let start = parameters[degree].x;
            if start != 0u {
                harmonics[start - 1u + order] += vec2<i32>(round(value * UNITS));
            }
            let l = f32(degree);
            let above = ((2.0 * l + 1.0) * direction.z * value - sqrt((l - m) * (l + m)) * below) * inverseSqrt((l + 1.0 - m) * (l + 1.0 + m));
            below = value;
            value = above;
        }
        sectoral = -sqrt((2.0 * m + 1.0) / (2.0 * m + 2.0)) * complex_product(sectoral, direction.xy);
    }
}

fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>) {
    // LAMMPS takes bonds towards the atom, which gives the components of odd degrees their sign.
    if NEAREST == 0u {
        add_bond(vec4(-delta, dot(delta, delta)));
        bonds++;
    } else {
        keep_if_near(other, -delta);
    }
}

// The mean of C_lm over the bonds.
fn mean_harmonic(degree: u32, m: i32) -> vec2<f32> {
    let mean = vec2<f32>(harmonics[parameters[degree].x - 1u + u32(abs(m))]) / (UNITS * f32(max(bonds, 1u)));
    return select(mean, mean * vec2(1.0, -1.0) * select(1.0, -1.0, (m & 1) != 0), m < 0);
}

fn value_in(column: u32) -> f32 {
    let wanted = parameters[TOP_DEGREE + 1u + column];
    let degree = wanted.y;
    let l = i32(degree);
    var square = 0.0;
    for (var m = -l; m <= l; m++) {
        let harmonic = mean_harmonic(degree, m);
        square += dot(harmonic, harmonic);
    }
    if wanted.x == PLAIN_ORDER {
        return sqrt(square);
    }
    // Under this, a mean that vanishes by symmetry is only rounding.
    let to_unit = select(0.0, inverseSqrt(max(square, 1e-30)), square > 1e-10);
    if wanted.x > UNIT_THIRD_ORDER {
        let component = mean_harmonic(degree, i32(wanted.z / 2u) - l) * to_unit;
        return select(component.x, component.y, wanted.z % 2u == 1u);
    }
    var third = 0.0;
    for (var m1 = -l; m1 <= l; m1++) {
        for (var m2 = max(-l, -l - m1); m2 <= min(l, l - m1); m2++) {
            let symbol = bitcast<f32>(parameters[wanted.z + u32((m1 + l) * (2 * l + 1) + m2 + l)].x);
            third += symbol * complex_product(complex_product(mean_harmonic(degree, m1), mean_harmonic(degree, m2)), mean_harmonic(degree, -m1 - m2)).x;
        }
    }
    // The first factor is (2l + 1) / (4π)^(3/2).
    return third * select(to_unit * to_unit * to_unit, f32(2 * l + 1) * 0.02244839, wanted.x == THIRD_ORDER);
}

fn analyse(atom: u32) {
    search_and_sort(atom, grid.radius);
    for (var rank = 0u; rank < NEAREST && found >= NEAREST; rank++) {
        add_bond(nearest[rank]);
        bonds++;
    }
    for (var column = 0u; column < COLUMNS; column++) {
        put(column, atom, value_in(column));
    }
}
