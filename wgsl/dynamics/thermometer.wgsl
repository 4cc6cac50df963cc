// A thermometer: sums over atoms of m v ⊗ v, m v, 1 and m, and the `Heat` that a global hook reads from them. It `counts` if its atoms
// can be others at each step. Its structs are in src/dynamics/weighing.rs and shared.rs.

// `flow` is the bias of this atom, as far as it is known before the sums are.
fn weigh_motion(thermometer: Thermometer, sums: Sums, detail: u32, with_drift: bool, counts: bool, flow: vec3<f32>) {
    let v = (atom.velocity - flow) * thermometer.axes;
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
    if counts {
        add_to(sums, 9u, 1.0);
        add_to(sums, 10u, atom.atom_type.inertia);
    }
}

// The part of the atom's velocity that a thermometer sees, and so a thermostat acts on.
fn thermal_velocity(thermometer: Thermometer, bias: vec3<f32>) -> vec3<f32> {
    return (atom.velocity - bias) * thermometer.axes;
}

// The bias of a thermometer that sees only some atoms.
fn unless_seen(is_seen: bool) -> vec3<f32> {
    return select(atom.velocity, vec3(0.0), is_seen);
}

// `of_profile` is the part of Σ m v ⊗ v that is in the motion of bins.
fn read_heat(thermometer: Thermometer, sums: Sums, detail: u32, counts: bool, of_profile: Upper) -> Heat {
    let momentum = sum3_of(sums, 6u);
    let drift = momentum * select(thermometer.inverse_mass, 1.0 / max(sum_of(sums, 10u), 1e-30), counts);
    var diagonal = sum3_of(sums, 0u) - momentum * drift - of_profile.diagonal;
    if detail == TRACE {
        diagonal = vec3(sum_of_three(diagonal) / 3.0);
    }
    return Heat(Upper(diagonal, sum3_of(sums, 3u) - momentum.xxy * drift.yzz - of_profile.shear), drift, sum_of(sums, 9u));
}

// The velocity of a flowing box where the atom is.
fn flow_at_atom() -> vec3<f32> {
    return box_flow().at_corner + upper_apply(box_flow().rate, scaled());
}

fn bin_in_profile(bins: vec3<u32>) -> u32 {
    let bin = min(vec3<u32>(max(scaled(), vec3(0.0)) * vec3<f32>(bins)), bins - 1u);
    return bin.x + bins.x * (bin.y + bins.y * bin.z);
}

// Sums m v and m in each bin.
fn weigh_profile(sums: Sums, bin: u32, components: vec3<bool>) {
    add3_to(sums, 4u * bin, select(vec3(0.0), atom.atom_type.inertia * atom.velocity, components));
    add_to(sums, 4u * bin + 3u, atom.atom_type.inertia);
}

fn read_profile(profile: ptr<function, Profile>, sums: Sums) {
    var kinetic = Upper();
    for (var bin = 0u; bin < sums.count / 4u; bin++) {
        let momentum = sum3_of(sums, 4u * bin);
        let mean = momentum / max(sum_of(sums, 4u * bin + 3u), 1e-30);
        (*profile).means[bin] = vec4(mean, 0.0);
        kinetic = upper_sum(kinetic, Upper(momentum * mean, momentum.xxy * mean.yzz));
    }
    (*profile).kinetic = kinetic;
}
