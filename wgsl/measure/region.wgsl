// Whether a point is in a shape of src/system/region.rs. Its numbers come in rows of four. Needs formula.wgsl.

// A turn about a pivot, by the angle in `axis.w`, and then a shift.
struct Placement {
    pivot: vec4<f32>,
    axis: vec4<f32>,
    shift: vec4<f32>,
}

// Rodrigues's formula.
fn turned_about(axis: vec3<f32>, angle: f32, way: vec3<f32>) -> vec3<f32> {
    let sideways = cross(axis, way);
    let half = sine(0.5 * angle);
    return way + sine(angle) * sideways + 2.0 * half * half * cross(axis, sideways);
}

fn in_frame_of(placement: Placement, point: vec3<f32>) -> vec3<f32> {
    return placement.pivot.xyz + turned_about(placement.axis.xyz, -placement.axis.w, point - placement.shift.xyz - placement.pivot.xyz);
}

// How far rounding can have moved a point or a bound. Regions grow by it, to keep a lattice plane that lies on their surface.
fn blur() -> vec3<f32> {
    let geometry = this_system().geometry;
    return 0x1p-21f * abs(geometry.origin) + upper_triangular(geometry.edge, abs(geometry.tilt), vec3(0x1p11f));
}

fn in_block(point: vec3<f32>, lo: vec4<f32>, hi: vec4<f32>) -> bool {
    return all(point + blur() >= lo.xyz) && all(point - blur() <= hi.xyz);
}

fn in_prism(point: vec3<f32>, lo: vec4<f32>, hi: vec4<f32>, tilt: vec4<f32>) -> bool {
    let lengths = hi.xyz - lo.xyz;
    let slope = tilt.xyz / lengths.yzz;
    let offset = point - lo.xyz;
    let y = offset.y - slope.z * offset.z;
    let upright = vec3(offset.x - slope.x * y - slope.y * offset.z, y, offset.z);
    let room = blur() + vec3(abs(slope.x) * blur().y + abs(slope.y) * blur().z, abs(slope.z) * blur().z, 0.0);
    return all(upright + room >= vec3(0.0)) && all(upright - room <= lengths);
}

// A sphere or, with one of `axes` zero, an endless cylinder.
fn in_round(point: vec3<f32>, centre: vec3<f32>, axes: vec3<f32>, radius: f32) -> bool {
    return length((point - centre) * axes) - length(blur() * axes) <= radius;
}

fn in_sphere(point: vec3<f32>, ball: vec4<f32>) -> bool {
    return in_round(point, ball.xyz, vec3(1.0), ball.w);
}

fn in_ellipsoid(point: vec3<f32>, centre: vec4<f32>, radii: vec4<f32>) -> bool {
    return length((point - centre.xyz) / radii.xyz) - length(blur() / radii.xyz) <= 1.0;
}

// `disc` has the centre and the radius, and `ends` starts with the two ends.
fn in_cylinder(point: vec3<f32>, axis: vec3<f32>, disc: vec4<f32>, ends: vec4<f32>) -> bool {
    return in_round(point, disc.xyz, 1.0 - axis, disc.w) && dot(point + blur(), axis) >= ends.x && dot(point - blur(), axis) <= ends.y;
}

// `ends` has the two ends, and the radius at each.
fn in_cone(point: vec3<f32>, axis: vec3<f32>, centre: vec4<f32>, ends: vec4<f32>) -> bool {
    let radius = ends.z + (dot(point, axis) - ends.x) / (ends.y - ends.x) * (ends.w - ends.z);
    return in_cylinder(point, axis, vec4(centre.xyz, radius), ends);
}

fn in_plane(point: vec3<f32>, origin: vec4<f32>, normal: vec4<f32>) -> bool {
    return dot(point - origin.xyz, normal.xyz) + dot(blur(), abs(normal.xyz)) >= 0.0;
}
