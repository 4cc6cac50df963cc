// The periodic images of an atom that can be in range, in a cell thinner than twice the cutoff.

// How many periods beyond the nearest image those can be.
override IMAGES_X = 0;
override IMAGES_Y = 0;
override IMAGES_Z = 0;
override THIN = IMAGES_X + IMAGES_Y + IMAGES_Z > 0;

// A block of shifts for `image_separation`. It is empty if `last` is under `first` along any edge.
struct Images {
    first: vec3<i32>,
    last: vec3<i32>,
}

// The block has every image of `there` that is within a distance of `here`.
fn images_within(distance: f32, here: vec3<u32>, there: vec3<u32>) -> Images {
    let reach = distance * words_per_width(this_system().geometry) * 0x1p-32f + 1e-4;
    let nearest = vec3<f32>(bitcast<vec3<i32>>(there - here)) * 0x1p-32f;
    let most = vec3(IMAGES_X, IMAGES_Y, IMAGES_Z);
    return Images(max(vec3<i32>(ceil(-reach - nearest)), -most), min(vec3<i32>(floor(reach - nearest)), most));
}
