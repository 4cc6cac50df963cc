// The real spherical harmonics up to l = 3, scaled so that for two directions the sum over m of their products is Legendre's
// polynomial of the angle between them. With them, MEAM's sums over pairs of neighbours become sums over neighbours.

struct Harmonics {
    // l = 1, then l = 0.
    low: vec4<f32>,
    // Four of the five with l = 2.
    second: vec4<f32>,
    // Three with l = 3, then the fifth with l = 2.
    mixed: vec4<f32>,
    // The other four with l = 3.
    third: vec4<f32>,
}

const ROOT_3 = 1.7320508075688772;
const ROOT_15 = 3.872983346207417;
const ROOT_5_8 = 0.7905694150420949;
const ROOT_3_8 = 0.6123724356957945;

// Those of a direction, each times the weight for its l.
fn harmonics(u: vec3<f32>, weights: vec4<f32>) -> Harmonics {
    let s = u * u;
    let second = ROOT_3 * vec4(u.xyz * u.yzx, 0.5 * (s.x - s.y));
    let mixed = vec4(vec3(ROOT_3_8 * u.xy * (5.0 * s.z - 1.0), u.z * (2.5 * s.z - 1.5)) * weights.w, (1.5 * s.z - 0.5) * weights.z);
    let third = vec4(ROOT_5_8 * u.xy * vec2(s.x - 3.0 * s.y, 3.0 * s.x - s.y), ROOT_15 * u.z * vec2(u.x * u.y, 0.5 * (s.x - s.y)));
    return Harmonics(vec4(weights.y * u, weights.x), weights.z * second, mixed, weights.w * third);
}

// The sums over m of the products, for l = 1, 2 and 3.
fn overlaps(a: Harmonics, b: Harmonics) -> vec3<f32> {
    return vec3(dot(a.low.xyz, b.low.xyz), dot(a.second, b.second) + a.mixed.w * b.mixed.w, dot(a.mixed.xyz, b.mixed.xyz) + dot(a.third, b.third));
}

// The gradient of `dot(weights, overlaps(m, harmonics(u, vec4(1.0))))` by u. Only its part across u has a meaning.
fn overlap_gradient(m: Harmonics, u: vec3<f32>, weights: vec3<f32>) -> vec3<f32> {
    let s = u * u;
    let b = ROOT_3 * m.second;
    let second = b.xxy * u.yxy + b.zyz * u.zzx + vec3(b.w * u.x, -b.w * u.y, 3.0 * m.mixed.w * u.z);
    let axial = ROOT_3_8 * m.mixed.xy;
    let planar = 3.0 * ROOT_5_8 * m.third.xy;
    let twisted = ROOT_15 * m.third.zw;
    let doubled = vec2(s.x - s.y, 2.0 * u.x * u.y);
    let across = axial * (5.0 * s.z - 1.0) + doubled.x * planar + doubled.y * vec2(planar.y, -planar.x) + u.z * (twisted.x * u.yx + twisted.y * vec2(u.x, -u.y));
    let along = 10.0 * u.z * dot(axial, u.xy) + m.mixed.z * (7.5 * s.z - 1.5) + 0.5 * dot(twisted, doubled.yx);
    return weights.x * m.low.xyz + weights.y * second + weights.z * vec3(across, along);
}
