// The atoms' side of a thermometer: nine sums, of m v ⊗ v and of m v.

fn weigh_motion(thermometer: Thermometer, first: u32, detail: u32, with_drift: bool) {
    if !is_in(thermometer.group) {
        return;
    }
    let v = atom.velocity * thermometer.axes;
    let momentum = atom.kind.inertia * v;
    if detail == TRACE {
        tally(first, dot(momentum, v));
    } else {
        tally3(first, momentum * v);
    }
    if detail == FULL {
        tally3(first + 3u, momentum.xxy * v.yzz);
    }
    if with_drift {
        tally3(first + 6u, momentum);
    }
}

// The part of the atom's velocity that a thermometer sees, and so a thermostat acts on.
fn thermal_velocity(thermometer: Thermometer, drift: vec3<f32>) -> vec3<f32> {
    return (atom.velocity - drift) * thermometer.axes;
}
