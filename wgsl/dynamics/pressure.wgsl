// What barostats share: the pressure that they aim for.

struct Target {
    start: Upper,
    stop: Upper,
    // 1 for each component that is controlled.
    controlled: Upper,
    // 1 for each axis whose pressure is averaged with the others that have it.
    coupled: vec3<f32>,
}

fn target_pressure(aim: Target, ramp: f32) -> Upper {
    return Upper(mix(aim.start.diagonal, aim.stop.diagonal, ramp), mix(aim.start.shear, aim.stop.shear, ramp));
}
