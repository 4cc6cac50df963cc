// Tersoff's potential: its parameters and its functions. The formulas are in `src/potential/tersoff/mod.rs`.
// A function comes with its derivative, as a vec2.

override ELEMENTS: u32;
override ZBL: bool;
override MODIFIED: bool;
// Whether any λ₃ is not 0.
override COMPARES_LENGTHS: bool;

// Four entries for each pair of elements, then three for each triplet.
var<storage, read> tables: array<vec4<f32>>;

fn pair_index(centre: u32, end: u32) -> u32 {
    return select(centre * ELEMENTS + end, 0u, ELEMENTS == 1u);
}

// f_C.
fn shell(stretch: vec2<f32>, r: f32) -> vec2<f32> {
    let plain = cosine_switch(stretch, r);
    return select(plain, smooth_step(plain), MODIFIED);
}

struct Parts {
    repulsive: vec2<f32>,
    // At a bond order of 1.
    attractive: vec2<f32>,
}

fn parts_of(pair: u32, r: f32, inverse_r: f32) -> Parts {
    let lengths = tables[4u * pair];
    let terms = tables[4u * pair + 1u];
    let cut = shell(lengths.yz, r);
    let beyond_typical = r - tables[4u * pair + 2u].x;
    let constant = vec2(select(0.0, tables[4u * pair + 2u].w, MODIFIED), 0.0);
    let parts = Parts(product(cut, decay(terms.x, terms.y, beyond_typical) + constant), product(cut, decay(terms.z, terms.w, beyond_typical)));
    if !ZBL || r >= lengths.y {
        return parts;
    }
    let nuclei = tables[4u * pair + 3u];
    let shifted = r + tables[4u * pair + 2u].y;
    let inverse = select(1.0 / shifted, inverse_r, shifted == r);
    let odds = exponential(min(nuclei.w * (nuclei.z - shifted), 80.0));
    let far = 1.0 / (1.0 + odds);
    let near = odds * far;
    let slope = nuclei.w * near * far;
    let screening = decay(0.1818, 3.2 * nuclei.y, shifted) + decay(0.5099, 0.9423 * nuclei.y, shifted)
        + decay(0.2802, 0.4029 * nuclei.y, shifted) + decay(0.02817, 0.2016 * nuclei.y, shifted);
    let repulsion = product(nuclei.x * inverse * vec2(1.0, -inverse), screening);
    return Parts(product(vec2(near, -slope), repulsion) + product(vec2(far, slope), parts.repulsive), product(vec2(far, slope), parts.attractive));
}

// A term of x_ij, and its derivatives.
struct Crowding {
    value: f32,
    by_cosine: f32,
    by_r_j: f32,
    by_r_k: f32,
}

fn crowding(pair: u32, k: u32, cosine: f32, r_j: f32, r_k: f32) -> Crowding {
    let first = 4u * ELEMENTS * ELEMENTS + 3u * select(pair * ELEMENTS + k, 0u, ELEMENTS == 1u);
    let angular = tables[first];
    let radial = tables[first + 1u];
    let t = cosine - angular.w;
    let inverse = 1.0 / (angular.z + t * t);
    let rise = angular.y * t * inverse;
    var curved = rise * vec2(t, 2.0 * angular.z * inverse);
    if MODIFIED {
        let bump = decay(tables[first + 2u].x, tables[first + 2u].y, t * t);
        curved = product(curved, vec2(1.0 + bump.x, 2.0 * t * bump.y));
    }
    let g = angular.x + curved.x;
    var cut = shell(radial.zw, r_k);
    var growth = 0.0;
    if COMPARES_LENGTHS {
        let argument = radial.x * (r_j - r_k);
        let square = select(1.0, argument * argument, radial.y == 3.0);
        cut *= exponential(min(argument * square, 69.0776));
        growth = radial.x * radial.y * square;
    }
    let value = cut.x * g;
    return Crowding(value, cut.x * curved.y, value * growth, cut.y * g - value * growth);
}

// b and its derivative by x. With y = η ln x, it is exp(−ln(1 + eʸ) / 2n), and neither eʸ nor its inverse need be large.
fn bond_order(pair: u32, x: f32) -> vec2<f32> {
    if x < 1e-30 {
        return vec2(1.0, 0.0);
    }
    let eta = tables[4u * pair].w;
    let exponent = tables[4u * pair + 2u].z;
    let y = eta * logarithm(x);
    let small = exponential(-abs(y));
    let order = exponential((max(y, 0.0) + logarithm(1.0 + small)) * exponent);
    return vec2(order, select(-0.5, eta * exponent, MODIFIED) * order * select(small, 1.0, y > 0.0) / ((1.0 + small) * x));
}
