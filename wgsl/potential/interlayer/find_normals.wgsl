// The first kernel of `ilp/graphene/hbn`, for find_bonds.wgsl. An atom's summary is its normal.

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return pair_row(centre, end, 1u).w;
}

fn may_bond(atom: u32, other: u32) -> bool {
    return are_in_one_layer(atom, other);
}

// Where there is no normal, the host finds the reason.
fn summarise(atom: u32, count: u32) -> vec3<f32> {
    if count < 2u {
        return vec3(0.0, 0.0, 1.0);
    }
    let area = area_of(corners_of(atom, count));
    if count > 3u || dot(area, area) < 1e-12 {
        fail_now(OUT_OF_RANGE, atom);
    }
    return area / length_and_inverse(dot(area, area)).x;
}
