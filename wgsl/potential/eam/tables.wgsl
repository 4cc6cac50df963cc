// The embedded-atom method's tables of cubics. For each centre and end there is, interval by interval, the density that
// the end gives and r φ. Then comes each element's embedding energy.

override ELEMENTS: u32;
override CUTOFF_SQUARED: f32;
override INTERVALS: u32;
override PER_LENGTH: f32;
override DENSITY_INTERVALS: u32;
override PER_DENSITY: f32;
// From here on the embedding energy is a straight line.
override FULL_DENSITY: f32;

var<storage, read> tables: array<vec4<f32>>;

// A place in a table: an interval, and the share of the way along it.
struct Place {
    interval: u32,
    share: f32,
}

fn place_in(intervals: u32, place: f32) -> Place {
    let start = clamp(floor(place), 0.0, f32(intervals - 1u));
    return Place(u32(nearest_integer(vec4(start)).x), min(place - start, 1.0));
}

// The value, and the slope by the share.
fn cubic(index: u32, t: f32) -> vec2<f32> {
    let c = tables[index];
    return vec2(c.x + t * (c.y + t * (c.z + t * c.w)), c.y + t * (2.0 * c.z + t * (3.0 * c.w)));
}

fn radial_index(centre: u32, end: u32, place: Place) -> u32 {
    return 2u * (select(centre * ELEMENTS + end, 0u, ELEMENTS == 1u) * INTERVALS + place.interval);
}

// The density that the end gives the centre, and its slope.
fn density(centre: u32, end: u32, place: Place) -> vec2<f32> {
    return cubic(radial_index(centre, end, place), place.share) * vec2(1.0, PER_LENGTH);
}

// φ and its slope.
fn pair_energy(centre: u32, end: u32, place: Place, inverse_r: f32) -> vec2<f32> {
    let product = cubic(radial_index(centre, end, place) + 1u, place.share);
    return vec2(product.x, product.y * PER_LENGTH - product.x * inverse_r) * inverse_r;
}

// F and its slope.
fn embedding(element: u32, total: f32) -> vec2<f32> {
    let place = place_in(DENSITY_INTERVALS, total * PER_DENSITY);
    let found = cubic(2u * ELEMENTS * ELEMENTS * INTERVALS + element * DENSITY_INTERVALS + place.interval, place.share);
    let slope = found.y * PER_DENSITY;
    return vec2(found.x + slope * max(total - FULL_DENSITY, 0.0), slope);
}

// The low bits of a record's slope, which hold its atom's element instead.
fn element_mask() -> u32 {
    return (1u << (32u - countLeadingZeros(ELEMENTS - 1u))) - 1u;
}
