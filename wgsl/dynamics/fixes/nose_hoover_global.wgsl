// The chains' and the piston's side of nose_hoover.wgsl. Kinetic energies of chains are in units of kT.
//
// One thread runs this, and spends most of its time fetching instructions that it runs once. So each part is
// called from one place, in a loop that serves both chains and both halves of a step.

const THERMOSTAT = 0u;
const PISTON_BATH = 1u;
const PISTON = 2u;

// What a chain is coupled to: something with twice the kinetic energy `kinetic`, which should be `freedom`.
struct Load {
    bath: Bath,
    kinetic: f32,
    freedom: f32,
    first_mass: f32,
    mass: f32,
}

// Advances a chain by half a step, and returns the logarithm of the factor that its load's velocities are to
// be scaled by. Links are kicked from the last to the first and back, each under the friction of the next.
fn advance_chain(memory: ptr<function, NoseHooverMemory>, chain: u32, load: Load) -> f32 {
    let links = load.bath.links;
    let duration = 0.5 * system.timestep / f32(load.bath.loops);
    var excess = load.kinetic - load.freedom;
    var logarithm = 0.0;
    for (var turn = 0u; turn < load.bath.loops; turn++) {
        for (var kick = 0u; kick < 2u * links; kick++) {
            let inward = kick < links;
            let index = select(kick - links, links - 1u - kick, inward);
            let link = (*memory).chains[chain][index];
            if kick == links {
                logarithm -= duration * link.velocity;
                excess = load.kinetic - load.freedom + load.kinetic * growth(vec3(2.0 * logarithm)).x;
            }
            if !inward {
                (*memory).chains[chain][index].position = fixed_sum(link.position, fixed_from(duration * link.velocity));
            }
            let below = (*memory).chains[chain][max(index, 1u) - 1u].velocity;
            let above = select(0.0, (*memory).chains[chain][min(index + 1u, links - 1u)].velocity, index + 1u < links);
            let pushed = (select(load.mass, load.first_mass, index == 1u) * below * below - 1.0) / load.mass;
            let force = select(pushed, excess / load.first_mass, index == 0u);
            let friction = exp(-0.25 * duration * above);
            let undragged = select(1.0, load.bath.undragged, inward);
            (*memory).chains[chain][index].velocity = (link.velocity * friction + 0.5 * duration * force) * undragged * friction;
        }
    }
    return logarithm;
}

// 1 / the piston's mass for each component, and 0 where it is not controlled.
fn piston_mobility(fix: NoseHoover, piston_energy: f32) -> Upper {
    let scale = 1.0 / ((f32(system.atoms) + 1.0) * piston_energy);
    return Upper(fix.frequency.diagonal * fix.frequency.diagonal * scale, fix.frequency.shear * fix.frequency.shear * scale);
}

fn grown(matrix: Upper, by: f32) -> Upper {
    return Upper(matrix.diagonal + by * matrix.diagonal, matrix.shear + by * matrix.shear);
}

// Advances the thermostat or the piston's bath by half a step.
fn advance_bath(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, chain: u32) {
    let energy = (*memory).energy;
    let freedom = fix.thermometer.freedom;
    let mass = 1.0 / (fix.thermostat.frequency * fix.thermostat.frequency);
    var load = Load(fix.thermostat, sum_of_three((*memory).heat.kinetic.diagonal) / energy, freedom, freedom * mass, mass);
    if chain == PISTON_BATH {
        let rate = (*memory).rate;
        let mobility = piston_mobility(fix, (*memory).piston_energy);
        let diagonal = rate.diagonal * rate.diagonal / max(mobility.diagonal, vec3(1e-30));
        let kinetic = sum_of_three(diagonal + rate.shear * rate.shear / max(mobility.shear, vec3(1e-30)));
        let bath_mass = (*memory).piston_energy / (energy * fix.piston_bath.frequency * fix.piston_bath.frequency);
        load = Load(fix.piston_bath, kinetic / energy, fix.piston_freedom, bath_mass, bath_mass);
    }
    let logarithm = advance_chain(memory, chain, load);
    let by = growth(vec3(logarithm, 2.0 * logarithm, 0.0));
    if chain == PISTON_BATH {
        (*memory).rate = grown((*memory).rate, by.x);
    } else {
        (*memory).heat.kinetic = grown((*memory).heat.kinetic, by.y);
        (*memory).last_growth = by.x;
    }
}

// The share of a sum over the controlled axes that the terms of Martyna, Tobias and Klein take.
fn mtk_share(fix: NoseHoover, values: vec3<f32>) -> f32 {
    let controlled = fix.aim.controlled.diagonal;
    return fix.mtk * dot(values, controlled) / (max(sum_of_three(controlled), 1.0) * f32(system.atoms));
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
    let half_step = 0.5 * system.timestep;
    (*memory).rate = Upper(
        (rate.diagonal + half_step * mobility.diagonal * force.diagonal) * fix.piston_bath.undragged * controlled.diagonal,
        (rate.shear + half_step * mobility.shear * force.shear) * fix.piston_bath.undragged * controlled.shear,
    );
}

// Lets the cell follow the piston for a step, and returns the strain of that step's second half.
fn drift_cell(fix: NoseHoover, rate: Upper) -> Upper {
    let step = Upper(system.timestep * rate.diagonal, system.timestep * rate.shear);
    let period = period_matrix();
    let tilted = fix.aim.controlled.shear;
    let strain = growth(step.diagonal);
    let first_order = upper_times(step, period);
    let second_order = upper_times(step, Upper(first_order.diagonal, first_order.shear * tilted));
    let tilt_change = (first_order.shear + 0.5 * second_order.shear) * tilted + period.shear * strain.yzz * fix.scaled_tilts;
    let inverse = Upper(geometry.inverse_edge, geometry.inverse_tilt);
    dilate(strain, fix.fixed_point, tilt_change);
    return upper_times(Upper(period.diagonal * strain * 0x1p-33f, tilt_change * 0x1p-33f), inverse);
}

fn aim_at(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, ramp: f32) {
    (*memory).ramp = ramp;
    if fix.energies.x > 0.0 {
        (*memory).energy = mix(fix.energies.x, fix.energies.y, ramp);
    }
}

fn nose_hoover_set_up(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, ramp: f32) {
    aim_at(fix, memory, ramp);
    if (*memory).energy == 0.0 {
        let energy = sum_of_three((*memory).heat.kinetic.diagonal) / max(fix.thermometer.freedom, 1.0);
        (*memory).energy = select(energy, fix.cold_energy, energy < 1e-6 * fix.thermometer.boltzmann);
    }
    (*memory).piston_energy = (*memory).energy;
    // A checkpoint may come from a barostat that controlled other components.
    (*memory).rate = Upper((*memory).rate.diagonal * fix.aim.controlled.diagonal, (*memory).rate.shear * fix.aim.controlled.shear);
}

// The part of a step that `action` names. `has` says whether there is a thermostat, a piston's bath, a piston
// and a deviatoric target.
fn nose_hoover(fix: NoseHoover, memory: ptr<function, NoseHooverMemory>, action: u32, has: vec4<bool>, heat: Heat, ramp: f32, renew: bool) {
    let starts = action == START_STEP;
    if !starts {
        (*memory).heat = heat;
    }
    let edges = box_matrix();
    if has[PISTON] && ((*memory).reference_volume == 0.0 || (starts && has.w && renew)) {
        (*memory).reference = upper_inverse(edges);
        (*memory).reference_volume = volume_of(edges);
    }
    if action == SET_UP {
        nose_hoover_set_up(fix, memory, ramp);
        return;
    }
    // The atoms have yet to undergo the finished step's scaling.
    let last_growth = (*memory).last_growth;
    // A step starts with the piston's bath, the thermostat and the piston, and finishes with them in reverse.
    for (var parts = select(0x123u, 0x321u, starts); parts != 0u; parts >>= 4u) {
        let part = parts & 0xfu;
        if part == 2u && starts {
            aim_at(fix, memory, ramp);
        }
        if part == 3u {
            if has[PISTON] {
                kick_piston(fix, memory, edges, has.w);
            }
        } else if select(has[THERMOSTAT], has[PISTON_BATH], part == 1u) {
            advance_bath(fix, memory, select(THERMOSTAT, PISTON_BATH, part == 1u));
        }
    }
    if !has[THERMOSTAT] {
        (*memory).last_growth = 0.0;
    }
    if starts {
        let by = (*memory).last_growth;
        var change = Upper();
        if has[PISTON] {
            let rate = (*memory).rate;
            let half_step = 0.5 * system.timestep;
            change = Upper(growth(-half_step * (rate.diagonal + mtk_share(fix, rate.diagonal))), -half_step * rate.shear);
            (*memory).half_strain = drift_cell(fix, rate);
        }
        (*memory).last_growth = last_growth;
        (*memory).second_change = change;
        (*memory).first_change = Upper(grown(change, by).diagonal + by, grown(change, by).shear);
    }
}
