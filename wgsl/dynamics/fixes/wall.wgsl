// The force of a wall's or an indenter's face, as in src/dynamics/fixes/wall.rs. Needs surface.wgsl.

// The atom's image that is nearest to a point, along some axes.
fn image_nearest(point: vec3<f32>, across: vec3<bool>, is_periodic: vec3<bool>) -> vec3<f32> {
    let periods = select(vec3(0.0), round(to_words(select(vec3(0.0), cartesian() - point, across)) * 0x1p-32f), is_periodic);
    return cartesian() - to_length(periods * 0x1p32f);
}

// The energy at a distance and the force, over the first coefficient. The others are a length, the cutoff and a steepness.
fn wall_repulsion(law: u32, coefficients: vec4<f32>, r: f32) -> vec2<f32> {
    if law == INDENTER {
        return vec2(-r * r * r / 3.0, r * r);
    }
    if law == HARMONIC {
        return vec2((coefficients.z - r) * (coefficients.z - r), 2.0 * (coefficients.z - r));
    }
    if law == MORSE {
        let decay = 1.0 + growth(vec3(-coefficients.w * (r - coefficients.y))).x;
        return vec2(decay * (decay - 2.0), 2.0 * coefficients.w * decay * (decay - 1.0));
    }
    let ratio = coefficients.y / r;
    let third = ratio * ratio * ratio;
    let sixth = third * third;
    if law == LJ_9_3 {
        return vec2(third * (2.0 / 15.0 * sixth - 1.0), third * (1.2 * sixth - 3.0) / r);
    }
    if law == LJ_12_6 {
        return vec2(4.0 * sixth * (sixth - 1.0), 24.0 * sixth * (2.0 * sixth - 1.0) / r);
    }
    let fourth = third * ratio;
    let depth = r + 0.61 / sqrt(2.0) * coefficients.y;
    let of_depth = coefficients.y / depth;
    let bulk = sqrt(2.0) * of_depth * of_depth * of_depth;
    return TAU * vec2(fourth * (0.4 * sixth - 1.0) - bulk / 3.0, 4.0 * fourth * (sixth - 1.0) / r - bulk / depth);
}

fn wall_check(is_on_its_side: bool, is_through: u32) {
    if !is_on_its_side {
        fail_next(is_through, atom.index);
    }
}

// `load` is the force on the wall.
fn wall_push(law: u32, coefficients: vec4<f32>, contact: Contact, energy: Reports, load: Reports, virial: Reports, is_through: u32) {
    if contact.distance >= coefficients.z {
        return;
    }
    if law != INDENTER && contact.distance <= 0.0 {
        wall_check(false, is_through);
        return;
    }
    let here = coefficients.x * wall_repulsion(law, coefficients, contact.distance);
    let force = here.y * contact.normal;
    atom.force += force;
    check_force();
    report(energy, 0u, here.x - coefficients.x * wall_repulsion(law, coefficients, coefficients.z).x);
    report3(load, 0u, -force);
    add_virial(virial, contact.distance * contact.normal, force);
}
