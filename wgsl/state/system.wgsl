// What there is one of per system, and the geometry of positions.
//
// A position is three words, each a fraction of the period along one edge, so that subtraction wraps to
// the nearest image. Its fourth word holds the atom's type and element, in a byte each, and above them 15 bits
// for `phase_of`. The shader declares `system` and `struct Fixes`.

override TRICLINIC = false;

struct Kind {
    mass: f32,
    // Force to the change of velocity in half a step.
    half_kick: f32,
    // Velocity squared to twice the kinetic energy.
    inertia: f32,
    unused: f32,
}

// Three fixed-point numbers.
struct Wide {
    low: vec3<u32>,
    high: vec3<u32>,
}

struct Geometry {
    // The upper triangular matrix from position words to lengths: its diagonal, and xy, xz, yz.
    edge: vec3<f32>,
    tilt: vec3<f32>,
    // Its inverse.
    inverse_edge: vec3<f32>,
    inverse_tilt: vec3<f32>,
    origin: vec3<f32>,
    // The period that the above are rounded from. A barostat's increments would vanish in floats.
    exact_origin: Wide,
    exact_length: Wide,
    exact_tilt: Wide,
}

// The box's three lower or upper faces, as fractions of the period.
struct Faces {
    // Where each is, unless it follows the atoms further out.
    floor: vec3<f32>,
    follows: vec3<f32>,
}

struct System {
    geometry: Geometry,
    // The position words that an atom may have are the `fence_span` above `fence_start`.
    fence_start: vec3<u32>,
    atoms: u32,
    fence_span: vec3<u32>,
    timestep: f32,
    // The widths, and the ratios of tilts to lengths, at which a changing cell needs a new frame.
    thinnest: vec3<f32>,
    // The potential's range.
    cutoff: f32,
    flip_limit: vec3<f32>,
    // The largest share by which the cell has shortened any distance since the lists were built.
    squeeze: f32,
    // The inverse matrix at that time.
    listed_edge: vec3<f32>,
    listed_tilt: vec3<f32>,
    lower: Faces,
    upper: Faces,
    // How far outside the atoms a face that follows them lies.
    padding: vec3<f32>,
    @align(16) kinds: array<Kind, 256>,
    // Some of the potential's parameters.
    constants: array<vec4<f32>, 108>,
    fixes: Fixes,
}

struct Motion {
    velocity: vec3<f32>,
    groups: u32,
}

struct Tag {
    image: vec3<i32>,
    id: u32,
}

fn kind_of(position: vec4<u32>) -> Kind {
    return system.kinds[position.w & 0xffu];
}

fn element_of(position: vec4<u32>) -> u32 {
    return (position.w >> 8u) & 0xffu;
}

// A share of a position word, in 2^-22, that comes from the atom's id. Atoms with one velocity round their moves on
// different steps by it, so that the errors cancel in their centre of mass.
fn phase_of(position: vec4<u32>) -> u32 {
    return (position.w >> 16u) << 7u;
}

fn upper_triangular(diagonal: vec3<f32>, tilt: vec3<f32>, v: vec3<f32>) -> vec3<f32> {
    if TRICLINIC {
        return diagonal * v + vec3(tilt.x * v.y + tilt.y * v.z, tilt.z * v.z, 0.0);
    }
    return diagonal * v;
}

fn to_length(words: vec3<f32>) -> vec3<f32> {
    return upper_triangular(system.geometry.edge, system.geometry.tilt, words);
}

fn to_words(length: vec3<f32>) -> vec3<f32> {
    return upper_triangular(system.geometry.inverse_edge, system.geometry.inverse_tilt, length);
}

// The words that a unit of distance from the faces spans, along each edge.
fn words_per_width(geometry: Geometry) -> vec3<f32> {
    let edge = geometry.inverse_edge;
    let tilt = geometry.inverse_tilt;
    if !TRICLINIC {
        return edge;
    }
    return vec3(length(vec3(edge.x, tilt.x, tilt.y)), length(vec2(edge.y, tilt.z)), edge.z);
}

// The vector from `here` to the nearest image of `there`.
fn separation(here: vec3<u32>, there: vec3<u32>) -> vec3<f32> {
    return to_length(vec3<f32>(bitcast<vec3<i32>>(there - here)));
}

// The vector from `here` to the image of `there` that lies `shift` periods beyond the nearest.
fn image_separation(here: vec3<u32>, there: vec3<u32>, shift: vec3<i32>) -> vec3<f32> {
    return to_length(vec3<f32>(bitcast<vec3<i32>>(there - here)) + vec3<f32>(shift) * 0x1p32f);
}
