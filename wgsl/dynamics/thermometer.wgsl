// A thermometer: nine sums over atoms, of m v ⊗ v and of m v, and the `Heat` that a global hook reads from them.

fn weigh_motion(thermometer: Thermometer, sums: Sums, detail: u32, with_drift: bool) {
    if !is_in(thermometer.group) {
        return;
    }
    let v = atom.velocity * thermometer.axes;
    let momentum = atom.atom_type.inertia * v;
    if detail == TRACE {
        add_to(sums, 0u, dot(momentum, v));
    } else {
        add3_to(sums, 0u, momentum * v);
    }
    if detail == FULL {
        add3_to(sums, 3u, momentum.xxy * v.yzz);
    }
    if with_drift {
        add3_to(sums, 6u, momentum);
    }
}

// The part of the atom's velocity that a thermometer sees, and so a thermostat acts on.
fn thermal_velocity(thermometer: Thermometer, drift: vec3<f32>) -> vec3<f32> {
    return (atom.velocity - drift) * thermometer.axes;
}

fn read_heat(thermometer: Thermometer, sums: Sums, detail: u32) -> Heat {
    let momentum = sum3_of(sums, 6u);
    let drift = momentum * thermometer.inverse_mass;
    var diagonal = sum3_of(sums, 0u) - momentum * drift;
    if detail == TRACE {
        diagonal = vec3(sum_of_three(diagonal) / 3.0);
    }
    return Heat(Upper(diagonal, sum3_of(sums, 3u) - momentum.xxy * drift.yzz), drift);
}
