// A mirror across an axis, for an atom that is about to pass it.

fn reflect_at(axis: u32, is_upper: bool, place: f32) {
    let beyond = (cartesian()[axis] - place) + atom.travel[axis];
    if select(-beyond, beyond, is_upper) > 0.0 {
        let is_across = vec3(axis) == vec3(0u, 1u, 2u);
        atom.travel -= select(vec3(0.0), vec3(2.0 * beyond), is_across);
        atom.velocity = select(atom.velocity, -atom.velocity, is_across);
    }
}
