// The fast path, second half: each bond's force, from the moments of its two ends.
//
// For a bond u of weight g, the sums over a centre's other bonds k, with Δ = u·u_k − cos θ₀, are
//     Σ g_k Δ² = u·Mu − 2 u·T − g (1 − cos θ₀)²    and    Σ g_k Δ u_k = Mu − T, up to a part along u.
// The far end sees the bond as −u, so both centres are served by the sum of their M and the difference of
// their T. The two ends' forces are then equal and opposite to the last bit.

var<storage, read> neighbors: array<u32>;

struct Record {
    position: vec3<u32>,
    diagonal: vec3<f32>,
    shear: vec3<f32>,
    t: vec3<f32>,
}

fn record_of(atom: u32) -> Record {
    let a = record(0u, atom);
    let b = bitcast<vec4<f32>>(record(1u, atom));
    let c = bitcast<vec4<f32>>(record(2u, atom));
    return Record(a.xyz, b.xyz, c.xyz, vec3(bitcast<f32>(a.w), b.w, c.w));
}

fn neighbor_force(coupling: Coupling, own: Record, other: Record, delta: vec3<f32>) -> vec3<f32> {
    let pair = coupling.pair;
    let span = span_of(pair, delta);
    let u = span.direction;
    let g = weight(pair, span);
    let shear = own.shear + other.shear;
    let t = own.t - other.t;
    let bending = (own.diagonal + other.diagonal) * u + shear.xxy * u.yxx + shear.yzz * u.zzy - t;
    let along = dot(u, bending);
    let squares = along - dot(u, t) - g.value * (coupling.factor * coupling.straight);
    let stretch = two_body(pair, span).slope + coupling.factor * g.slope * squares;
    return stretch * u + (2.0 * coupling.factor * g.value * span.inverse_r) * (bending - along * u);
}

// The last stage reads the atom's anchor anyway, which has the fourth word.
fn own_position(atom: u32) -> vec4<u32> {
    if LAST_STAGE {
        return vec4(record(0u, atom).xyz, anchors[atom].w);
    }
    return positions[atom];
}

fn end_word_below(site: Site, slot: u32, count: u32) -> u32 {
    if slot < count {
        return end_word(site, site.lane, slot);
    }
    return 0u;
}

// Every thread must call it.
fn potential_force(site: Site) -> vec3<f32> {
    let own = record_of(site.atom);
    let element = element_of(own_position(site.atom));
    let count = neighbor_count(site, site.lane);
    var force = Sum();
    var diagonal = Sum();
    var shear = Sum();
    // The words of six bonds are on their way at a time. The first four do not even wait for the count.
    var near = vec4(end_word(site, site.lane, 0u), end_word(site, site.lane, 1u), end_word(site, site.lane, 2u), end_word(site, site.lane, 3u));
    var far = vec2(end_word_below(site, 4u, count), end_word_below(site, 5u, count));
    for (var slot = 0u; slot < count; slot++) {
        let end = near.x;
        near = vec4(near.yzw, far.x);
        far = vec2(far.y, end_word_below(site, slot + 6u, count));
        let other = record_of(end & INDEX_MASK);
        let delta = neighbor_vector(site, site.lane, slot, own.position, other.position);
        let pull = neighbor_force(coupling_of(element, end >> ELEMENT_SHIFT), own, other, delta);
        force = sum_add(force, vec4(pull, 0.0));
        if STEP_VIRIAL {
            diagonal = sum_add(diagonal, vec4(virial_diagonal(-0.5 * delta * pull), 0.0));
        }
        if STEP_VIRIAL && VIRIAL_DETAIL == FULL {
            shear = sum_add(shear, vec4(-0.5 * delta.xxy * pull.yzz, 0.0));
        }
    }
    if STEP_VIRIAL {
        tally_virial_diagonal(site, lane_total(site.local, diagonal).xyz);
    }
    if STEP_VIRIAL && VIRIAL_DETAIL == FULL {
        tally_virial_shear(site, lane_total(site.local, shear).xyz);
    }
    return lane_total(site.local, force).xyz;
}
