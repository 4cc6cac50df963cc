// `kolmogorov/crespi/z` for gather.wgsl. The formula is in `src/potential/interlayer/kolmogorov_crespi.rs`.

override ELEMENTS: u32;
override CUTOFF: f32;

// For each pair of atom types: C₀, C₂, C₄ and C; then z₀, 1/δ², λ and A z₀⁶.
var<storage, read> tables: array<vec4<f32>>;

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return CUTOFF * CUTOFF;
}

fn pair_terms(site: Site, centre: u32, end: End) -> PairTerms {
    let c = tables[2u * (centre * ELEMENTS + end.element)];
    let rest = tables[2u * (centre * ELEMENTS + end.element) + 1u];
    let lengths = length_and_inverse(end.square);
    let x = dot(end.delta.xy, end.delta.xy) * rest.y;
    let overlap = product(decay(2.0, 1.0, x), vec2(c.x + x * (c.y + x * c.z), c.y + 2.0 * x * c.z));
    let repulsion = decay(1.0, rest.z, lengths.x - rest.x);
    let second = lengths.y * lengths.y;
    let attraction = rest.w * second * second * second;
    let pull = repulsion.y * (c.w + overlap.x) * lengths.y + 6.0 * attraction * second;
    let gradient = pull * end.delta + vec3(2.0 * rest.y * repulsion.x * overlap.y * end.delta.xy, 0.0);
    let cube = CUTOFF * CUTOFF * CUTOFF;
    return PairTerms(gradient, repulsion.x * (c.w + overlap.x) - attraction + rest.w / (cube * cube), 0.0);
}

fn carry_own_sums() {}

fn finish_centre(site: Site) {}
