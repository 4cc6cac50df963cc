// A force against the velocity.

fn viscous(friction: f32) {
    atom.force -= friction * atom.velocity;
    check_force();
}
