// The points of the mesh that an atom's charge is spread over, with the weights of a B-spline. An atom's lanes each take some of their x,
// so that threads side by side touch words side by side.

const ORDER = 8u;

override SLAB: bool;

var<storage, read> positions: array<vec4<u32>>;
// An atom's fourth number is its charge.
var<storage, read> forces: array<vec4<f32>>;

var<private> first_point: vec3<u32>;
var<private> weights: array<vec3<f32>, ORDER>;

fn find_stencil(position: vec3<u32>) {
    var words = position;
    if SLAB {
        words.z = words.z * system.long_range.height_share.y + full_product(words.z, system.long_range.height_share.x).y;
    }
    let mesh = system.long_range.mesh;
    first_point = vec3(full_product(words.x, mesh.x).y, full_product(words.y, mesh.y).y, full_product(words.z, mesh.z).y);
    let rest = vec3<f32>(words * mesh) * 0x1p-32f;
    // De Boor's recursion, with its divisions left to the end.
    var spline = array<vec3<f32>, ORDER>();
    spline[0] = vec3(1.0);
    for (var degree = 1u; degree < ORDER; degree++) { // unrolled
        var before = vec3(0.0);
        for (var point = 0u; point < degree + 1u; point++) { // unrolled
            let own = spline[point];
            spline[point] = (rest + f32(degree - point)) * before + (f32(point + 1u) - rest) * own;
            before = own;
        }
    }
    for (var point = 0u; point < ORDER; point++) { // unrolled
        weights[point] = spline[point] * (1.0 / 5040.0);
    }
}

// The place along an axis of one of the stencil's points. No mesh is shorter than a stencil.
fn point_along(axis: u32, point: u32) -> u32 {
    let place = first_point[axis] + point;
    return min(place, place - system.long_range.mesh[axis]);
}

fn point_at(x: u32, y: u32, z: u32) -> u32 {
    return (point_along(2u, z) * system.long_range.mesh.y + point_along(1u, y)) * system.long_range.mesh.x + point_along(0u, x);
}

// From the middle of the words' period.
fn height_of(position: vec3<u32>) -> f32 {
    return f32(bitcast<i32>(position.z ^ 0x80000000u)) * this_system().geometry.edge.z;
}
