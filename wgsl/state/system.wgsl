// What there is one of per system, and the geometry of positions.
//
// A position is three words, each a fraction of the period along one edge, so that subtraction wraps to
// the nearest image. Its fourth word holds the atom's type and element, in a byte each, and above them 15 bits
// for `phase_of`. The shader declares `system` and `struct Fixes`. The other structs are in src/state/globals.rs.

override TRICLINIC = false;

// The state of the system that this thread works on. Kernels reach it only through this.
fn this_system() -> SystemState {
    return system.own;
}

struct Motion {
    velocity: vec3<f32>,
    groups: u32,
}

struct Tag {
    image: vec3<i32>,
    id: u32,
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
    return upper_triangular(this_system().geometry.edge, this_system().geometry.tilt, words);
}

fn to_words(length: vec3<f32>) -> vec3<f32> {
    return upper_triangular(this_system().geometry.inverse_edge, this_system().geometry.inverse_tilt, length);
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
