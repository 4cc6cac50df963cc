// Reading the per-atom columns of src/system/columns.rs. A column of places has two entries an atom, the low and the high
// words of three fixed-point numbers. Any other has one, of three floats. Needs atom.wgsl.

fn place_of_entries(low: vec4<u32>, high: vec4<u32>) -> Wide {
    return Wide(low.xyz, high.xyz);
}

// The product of two fixed-point numbers, the second of which is a position's word and its image.
fn fixed_product(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let cross_terms = fixed_sum(full_product(a.x, b.y), full_product(a.y, b.x));
    // A negative high word has been taken as 2^32 more than it is.
    let excess = select(0u, b.x, a.y >= 0x80000000u) + select(0u, a.x, b.y >= 0x80000000u);
    return fixed_sum(cross_terms, vec2(full_product(a.x, b.x).y, a.y * b.y - excess));
}

fn part_of(wide: Wide, index: u32) -> vec2<u32> {
    return vec2(wide.low[index], wide.high[index]);
}

// In fixed point, so that it is as fine far from the origin as near it, however the cell has changed.
fn displacement_along(axis: u32, then: Wide, image: vec3<i32>) -> f32 {
    let cell = this_system().geometry;
    let place = Wide(atom.position.xyz, bitcast<vec3<u32>>(image));
    var now = fixed_sum(part_of(cell.exact_origin, axis), fixed_product(part_of(cell.exact_length, axis), part_of(place, axis)));
    for (var later = axis + 1u; TRICLINIC && later < 3u; later++) {
        now = fixed_sum(now, fixed_product(part_of(cell.exact_tilt, axis + later - 1u), part_of(place, later)));
    }
    return fixed_to_float(fixed_sum(now, fixed_negate(part_of(then, axis))));
}

// The way from a place to the atom's unwrapped position.
fn displacement_from(then: Wide) -> vec3<f32> {
    let image = tags[atom.index].image;
    let moved = vec3(displacement_along(0u, then, image), displacement_along(1u, then, image), displacement_along(2u, then, image));
    // An atom that has not moved is off by the rounding of its words.
    return select(moved, vec3(0.0), abs(moved) <= 2.0 * this_system().geometry.edge);
}

// A coordinate of the atom that is rounded only once, where `cartesian` has the rounding of the whole period.
fn exact_coordinate(axis: u32, is_unwrapped: bool) -> f32 {
    return displacement_along(axis, Wide(), select(vec3(0), tags[atom.index].image, is_unwrapped));
}
