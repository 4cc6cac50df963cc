// MEAM's densities and its embedding energy. The formulas are in `src/potential/meam/parameters.rs`.

override ELEMENTS: u32;
// `gsmooth_factor`, `mixture_ref_t` and `emb_lin_neg`.
override SMOOTHING: f32;
override MIXES_REFERENCE: bool;
override LINEAR_WHEN_NEGATIVE: bool;

// An element's rows: each a_l at r_e; their rates of decay; t and r_e; the reference lattice's Γ for each unit of t, and `ibar`;
// A E_c and the inverse of the constant part of ρ_b.
const ELEMENT_ROWS = 5u;

var<storage, read> tables: array<vec4<f32>>;

fn element_row(element: u32, row: u32) -> vec4<f32> {
    return tables[select(ELEMENT_ROWS * element, 0u, ELEMENTS == 1u) + row];
}

// Each a_l, unscreened.
fn densities(element: u32, r: f32) -> vec4<f32> {
    let x = element_row(element, 1u) * (element_row(element, 2u).w - r);
    return element_row(element, 0u) * vec4(exponential(x.x), exponential(x.y), exponential(x.z), exponential(x.w));
}

// G and its slope.
fn angular_factor(ibar: f32, gamma: f32) -> vec2<f32> {
    if ibar == 1.0 {
        return exponential(min(0.5 * gamma, 60.0)) * vec2(1.0, 0.5);
    }
    if ibar == 3.0 {
        let value = 2.0 / (1.0 + exponential(min(-gamma, 60.0)));
        return vec2(value, 0.5 * value * (2.0 - value));
    }
    let last_plain = -SMOOTHING / (SMOOTHING + 1.0);
    if ibar >= 0.0 && gamma < last_plain {
        return power(last_plain / gamma, 0.5 * SMOOTHING) * inverseSqrt(SMOOTHING + 1.0) * vec2(1.0, -0.5 * SMOOTHING / gamma);
    }
    let root = length_and_inverse(max(abs(1.0 + gamma), 1e-12));
    return vec2(select(root.x, -root.x, gamma < -1.0), 0.5 * root.y);
}

// F, and its derivatives by ρ₀, by each ρ_l² and by each t_l.
struct Embedded {
    energy: f32,
    by_density: f32,
    by_squares: vec3<f32>,
    by_t: vec3<f32>,
}

// The densities are in multiples of `unit`, and so are the derivatives but the first.
fn embedding(element: u32, unit: f32, density: f32, squares: vec3<f32>, t: vec3<f32>) -> Embedded {
    if density <= 0.0 {
        return Embedded();
    }
    let shape = element_row(element, 3u);
    let strength = element_row(element, 4u).x;
    let gamma = dot(t, squares) / (density * density);
    let g = angular_factor(shape.w, gamma);
    var of_reference = vec2(1.0, 0.0);
    if MIXES_REFERENCE {
        of_reference = angular_factor(shape.w, dot(t, shape.xyz));
    }
    let per_background = element_row(element, 4u).y / of_reference.x;
    let whole = unit * density * g.x * per_background;
    var found = select(0.0, -strength, LINEAR_WHEN_NEGATIVE && whole <= 0.0) * vec2(whole, 1.0);
    if whole > 1e-30 {
        let log_of_whole = logarithm(whole);
        found = strength * vec2(whole * log_of_whole, 1.0 + log_of_whole);
    }
    let weight = found.y * per_background;
    let by_t = g.y / density * squares - density * g.x * of_reference.y / of_reference.x * shape.xyz;
    return Embedded(found.x, weight * (g.x - 2.0 * gamma * g.y), weight * g.y / density * t, weight * by_t);
}
