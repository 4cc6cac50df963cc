// The piecewise polynomials of AIREBO's bond order, as `src/potential/airebo/splines.rs` has re-centred them.

// g and its slope. A piece has two rows: its end, its middle, and six rising powers of the way from that.
fn angular(first_piece: u32, pieces: u32, cosine: f32) -> vec2<f32> {
    var row = FIRST_ANGULAR + 2u * first_piece;
    for (var piece = 0u; piece + 1u < pieces; piece++) {
        row += select(0u, 2u, cosine >= tables[FIRST_ANGULAR + 2u * (first_piece + piece)].x);
    }
    let low = tables[row];
    let high = tables[row + 1u];
    let t = cosine - low.y;
    let value = low.z + t * (low.w + t * (high.x + t * (high.y + t * (high.z + t * high.w))));
    return vec2(value, low.w + t * (2.0 * high.x + t * (3.0 * high.y + t * (4.0 * high.z + t * 5.0 * high.w))));
}

// P's derivatives by the counts of carbon and of hydrogen, and P, for a bond from carbon to an element.
fn correction(end: u32, counts: vec2<f32>) -> vec3<f32> {
    let cell = clamp(floor(counts), vec2(0.0), vec2(3.0));
    let corners = tables[FIRST_CORRECTION + 16u * end + u32(4.0 * cell.x + cell.y)];
    let s = smooth_step(vec2(saturate(counts.x - cell.x), 1.0));
    let t = smooth_step(vec2(saturate(counts.y - cell.y), 1.0));
    let rises = corners.yw - corners.xz;
    let edges = corners.xz + t.x * rises;
    return vec3(s.y * (edges.y - edges.x), t.y * mix(rises.x, rises.y, s.x), mix(edges.x, edges.y, s.x));
}

// The gradient and the value of π for a pair, or with 3 of T. Beyond its cells it keeps its last value.
fn tricubic(which: u32, counts: vec3<f32>) -> vec4<f32> {
    let cell = clamp(floor(counts), vec3(0.0), vec3(3.0, 3.0, 8.0));
    let t = saturate(counts - cell);
    let first_row = FIRST_TRICUBIC + which * TRICUBIC_ROWS + 16u * u32(dot(cell, vec3(36.0, 9.0, 1.0)));
    // Each is four rising powers of the third argument.
    var value = vec4(0.0);
    var by_x = vec4(0.0);
    var by_y = vec4(0.0);
    for (var plane = 0u; plane < 4u; plane++) {
        let row = first_row + 4u * (3u - plane);
        let inner = tables[row + 2u] + t.y * tables[row + 3u];
        let outer_part = tables[row + 1u] + t.y * inner;
        by_x = by_x * t.x + value;
        by_y = by_y * t.x + outer_part + t.y * (inner + t.y * tables[row + 3u]);
        value = value * t.x + tables[row] + t.y * outer_part;
    }
    let powers = vec4(1.0, t.z, t.z * t.z, t.z * t.z * t.z);
    let gradient = vec3(dot(by_x, powers), dot(by_y, powers), dot(value.yzw, vec3(1.0, 2.0, 3.0) * powers.xyz));
    return vec4(select(gradient, vec3(0.0), counts > vec3(4.0, 4.0, 9.0)), dot(value, powers));
}
