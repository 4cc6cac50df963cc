// How one atom screens a bond in MEAM. The formulas are in `src/potential/meam/mod.rs`.

override CUTOFF: f32;
override PER_CUTOFF_WIDTH: f32;

// A bond with a factor of S under this argument is screened off. The force that is lost goes with the argument.
const LEAST_PASSAGE = 1e-7;

// f and the derivative of its logarithm, for an argument from 0 to 1.
fn fade(x: f32) -> vec2<f32> {
    let rest = 1.0 - x;
    let root = x * (2.0 - x) * (1.0 + rest * rest);
    return vec2(root * root, 8.0 * rest * rest * rest / root);
}

fn radial_passage(r: f32) -> f32 {
    return min((CUTOFF - r) * PER_CUTOFF_WIDTH, 1.0);
}

// A third atom k beside a bond from i to j.
struct Ellipse {
    // The two parts into which the foot of k cuts the bond, times the bond's length.
    p: f32,
    q: f32,
    // C times both.
    height: f32,
    // C_min, the inverse of the way from there to C_max, and C_max.
    limits: vec3<f32>,
}

// Each of j and k is a vector from i, with its square. After the elements' rows, `tables` has the limits for each triplet.
fn ellipse_of(centre: u32, j: Scratch, k: Scratch) -> Ellipse {
    let p = dot(j.numbers.xyz, k.numbers.xyz);
    let triplet = select((centre * ELEMENTS + j.element) * ELEMENTS + k.element, 0u, ELEMENTS == 1u);
    return Ellipse(p, j.numbers.w - p, j.numbers.w * k.numbers.w - p * p, tables[ELEMENT_ROWS * ELEMENTS + triplet].xyz);
}

fn screens(ellipse: Ellipse) -> bool {
    return ellipse.p * ellipse.q > 0.0 && ellipse.height < ellipse.limits.z * ellipse.p * ellipse.q;
}

// Whether k screens j, or j screens k in part. It has a margin, so that it misses none that another rounding would find.
fn may_be_partners(centre: u32, j: Scratch, k: Scratch) -> bool {
    let own = ellipse_of(centre, j, k);
    let other = ellipse_of(centre, k, j);
    let bounds = vec3(own.limits.z + 0.01, other.limits.z + 0.01, other.limits.x - 0.01) * own.p * vec3(own.q, other.q, other.q);
    return (bounds.x > own.height) | ((bounds.y > own.height) & (own.height > bounds.z));
}

// The argument of its f.
fn passage(ellipse: Ellipse) -> f32 {
    return min((ellipse.height / (ellipse.p * ellipse.q) - ellipse.limits.x) * ellipse.limits.y, 1.0);
}

// The derivatives of ln S by r_ij², r_ik² and r_jk². They are 0 unless the atom screens in part.
fn screening_slopes(ellipse: Ellipse, k_squared: f32) -> vec3<f32> {
    let p = ellipse.p;
    let q = ellipse.q;
    if !screens(ellipse) {
        return vec3(0.0);
    }
    let inverse = 1.0 / (p * q);
    let weight = fade(max(passage(ellipse), LEAST_PASSAGE)).y * ellipse.limits.y * inverse;
    return weight * (vec3(k_squared - p, q, p) - 0.5 * ellipse.height * inverse * vec3(p + q, q - p, p - q));
}
