// The chains' and the piston's side of nose_hoover.wgsl. Kinetic energies of chains are in units of kT.

// What pushes link `index`: the excess of the one below it, over its own mass.
fn link_force(chain: ptr<function, array<Link, 8>>, index: u32, first_mass: f32, mass: f32) -> f32 {
    let below = (*chain)[index - 1u].velocity;
    return (select(mass, first_mass, index == 1u) * below * below - 1.0) / mass;
}

// A link's velocity after a kick, under the friction of the link above.
fn kick_link(chain: ptr<function, array<Link, 8>>, index: u32, links: u32, force: f32, duration: f32, undragged: f32) {
    var friction = 1.0;
    if index + 1u < links {
        friction = exp(-0.5 * duration * (*chain)[index + 1u].velocity);
    }
    (*chain)[index].velocity = ((*chain)[index].velocity * friction + force * duration) * undragged * friction;
}

// Advances a chain by half a step against something with twice the kinetic energy `kinetic`, which should be
// `freedom`. Returns the logarithm of the factor that its velocities are to be scaled by.
fn advance_chain(chain: ptr<function, array<Link, 8>>, bath: Bath, links: u32, kinetic: f32, freedom: f32, first_mass: f32, mass: f32) -> f32 {
    let duration = 0.5 * system.timestep / f32(bath.loops);
    var excess = kinetic - freedom;
    var logarithm = 0.0;
    for (var turn = 0u; turn < bath.loops; turn++) {
        for (var index = links - 1u; index > 0u; index--) {
            kick_link(chain, index, links, link_force(chain, index, first_mass, mass), 0.5 * duration, bath.undragged);
        }
        kick_link(chain, 0u, links, excess / first_mass, 0.5 * duration, bath.undragged);
        logarithm -= duration * (*chain)[0].velocity;
        excess = kinetic - freedom + kinetic * growth(vec3(2.0 * logarithm)).x;
        for (var index = 0u; index < links; index++) {
            (*chain)[index].position = fixed_sum((*chain)[index].position, fixed_from(duration * (*chain)[index].velocity));
        }
        kick_link(chain, 0u, links, excess / first_mass, 0.5 * duration, 1.0);
        for (var index = 1u; index < links; index++) {
            kick_link(chain, index, links, link_force(chain, index, first_mass, mass), 0.5 * duration, 1.0);
        }
    }
    return logarithm;
}

// Returns by how much the atoms' velocities grow.
fn advance_thermostat(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, links: u32) -> f32 {
    let freedom = fix.thermometer.freedom;
    if links == 0u || freedom == 0.0 {
        return 0.0;
    }
    let kinetic = (*memory).heat.kinetic;
    let mass = 1.0 / (fix.thermostat.frequency * fix.thermostat.frequency);
    var chain = (*memory).chain;
    let logarithm = advance_chain(&chain, fix.thermostat, links, sum_of_three(kinetic.diagonal) / (*memory).energy, freedom, freedom * mass, mass);
    (*memory).chain = chain;
    let by = growth(vec3(logarithm, 2.0 * logarithm, 0.0));
    (*memory).heat.kinetic = Upper(kinetic.diagonal + by.y * kinetic.diagonal, kinetic.shear + by.y * kinetic.shear);
    return by.x;
}

// 1 / the piston's mass for each component, and 0 where it is not controlled.
fn piston_mobility(fix: NoseHoover, piston_energy: f32) -> Upper {
    let scale = 1.0 / ((f32(system.atoms) + 1.0) * piston_energy);
    return Upper(fix.frequency.diagonal * fix.frequency.diagonal * scale, fix.frequency.shear * fix.frequency.shear * scale);
}

fn advance_piston_bath(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, links: u32) {
    if links == 0u {
        return;
    }
    let rate = (*memory).rate;
    let mobility = piston_mobility(fix, (*memory).piston_energy);
    let kinetic = sum_of_three(rate.diagonal * rate.diagonal / max(mobility.diagonal, vec3(1e-30)) + rate.shear * rate.shear / max(mobility.shear, vec3(1e-30)));
    let mass = (*memory).piston_energy / ((*memory).energy * fix.piston_bath.frequency * fix.piston_bath.frequency);
    var chain = (*memory).piston_chain;
    let by = growth(vec3(advance_chain(&chain, fix.piston_bath, links, kinetic / (*memory).energy, fix.piston_freedom, mass, mass)));
    (*memory).piston_chain = chain;
    (*memory).rate = Upper(rate.diagonal + by * rate.diagonal, rate.shear + by * rate.shear);
}

// The share of a sum over the controlled axes that the terms of Martyna, Tobias and Klein take.
fn mtk_share(fix: NoseHoover, values: vec3<f32>) -> f32 {
    let controlled = fix.aim.controlled.diagonal;
    return fix.mtk * dot(values, controlled) / (max(sum_of_three(controlled), 1.0) * f32(system.atoms));
}

fn kick_piston(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>) {
    let controlled = fix.aim.controlled;
    let edges = box_matrix();
    let wanted = target_pressure(fix.aim, (*memory).ramp);
    let mean = dot(wanted.diagonal, controlled.diagonal) / max(sum_of_three(controlled.diagonal), 1.0);
    let kinetic = (*memory).heat.kinetic;
    var force = coupled_stress(fix.aim, kinetic);
    force.diagonal += mtk_share(fix, kinetic.diagonal) - mean * volume_of(edges) * fix.thermometer.from_pressure;
    if fix.deviatoric > 0.0 {
        let f = upper_times(edges, (*memory).reference);
        let strain = mat3x3(f.diagonal.x, 0.0, 0.0, f.shear.x, f.diagonal.y, 0.0, f.shear.y, f.shear.z, f.diagonal.z);
        let load = strain * symmetric_matrix(Upper(wanted.diagonal - mean, wanted.shear)) * transpose(strain);
        let scale = (*memory).reference_volume * fix.thermometer.from_pressure;
        force = Upper(force.diagonal - scale * vec3(load[0].x, load[1].y, load[2].z), force.shear - scale * vec3(load[1].x, load[2].x, load[2].y));
    }
    let mobility = piston_mobility(fix, (*memory).piston_energy);
    let rate = (*memory).rate;
    let half_step = 0.5 * system.timestep;
    (*memory).rate = Upper(
        (rate.diagonal + half_step * mobility.diagonal * force.diagonal) * fix.piston_bath.undragged * controlled.diagonal,
        (rate.shear + half_step * mobility.shear * force.shear) * fix.piston_bath.undragged * controlled.shear,
    );
}

// Lets the cell follow the piston for half a step, and returns the change of its edges.
fn drift_cell(fix: NoseHoover, rate: Upper) -> Upper {
    let step = Upper(0.5 * system.timestep * rate.diagonal, 0.5 * system.timestep * rate.shear);
    let period = period_matrix();
    let strain = growth(step.diagonal);
    let first_order = upper_times(step, period);
    let second_order = upper_times(step, Upper(first_order.diagonal, first_order.shear * fix.aim.controlled.shear));
    let tilt_change = (first_order.shear + 0.5 * second_order.shear) * fix.aim.controlled.shear + period.shear * strain.yzz * fix.scaled_tilts;
    dilate(strain, fix.fixed_point, tilt_change);
    return Upper(period.diagonal * strain, tilt_change);
}

fn take_reference(memory: ptr<function, NoseHooverMemory>) {
    let edges = box_matrix();
    (*memory).reference = upper_inverse(edges);
    (*memory).reference_volume = volume_of(edges);
}

fn aim_at(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, ramp: f32) {
    (*memory).ramp = ramp;
    if fix.energies.x > 0.0 {
        (*memory).energy = mix(fix.energies.x, fix.energies.y, ramp);
    }
}

// `cold_energy` is the kT that a barostat without a thermostat takes if the atoms are at rest.
fn nose_hoover_set_up(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, heat: Heat, ramp: f32, cold_energy: f32) {
    (*memory).heat = heat;
    aim_at(fix, memory, ramp);
    if (*memory).energy == 0.0 {
        let energy = sum_of_three(heat.kinetic.diagonal) / max(fix.thermometer.freedom, 1.0);
        (*memory).energy = select(energy, cold_energy, energy < 1e-6 * fix.thermometer.boltzmann);
    }
    (*memory).piston_energy = (*memory).energy;
    // A checkpoint may come from a barostat that controlled other components.
    (*memory).rate = Upper((*memory).rate.diagonal * fix.aim.controlled.diagonal, (*memory).rate.shear * fix.aim.controlled.shear);
    if (*memory).reference_volume == 0.0 {
        take_reference(memory);
    }
}

fn nose_hoover_start(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, links: vec2<u32>, has_piston: bool, ramp: f32, renew_reference: bool) {
    advance_piston_bath(fix, memory, links.y);
    aim_at(fix, memory, ramp);
    let by = advance_thermostat(fix, memory, links.x);
    var change = Upper();
    if has_piston {
        if renew_reference && fix.deviatoric > 0.0 {
            take_reference(memory);
        }
        kick_piston(fix, memory);
        let rate = (*memory).rate;
        let half_step = 0.5 * system.timestep;
        change = Upper(growth(-half_step * (rate.diagonal + mtk_share(fix, rate.diagonal))), -half_step * rate.shear);
        drift_cell(fix, rate);
        let middle = upper_inverse(period_matrix());
        (*memory).half_strain = upper_times(drift_cell(fix, rate), middle);
    }
    (*memory).second_change = change;
    (*memory).first_change = Upper(change.diagonal + by + by * change.diagonal, change.shear + by * change.shear);
}

fn nose_hoover_finish(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, links: vec2<u32>, has_piston: bool, heat: Heat) {
    (*memory).heat = heat;
    if has_piston {
        kick_piston(fix, memory);
    }
    (*memory).last_growth = advance_thermostat(fix, memory, links.x);
    advance_piston_bath(fix, memory, links.y);
}
