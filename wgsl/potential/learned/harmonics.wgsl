// Spherical harmonics up to l = DEGREE, as `src/potential/learned/harmonics.rs` has them.

const HARMONICS = (DEGREE + 1u) * (DEGREE + 2u) / 2u;

fn harmonic_place(l: u32, m: u32) -> u32 {
    return l * (l + 1u) / 2u + m;
}

// Those of the latest direction. C_lm is a polynomial of z times (−x − iy)^m. The powers start at entry 1.
var<private> polynomials: array<f32, HARMONICS + 1u>;
var<private> powers: array<vec2<f32>, DEGREE + 2u>;

fn set_direction(u: vec3<f32>) {
    polynomials[0] = 1.0;
    powers[1] = vec2(1.0, 0.0);
    for (var l = 1u; l < DEGREE + 1u; l++) { // unrolled
        for (var m = 0u; m < l; m++) { // unrolled
            let span = sqrt(f32(l * l - m * m));
            polynomials[harmonic_place(l, m)] = f32(2u * l - 1u) / span * u.z * polynomials[harmonic_place(l - 1u, m)];
            if m + 1u < l {
                polynomials[harmonic_place(l, m)] -= sqrt(f32((l - 1u) * (l - 1u) - m * m)) / span * polynomials[harmonic_place(l - 1u, m) + 1u - l];
            }
        }
        polynomials[harmonic_place(l, l)] = sqrt(1.0 - 0.5 / f32(l)) * polynomials[harmonic_place(l - 1u, l - 1u)];
        powers[l + 1u] = times(powers[l], -u.xy);
    }
}

fn harmonic(l: u32, m: u32) -> vec2<f32> {
    return polynomials[harmonic_place(l, m)] * powers[m + 1u];
}

// A sum of Re(weight* C_lm) over l for one m, as a complex factor of (−x − iy)^m, and then that factor's derivative by z.
fn with_order(sum: vec4<f32>, l: u32, m: u32, weight: vec2<f32>) -> vec4<f32> {
    var result = vec4(sum.xy + polynomials[harmonic_place(l, m)] * weight, sum.zw);
    if m < l {
        result += vec4(0.0, 0.0, sqrt(f32((l - m) * (l + m + 1u))) * polynomials[harmonic_place(l, m + 1u)] * weight);
    }
    return result;
}

// The gradient of such a sum by the direction. Only its part across that has a meaning.
fn order_gradient(sum: vec4<f32>, m: u32) -> vec3<f32> {
    if m == 0u {
        return vec3(0.0, 0.0, sum.z);
    }
    let lower = -f32(m) * powers[m];
    return vec3(dot(sum.xy, lower), sum.y * lower.x - sum.x * lower.y, dot(sum.zw, powers[m + 1u]));
}
