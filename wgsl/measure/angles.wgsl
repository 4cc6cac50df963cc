// `compute adf`, for neighbor_pass.wgsl. The first parameters are the number of bins, the number of triples, and whether the bins
// are of the cosine. Each triple then has three rows: the first and the last type of its centres, from 0; and for each of its ends
// those types and the squares of the inner and the outer radius. A triple's bins are followed by its count of centres.
//
// A search meets the neighbours in the same order each time, so they are kept a batch at a time, and paired with the later ones.

const BATCH = 24u;

struct Leg {
    // A unit vector, and the square of its length.
    way: vec4<f32>,
    kind: u32,
}

var<private> legs: array<Leg, BATCH>;
var<private> first_kept: u32;
var<private> met: u32;

fn is_of(kind: u32, row: u32) -> bool {
    return kind >= parameters[row].x && kind <= parameters[row].y;
}

fn is_end(leg: Leg, row: u32) -> bool {
    return is_of(leg.kind, row) && leg.way.w >= parameter_floats(row).z && leg.way.w <= parameter_floats(row).w;
}

fn count_angle(centre: u32, one: Leg, other: Leg) {
    let sizes = parameters[0];
    let cosine = clamp(dot(one.way.xyz, other.way.xyz), -1.0, 1.0);
    let share = select(arctangent(length(cross(one.way.xyz, other.way.xyz)), cosine) / (0.5 * TAU), 0.5 * (cosine + 1.0), sizes.z == 1u);
    for (var triple = 0u; triple < sizes.y; triple++) {
        let row = 1u + 3u * triple;
        let are_ends = (is_end(one, row + 1u) && is_end(other, row + 2u)) || (is_end(other, row + 1u) && is_end(one, row + 2u));
        if is_of(centre, row) && are_ends {
            count_in(triple * (sizes.x + 1u) + min(u32(share * f32(sizes.x)), sizes.x - 1u));
        }
    }
}

fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>) {
    if !is_in(GROUP, other) {
        return;
    }
    met++;
    if met <= first_kept {
        return;
    }
    let square = dot(delta, delta);
    let leg = Leg(vec4(delta * inverseSqrt(max(square, 1e-30)), square), positions[other].w & 0xffu);
    let place = met - 1u - first_kept;
    for (var earlier = 0u; earlier < min(place, BATCH); earlier++) {
        count_angle(positions[atom].w & 0xffu, legs[earlier], leg);
    }
    if place < BATCH {
        legs[place] = leg;
    }
}

fn analyse(atom: u32) {
    for (; first_kept == 0u || first_kept < met; first_kept += BATCH) {
        met = 0u;
        search(atom, grid.radius);
    }
    for (var triple = 0u; triple < parameters[0].y; triple++) {
        if is_of(positions[atom].w & 0xffu, 1u + 3u * triple) {
            count_in(triple * (parameters[0].x + 1u) + parameters[0].x);
        }
    }
}
