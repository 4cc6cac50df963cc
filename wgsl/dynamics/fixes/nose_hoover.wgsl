// Nosé-Hoover chains and the Martyna-Tobias-Klein barostat, in the form of Shinoda, Shiga and Mikami
// (Phys. Rev. B 69, 134103), split in time as by Tuckerman et al. (J. Phys. A 39, 5629).
// Its structs are in src/dynamics/fixes/nose_hoover.rs.

fn nose_hoover_initial(fix: NoseHoover, change: Upper, drift: vec3<f32>, half_strain: Upper) {
    if is_in(fix.group) {
        nudge(upper_apply(change, thermal_velocity(fix.thermometer, drift)) * fix.thermometer.axes + half_kick() * atom.force);
        let travel = this_system().timestep * atom.velocity;
        atom.travel += travel + upper_apply(half_strain, travel);
    }
}

fn nose_hoover_final(fix: NoseHoover, change: Upper, drift: vec3<f32>) {
    if is_in(fix.group) {
        let kick = half_kick() * atom.force;
        nudge(kick + upper_apply(change, thermal_velocity(fix.thermometer, drift - kick)) * fix.thermometer.axes);
    }
}

fn nose_hoover_scale(fix: NoseHoover, by: f32, drift: vec3<f32>) {
    if is_in(fix.group) {
        nudge(by * thermal_velocity(fix.thermometer, drift));
    }
}

// The cell's strain, for an atom that follows the cell.
fn strain_if_in(group: u32, strain: Upper) -> Upper {
    return Upper(f32(is_in(group)) * strain.diagonal, f32(is_in(group)) * strain.shear);
}

// Half a step of the term that the SLLOD equations add (Evans and Morriss, Phys. Rev. A 30, 1528): the gradient of the flow,
// times the thermal velocity.
fn sllod_shear(fix: NoseHoover, bias: vec3<f32>) {
    let span = this_system().upper.floor - this_system().lower.floor;
    let in_box = to_words(thermal_velocity(fix.thermometer, bias)) * 0x1p-32f / span;
    nudge(-0.5 * this_system().timestep * upper_apply(box_flow().rate, in_box));
}

// The rest is for one thread, so what counts is how many instructions it must fetch and wait for. The two chains are advanced
// side by side, the thermostat in x and the piston's bath in y, and links have constant indices to stay in registers.
// Kinetic energies of chains are in units of kT.

// The chains in one loop of a half step. `excess` is twice the kinetic energy of what each is coupled to, less
// its degrees of freedom.
struct Chains {
    links: vec2<u32>,
    // Of the first link, and of the others.
    first_mass: vec2<f32>,
    mass: vec2<f32>,
    // Of one loop, and 0 for a chain that has done all of its loops.
    duration: vec2<f32>,
    drag: vec2<f32>,
}

fn link_velocity(memory: ptr<function, NoseHooverMemory>, links: vec2<u32>, index: u32) -> vec2<f32> {
    let link = min(index, 7u);
    return select(vec2(0.0), vec2((*memory).chains[0][link].velocity, (*memory).chains[1][link].velocity), vec2(index) < links);
}

// Kicks a link, under the friction of the one above. On the way back from the first link, it moves before.
fn kick_link(memory: ptr<function, NoseHooverMemory>, chains: Chains, excess: vec2<f32>, back: bool, index: u32) {
    if index >= max(chains.links.x, chains.links.y) {
        return;
    }
    let velocity = link_velocity(memory, chains.links, index);
    if back {
        let moved = chains.duration * velocity;
        (*memory).chains[0][index].position = fixed_sum((*memory).chains[0][index].position, fixed_from(moved.x));
        (*memory).chains[1][index].position = fixed_sum((*memory).chains[1][index].position, fixed_from(moved.y));
    }
    var force = excess / chains.first_mass;
    if index > 0u {
        let below = link_velocity(memory, chains.links, index - 1u);
        force = (select(chains.mass, chains.first_mass, index == 1u) * below * below - 1.0) / chains.mass;
    }
    // Factors near 1 are kept as their difference from it, or their rounding would add up over the loops.
    let friction = growth(vec3(-0.25 * chains.duration * link_velocity(memory, chains.links, index + 1u), 0.0)).xy;
    var kicked = velocity + (velocity * friction + 0.5 * chains.duration * force);
    if !back {
        kicked -= kicked * chains.drag;
    }
    kicked += kicked * friction;
    (*memory).chains[0][index].velocity = select(0.0, kicked.x, index < chains.links.x);
    (*memory).chains[1][index].velocity = select(0.0, kicked.y, index < chains.links.y);
}

// Kicks the four links from `first`: downward, or upward on the way back.
fn kick_links(memory: ptr<function, NoseHooverMemory>, chains: Chains, excess: vec2<f32>, back: bool, first: u32) {
    let order = first + select(vec4(3u, 2u, 1u, 0u), vec4(0u, 1u, 2u, 3u), back);
    kick_link(memory, chains, excess, back, order.x);
    kick_link(memory, chains, excess, back, order.y);
    kick_link(memory, chains, excess, back, order.z);
    kick_link(memory, chains, excess, back, order.w);
}

// 1 / the piston's mass for each component, and 0 where it is not controlled.
fn piston_mobility(fix: NoseHoover, piston_energy: f32) -> Upper {
    let scale = 1.0 / (fix.piston_atoms * piston_energy);
    return Upper(fix.frequency.diagonal * fix.frequency.diagonal * scale, fix.frequency.shear * fix.frequency.shear * scale);
}

fn grown(matrix: Upper, by: f32) -> Upper {
    return Upper(matrix.diagonal + by * matrix.diagonal, matrix.shear + by * matrix.shear);
}

// Advances both chains by half a step, each at its kT, and returns by how much the atoms' velocities grow.
fn advance_chains(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, links: vec2<u32>, loops: vec2<u32>, energy: vec2<f32>) -> f32 {
    let rate = (*memory).rate;
    let mobility = piston_mobility(fix, (*memory).piston_energy);
    var piston = rate.diagonal * rate.diagonal / max(mobility.diagonal, vec3(1e-30));
    if TRICLINIC {
        piston += rate.shear * rate.shear / max(mobility.shear, vec3(1e-30));
    }
    let kinetic = vec2(sum_of_three((*memory).heat.kinetic.diagonal), sum_of_three(piston)) / energy;
    let freedom = vec2(freedom_of(fix.thermometer, (*memory).heat), fix.piston_freedom);
    let frequency = select(vec2(1.0), vec2(fix.thermostat.frequency, fix.piston_bath.frequency), links > vec2(0u));
    let mass = vec2(1.0, (*memory).piston_energy / energy.y) / (frequency * frequency);

    var logarithm = vec2(0.0);
    var by = vec3(0.0);
    var excess = kinetic - freedom;
    for (var turn = 0u; turn < max(loops.x, loops.y); turn++) {
        let turning = vec2(turn) < loops;
        let duration = select(vec2(0.0), 0.5 * this_system().timestep / vec2<f32>(loops), turning);
        let drag = select(vec2(0.0), this_system().timestep * vec2(fix.thermostat.drag, fix.piston_bath.drag), turning);
        let chains = Chains(links, mass * vec2(max(freedom.x, 1.0), 1.0), mass, duration, drag);
        kick_links(memory, chains, excess, false, 4u);
        kick_links(memory, chains, excess, false, 0u);
        logarithm -= duration * link_velocity(memory, links, 0u);
        by = growth(vec3(logarithm, 0.0));
        excess = kinetic - freedom + kinetic * by.xy * (2.0 + by.xy);
        kick_links(memory, chains, excess, true, 0u);
        kick_links(memory, chains, excess, true, 4u);
    }
    (*memory).heat.kinetic = grown((*memory).heat.kinetic, by.x * (2.0 + by.x));
    (*memory).rate = grown(rate, by.y);
    return by.x;
}

// The share of a sum over the controlled axes that the terms of Martyna, Tobias and Klein take.
fn mtk_share(fix: NoseHoover, values: vec3<f32>) -> f32 {
    let controlled = fix.aim.controlled.diagonal;
    return fix.mtk * dot(values, controlled) / (max(sum_of_three(controlled), 1.0) * f32(this_system().atoms));
}

fn kick_piston(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, edges: Upper, deviatoric: bool) {
    let controlled = fix.aim.controlled;
    let wanted = target_pressure(fix.aim, (*memory).ramp);
    let mean = dot(wanted.diagonal, controlled.diagonal) / max(sum_of_three(controlled.diagonal), 1.0);
    let kinetic = (*memory).heat.kinetic;
    var force = coupled_stress(fix.aim, kinetic);
    force.diagonal += mtk_share(fix, kinetic.diagonal) - mean * volume_of(edges) * fix.thermometer.from_pressure;
    if deviatoric {
        let f = upper_times(edges, (*memory).reference);
        let strain = mat3x3(f.diagonal.x, 0.0, 0.0, f.shear.x, f.diagonal.y, 0.0, f.shear.y, f.shear.z, f.diagonal.z);
        let scale = (*memory).reference_volume * fix.thermometer.from_pressure;
        let load = scale * strain * symmetric_matrix(Upper(wanted.diagonal - mean, wanted.shear)) * transpose(strain);
        force.diagonal -= vec3(load[0].x, load[1].y, load[2].z);
        force.shear -= vec3(load[1].x, load[2].x, load[2].y);
    }
    let mobility = piston_mobility(fix, (*memory).piston_energy);
    let rate = (*memory).rate;
    let half_step = 0.5 * this_system().timestep;
    let kicked = Upper(rate.diagonal + half_step * mobility.diagonal * force.diagonal, rate.shear + half_step * mobility.shear * force.shear);
    let dragged = grown(kicked, -this_system().timestep * fix.piston_bath.drag);
    (*memory).rate.diagonal = dragged.diagonal * controlled.diagonal;
    if TRICLINIC {
        (*memory).rate.shear = dragged.shear * controlled.shear;
    }
}

// Lets the cell follow the piston for a step, and keeps the strain of that step's second half.
fn nose_hoover_drift_cell(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>) {
    let rate = (*memory).rate;
    let step = Upper(this_system().timestep * rate.diagonal, this_system().timestep * rate.shear);
    let period = period_matrix();
    let tilted = fix.aim.controlled.shear;
    let strain = growth(step.diagonal);
    let first_order = upper_times(step, period);
    let second_order = upper_times(step, Upper(first_order.diagonal, first_order.shear * tilted));
    var tilt_change = vec3(0.0);
    if TRICLINIC {
        tilt_change = (first_order.shear + 0.5 * second_order.shear) * tilted + period.shear * strain.yzz * fix.scaled_tilts;
    }
    let inverse = Upper(geometry.inverse_edge, geometry.inverse_tilt);
    dilate(strain, fix.fixed_point, tilt_change);
    (*memory).half_strain = upper_times(Upper(period.diagonal * strain * 0x1p-33f, tilt_change * 0x1p-33f), inverse);
}

// `imposed` is a temperature that replaces the ramp's, unless it is 0.
fn aim_at(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, ramp: f32, imposed: f32) {
    (*memory).ramp = ramp;
    if fix.energies.x > 0.0 {
        (*memory).energy = select(mix(fix.energies.x, fix.energies.y, ramp), imposed * fix.thermometer.boltzmann, imposed > 0.0);
    }
}

fn nose_hoover_set_up(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, ramp: f32, imposed: f32) {
    aim_at(fix, memory, ramp, imposed);
    if (*memory).energy == 0.0 {
        let energy = sum_of_three((*memory).heat.kinetic.diagonal) / max(freedom_of(fix.thermometer, (*memory).heat), 1.0);
        (*memory).energy = select(energy, fix.cold_energy, energy < 1e-6 * fix.thermometer.boltzmann);
    }
    (*memory).piston_energy = (*memory).energy;
    // A checkpoint may come from a barostat that controlled other components.
    (*memory).rate = Upper((*memory).rate.diagonal * fix.aim.controlled.diagonal, (*memory).rate.shear * fix.aim.controlled.shear);
}

fn nose_hoover_keep_heat(memory: ptr<function, NoseHooverMemory>, heat: Heat) {
    (*memory).heat = heat;
}

// The part of a step that `action` names. A step starts with the chains and then the piston, and finishes with
// them in reverse. `has` says whether there is a piston, and a deviatoric target.
fn nose_hoover(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, action: u32, links: vec2<u32>, loops: vec2<u32>, has: vec2<bool>, heat: Heat, ramp: f32, imposed: f32, renew: bool) {
    let starts = action == START_STEP;
    if !starts {
        (*memory).heat = heat;
    }
    let edges = box_matrix();
    if has.x && ((*memory).reference_volume == 0.0 || (starts && has.y && renew)) {
        (*memory).reference = upper_inverse(edges);
        (*memory).reference_volume = volume_of(edges);
    }
    if action == SET_UP {
        nose_hoover_set_up(fix, memory, ramp, imposed);
        return;
    }
    // The piston's bath starts a step at the temperature that the last one had.
    let last_energy = (*memory).energy;
    if starts {
        aim_at(fix, memory, ramp, imposed);
    }
    if has.x && !starts {
        kick_piston(fix, memory, edges, has.y);
    }
    let by = advance_chains(fix, memory, links, loops, vec2((*memory).energy, last_energy));
    if !starts {
        (*memory).last_growth = by;
        return;
    }
    var change = Upper();
    if has.x {
        kick_piston(fix, memory, edges, has.y);
        let rate = (*memory).rate;
        let half_step = 0.5 * this_system().timestep;
        change = Upper(growth(-half_step * (rate.diagonal + mtk_share(fix, rate.diagonal))), -half_step * rate.shear);
    }
    (*memory).second_change = change;
    (*memory).first_change = Upper(grown(change, by).diagonal + by, grown(change, by).shear);
}
