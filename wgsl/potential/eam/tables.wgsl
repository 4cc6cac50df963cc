// The embedded-atom method's tables of cubics. For each centre and end there is, interval by interval, the density that
// the end gives and r φ. Then comes each element's embedding energy.

override ELEMENTS: u32;
override CUTOFF_SQUARED: f32;
override INTERVALS: u32;
// The first intervals are PER_LENGTH to a unit of length, and the rest STRIDE times as long.
override FINE_INTERVALS: f32;
override STRIDE: f32;
override PER_LENGTH: f32;
override DENSITY_INTERVALS: u32;
override PER_DENSITY: f32;
// From here on the embedding energy is a straight line.
override FULL_DENSITY: f32;
// Where its table starts, and whether it is a straight line before that too.
override LOWEST_DENSITY: f32;
override STRAIGHT_BELOW: bool;

var<storage, read> tables: array<vec4<f32>>;

// A place in a table: an interval, the share of the way along it, and the inverse of its length.
struct Place {
    interval: u32,
    share: f32,
    steepness: f32,
}

fn place_in(intervals: u32, place: f32, steepness: f32) -> Place {
    let start = clamp(floor(place), 0.0, f32(intervals - 1u));
    return Place(u32(nearest_integer(vec4(start)).x), min(place - start, 1.0), steepness);
}

fn place_of(r: f32) -> Place {
    let place = r * PER_LENGTH;
    let is_fine = place < FINE_INTERVALS;
    let thinned = FINE_INTERVALS + (place - FINE_INTERVALS) / STRIDE;
    return place_in(INTERVALS, select(thinned, place, is_fine), select(PER_LENGTH / STRIDE, PER_LENGTH, is_fine));
}

// The value and the slope.
fn cubic(index: u32, place: Place) -> vec2<f32> {
    let c = tables[index];
    let t = place.share;
    let inner = c.z + t * c.w;
    let outer = c.y + t * inner;
    return vec2(c.x + t * outer, (outer + t * (inner + t * c.w)) * place.steepness);
}

fn radial_index(centre: u32, end: u32, place: Place) -> u32 {
    return 2u * (select(centre * ELEMENTS + end, 0u, ELEMENTS == 1u) * INTERVALS + place.interval);
}

// The density that the end gives the centre, and its slope.
fn density(centre: u32, end: u32, place: Place) -> vec2<f32> {
    return cubic(radial_index(centre, end, place), place);
}

// φ and its slope.
fn pair_energy(centre: u32, end: u32, place: Place, inverse_r: f32) -> vec2<f32> {
    let product = cubic(radial_index(centre, end, place) + 1u, place);
    return vec2(product.x, product.y - product.x * inverse_r) * inverse_r;
}

// F and its slope.
fn embedding(element: u32, total: f32) -> vec2<f32> {
    let within = select(total, max(total, LOWEST_DENSITY), STRAIGHT_BELOW);
    let place = place_in(DENSITY_INTERVALS, (within - LOWEST_DENSITY) * PER_DENSITY, PER_DENSITY);
    let found = cubic(2u * ELEMENTS * ELEMENTS * INTERVALS + element * DENSITY_INTERVALS + place.interval, place);
    return vec2(found.x + found.y * (max(total - FULL_DENSITY, 0.0) + (total - within)), found.y);
}

// The low bits of a record's slope, which hold its atom's element instead.
fn element_mask() -> u32 {
    return (1u << (32u - countLeadingZeros(ELEMENTS - 1u))) - 1u;
}
