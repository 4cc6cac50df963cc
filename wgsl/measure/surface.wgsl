// How far a point is from one face of a shape, as in src/system/surface.rs. Each `_contact` takes what the shape's test in
// region.wgsl does, then whether the point is meant to be inside, and the face.

struct Contact {
    distance: f32,
    // The unit vector from the face to the side that the point is meant to be on.
    normal: vec3<f32>,
}

fn contact_along(way: vec3<f32>) -> Contact {
    let distance = length(way);
    return Contact(distance, way / max(distance, 1e-18));
}

fn reversed_if(contact: Contact, reversed: bool) -> Contact {
    let sense = select(1.0, -1.0, reversed);
    return Contact(sense * contact.distance, sense * contact.normal);
}

fn foot_of(point: vec3<f32>, contact: Contact) -> vec3<f32> {
    return point - contact.distance * contact.normal;
}

fn turned_with(placement: Placement, contact: Contact) -> Contact {
    return Contact(contact.distance, turned_about(placement.axis.xyz, placement.axis.w, contact.normal));
}

// The lower or the upper of two faces across an axis, from between them.
fn end_face(place: f32, ends: vec2<f32>, normal: vec3<f32>, is_upper: bool) -> Contact {
    return reversed_if(Contact(place - select(ends.x, ends.y, is_upper), normal), is_upper);
}

fn block_contact(point: vec3<f32>, lo: vec4<f32>, hi: vec4<f32>, from_inside: bool, face: u32) -> Contact {
    if from_inside {
        let axis = face / 2u;
        return end_face(point[axis], vec2(lo[axis], hi[axis]), vec3<f32>(vec3(axis) == vec3(0u, 1u, 2u)), face % 2u == 1u);
    }
    return contact_along(point - clamp(point, lo.xyz, hi.xyz));
}

// How far along an edge the nearest point is to slide, given the way from there to the point.
fn slide_along(edge: vec3<f32>, fraction: f32, way: vec3<f32>) -> f32 {
    return clamp(fraction + dot(way, edge) / dot(edge, edge), 0.0, 1.0) - fraction;
}

fn prism_contact(point: vec3<f32>, lo: vec4<f32>, hi: vec4<f32>, tilt: vec4<f32>, from_inside: bool, face: u32) -> Contact {
    let lengths = hi.xyz - lo.xyz;
    let edges = mat3x3(lengths.x, 0.0, 0.0, tilt.x, lengths.y, 0.0, tilt.y, tilt.z, lengths.z);
    let offset = point - lo.xyz;
    if from_inside {
        let axis = face / 2u;
        let normal = normalize(cross(normalize(edges[(axis + 1u) % 3u]), normalize(edges[(axis + 2u) % 3u])));
        return end_face(dot(offset, normal), vec2(0.0, dot(edges[axis], normal)), normal, face % 2u == 1u);
    }
    var fractions = vec3(0.0);
    for (var turn = 0u; turn < 24u; turn++) {
        fractions.x += slide_along(edges[0], fractions.x, offset - edges * fractions);
        fractions.y += slide_along(edges[1], fractions.y, offset - edges * fractions);
        fractions.z += slide_along(edges[2], fractions.z, offset - edges * fractions);
    }
    return contact_along(offset - edges * fractions);
}

fn sphere_contact(point: vec3<f32>, ball: vec4<f32>, from_inside: bool, face: u32) -> Contact {
    let from_centre = contact_along(point - ball.xyz);
    return reversed_if(Contact(from_centre.distance - ball.w, from_centre.normal), from_inside);
}

fn ellipsoid_contact(point: vec3<f32>, centre: vec4<f32>, sizes: vec4<f32>, from_inside: bool, face: u32) -> Contact {
    let radii = sizes.xyz;
    let offset = point - centre.xyz;
    let weighted = radii * select(vec3(1.0), vec3(-1.0), offset < vec3(0.0)) * max(abs(offset), 1e-6 * radii);
    let shortest = min(min(radii.x, radii.y), radii.z);
    let excess = (radii - shortest) * (radii + shortest);
    var bounds = vec2(1e-6 * shortest * shortest, length(weighted));
    for (var turn = 0u; turn < 28u; turn++) {
        let middle = sqrt(bounds.x * bounds.y);
        bounds = select(vec2(bounds.x, middle), vec2(middle, bounds.y), length(weighted / (excess + middle)) > 1.0);
    }
    let on_sphere = weighted / (excess + bounds.y);
    let normal = normalize(on_sphere / radii);
    return reversed_if(Contact(dot(offset - radii * on_sphere, normal), normal), from_inside);
}

fn cylinder_contact(point: vec3<f32>, axis: vec3<f32>, disc: vec4<f32>, ends: vec4<f32>, from_inside: bool, face: u32) -> Contact {
    let height = dot(point, axis);
    if face > 0u {
        return end_face(height, ends.xy, axis, face == 2u);
    }
    let from_axis = contact_along((point - disc.xyz) * (1.0 - axis));
    if from_inside || (height >= ends.x && height <= ends.y) {
        return reversed_if(Contact(from_axis.distance - disc.w, from_axis.normal), from_inside);
    }
    return contact_along(max(from_axis.distance - disc.w, 0.0) * from_axis.normal + (height - clamp(height, ends.x, ends.y)) * axis);
}

fn way_from_segment(point: vec2<f32>, start: vec2<f32>, end: vec2<f32>) -> vec2<f32> {
    let along = end - start;
    return point - start - along * clamp(dot(point - start, along) / max(dot(along, along), 1e-30), 0.0, 1.0);
}

fn shorter_way(one: vec2<f32>, other: vec2<f32>) -> vec2<f32> {
    return select(one, other, dot(other, other) < dot(one, one));
}

fn cone_contact(point: vec3<f32>, axis: vec3<f32>, centre: vec4<f32>, ends: vec4<f32>, from_inside: bool, face: u32) -> Contact {
    let from_axis = contact_along((point - centre.xyz) * (1.0 - axis));
    let place = vec2(from_axis.distance, dot(point, axis));
    if face > 0u {
        return end_face(place.y, ends.xy, axis, face == 2u);
    }
    var way = way_from_segment(place, ends.zx, ends.wy);
    if !from_inside {
        way = shorter_way(way, way_from_segment(place, vec2(0.0, ends.x), ends.zx));
        way = shorter_way(way, way_from_segment(place, vec2(0.0, ends.y), ends.wy));
    }
    return Contact(length(way), (way.x * from_axis.normal + way.y * axis) / max(length(way), 1e-18));
}

fn plane_contact(point: vec3<f32>, origin: vec4<f32>, normal: vec4<f32>, from_inside: bool, face: u32) -> Contact {
    return reversed_if(Contact(dot(point - origin.xyz, normal.xyz), normal.xyz), !from_inside);
}
