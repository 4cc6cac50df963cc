// The minimisers, as a fix of the step. A tick is one evaluation: the atoms weigh their forces, one thread decides how to go on,
// and the atoms move. They follow descent.rs, fire.rs and quickmin.rs in src/minimize/, but see no energy: a change of
// energy is the work that the forces have done. The structs are in src/minimize/steering.rs.
//
// Forces are multiplied by `gain` here, so that their products suit the sums. Each atom has a direction in the same units,
// which for damped dynamics is its velocity, and its force from the start of the iteration.

// Makes the forces at the starting point those that `offset` has, by adding the same difference from then on.
fn correct_force(offset: ptr<function, vec3<f32>>, evaluations: u32) {
    if evaluations == 0u {
        *offset -= atom.force;
    }
    atom.force += *offset;
}

fn largest_component(v: vec3<f32>) -> f32 {
    return max(max(abs(v.x), abs(v.y)), abs(v.z));
}

// Acceleration by force, relative to the lightest atom's. It is 1 for a line search.
fn mobility(fix: Minimizer, style: u32) -> f32 {
    return select(1.0, fix.lightest / atom.atom_type.mass, style >= FIRE);
}

fn weigh_forces(fix: Minimizer, style: u32, direction: vec3<f32>, earlier: vec3<f32>, sums: Sums, maxima: Maxima) {
    let force = fix.gain * atom.force;
    let pull = mobility(fix, style) * force;
    add3_to(sums, 0u, vec3(dot(force, force), dot(force, direction), dot(earlier, direction)));
    if style == CONJUGATE_GRADIENT {
        add_to(sums, 3u, dot(force, earlier));
    }
    if style == FIRE {
        add3_to(sums, 3u, vec3(dot(direction, direction), dot(direction, pull), dot(pull, pull)));
    }
    raise(maxima, 0u, select(largest_component(force), length(force), fix.norm == MAX_NORM));
    raise(maxima, 1u, largest_component(force));
    raise(maxima, 2u, largest_component(direction));
}

fn follow_plan(fix: Minimizer, style: u32, plan: Plan, direction: ptr<function, vec3<f32>>, earlier: ptr<function, vec3<f32>>) {
    if plan.turns != 0u {
        atom.travel += plan.back * *direction;
        *earlier = fix.gain * atom.force;
        *direction = plan.keep * *direction + (plan.push + plan.pull * mobility(fix, style)) * *earlier;
    }
    atom.travel += plan.stride * *direction;
}

// The rest is for one thread.

// Products of the force f, the direction d and the earlier force e, over the atoms and the cell.
struct Products {
    ff: f32,
    fd: f32,
    ed: f32,
    fe: f32,
    // The norm that the tolerance is for, and the largest components of the atoms' f and d.
    norm: f32,
    largest_force: f32,
    largest_direction: f32,
    cell_force: Upper,
}

fn six_dot(a: Upper, b: Upper) -> f32 {
    return dot(a.diagonal, b.diagonal) + dot(a.shear, b.shear);
}

// x a + y b.
fn six_mix(x: f32, a: Upper, y: f32, b: Upper) -> Upper {
    return Upper(x * a.diagonal + y * b.diagonal, x * a.shear + y * b.shear);
}

fn six_largest(a: Upper) -> f32 {
    return max(largest_component(a.diagonal), largest_component(a.shear));
}

// What so much of each of the cell's coordinates adds to its edges.
fn edge_change(fix: Minimizer, amounts: Upper) -> Upper {
    let first = six_mix(amounts.diagonal.x, fix.modes[0], amounts.diagonal.y, fix.modes[1]);
    let second = six_mix(amounts.diagonal.z, fix.modes[2], amounts.shear.x, fix.modes[3]);
    let third = six_mix(amounts.shear.y, fix.modes[4], amounts.shear.z, fix.modes[5]);
    return six_mix(1.0, six_mix(1.0, first, 1.0, second), 1.0, third);
}

fn relaxed_edges(fix: Minimizer, cell: RelaxedCell) -> Upper {
    return six_mix(1.0, fix.edges, 1.0, edge_change(fix, Upper(wide_value(cell.moved[0]), wide_value(cell.moved[1]))));
}

// The force on each of the cell's coordinates, as in src/minimize/coordinates.rs.
fn force_on_cell(fix: Minimizer, cell: RelaxedCell) -> Upper {
    let edges = relaxed_edges(fix, cell);
    let f = upper_times(edges, upper_inverse(cell.reference));
    let strain = mat3x3(f.diagonal.x, 0.0, 0.0, f.shear.x, f.diagonal.y, 0.0, f.shear.y, f.shear.z, f.diagonal.z);
    let load = volume_of(cell.reference) * strain * symmetric_matrix(fix.deviator) * transpose(strain);
    let diagonal = vec3(load[0].x, load[1].y, load[2].z) + fix.pressure * volume_of(edges);
    let stress = six_mix(1.0, latest.virial, -1.0, Upper(diagonal, vec3(load[1].x, load[2].x, load[2].y)));
    let inverse = upper_inverse(edges);
    return Upper(
        vec3(six_dot(upper_times(fix.modes[0], inverse), stress), six_dot(upper_times(fix.modes[1], inverse), stress), six_dot(upper_times(fix.modes[2], inverse), stress)),
        vec3(six_dot(upper_times(fix.modes[3], inverse), stress), six_dot(upper_times(fix.modes[4], inverse), stress), six_dot(upper_times(fix.modes[5], inverse), stress)),
    );
}

fn take_products(fix: Minimizer, memory: ptr<function, Steering>, relaxes: bool, sums: Sums, maxima: Maxima) -> Products {
    let first = sum3_of(sums, 0u);
    var found = Products(first.x, first.y, first.z, sum_of(sums, 3u), maximum_of(maxima, 0u), maximum_of(maxima, 1u), maximum_of(maxima, 2u), Upper());
    var two_norm_squared = found.ff;
    if relaxes {
        let own = force_on_cell(fix, (*memory).cell);
        if (*memory).evaluations == 0u && fix.is_amplified != 0u {
            (*memory).cell.offset = six_mix(1.0, fix.first_cell_force, -1.0, own);
        }
        let cell = (*memory).cell;
        let force = six_mix(fix.gain, own, fix.gain, cell.offset);
        found.cell_force = force;
        found.ff += six_dot(force, force);
        found.fd += six_dot(force, cell.direction);
        found.ed += six_dot(cell.earlier, cell.direction);
        found.fe += six_dot(force, cell.earlier);
        found.norm = max(found.norm, fix.lever * six_largest(force));
        two_norm_squared += fix.lever * fix.lever * six_dot(force, force);
    }
    found.norm = select(found.norm, sqrt(two_norm_squared), fix.norm == TWO_NORM);
    return found;
}

// a / b, or a huge number where that would overflow.
fn ratio(a: f32, b: f32) -> f32 {
    return a / max(b, 1e-30 * max(abs(a), 1e-7));
}

const FLATNESS = 0.1;
const MOST_TRIALS = 12u;

// Takes in a trial of a line search, and says whether it ends the search. If not, it plans the next.
fn ends_search(memory: ptr<function, Steering>, now: Products) -> bool {
    var line = (*memory).line;
    let distance = line.distance;
    if abs(now.fd) <= FLATNESS * now.ed || (now.fd > 0.0 && distance >= line.reach) {
        (*memory).guess = distance;
        return true;
    }
    let previous = select(vec2(line.previous_distance, line.previous_force), vec2(0.0, now.ed), line.trials == 0u);
    if now.fd > 0.0 {
        line.near = distance;
    } else {
        line.far = distance;
    }
    // The secant is of use only where the force falls along the line.
    let onward = sign(distance - previous.x);
    let fall = (previous.y - now.fd) * onward;
    let secant = select(-1.0, distance + abs(distance - previous.x) * clamp(ratio(now.fd, fall), -1e6, 1e6), fall > 0.0);
    if line.far > 0.0 {
        line.distance = select(0.5 * (line.near + line.far), secant, line.near < secant && secant < line.far);
    } else {
        line.distance = min(select(4.0 * line.near, secant, secant > line.near), line.reach);
    }
    line.trials++;
    line.previous_distance = distance;
    line.previous_force = now.fd;
    if line.trials == MOST_TRIALS {
        line.distance = 0.0;
        (*memory).outcome = STALLED;
    }
    (*memory).line = line;
    (*memory).plan.stride = line.distance - distance;
    return false;
}

// The largest stride that a plan may take. The new direction's largest component is not known yet, so this goes by a bound.
fn reach_of(fix: Minimizer, plan: Plan, now: Products) -> f32 {
    return ratio(fix.max_move, plan.keep * now.largest_direction + (plan.push + plan.pull) * now.largest_force);
}

fn start_line(fix: Minimizer, memory: ptr<function, Steering>, style: u32, now: Products) -> Plan {
    var plan = Plan(1u, 0.0, 0.0, 1.0, 0.0, 0.0);
    if style == CONJUGATE_GRADIENT && (*memory).iterations > 0u {
        let keep = max(ratio(now.ff - now.fe, (*memory).earlier_square), 0.0);
        plan.keep = select(0.0, keep, now.ff + keep * now.fd > 0.0);
    }
    let of_cell = six_mix(plan.keep, (*memory).cell.direction, 1.0, now.cell_force);
    (*memory).cell.direction = of_cell;
    (*memory).cell.earlier = now.cell_force;
    let reach = min(reach_of(fix, plan, now), ratio(fix.max_cell_move, six_largest(of_cell)));
    plan.stride = min((*memory).guess, reach);
    (*memory).line = Line(plan.stride, reach, 0.0, 0.0, 0.0, 0.0, 0u);
    return plan;
}

// Timesteps are in units of the simulation's.
fn fire_step(fix: Minimizer, memory: ptr<function, Steering>, now: Products, sums: Sums) -> Plan {
    let fire = fix.fire;
    var plan = Plan(1u, 0.0, 1.0, 0.0, 0.0, 0.0);
    if now.fd > 0.0 {
        (*memory).downhill++;
        (*memory).uphill = 0u;
        if (*memory).downhill > fire.delay {
            (*memory).timestep = min((*memory).timestep * fire.growth, fire.longest);
            (*memory).mixing *= fire.mixing_decay;
        }
    } else {
        (*memory).downhill = 0u;
        (*memory).uphill++;
        if (*memory).uphill > fire.most_uphill {
            (*memory).outcome = UPHILL;
            return Plan();
        }
        if (*memory).iterations >= fire.first_shrinking {
            (*memory).timestep = max((*memory).timestep * fire.shrinkage, fire.shortest);
            (*memory).mixing = fire.first_mixing;
        }
        plan.back = -fire.step_back * (*memory).line.distance;
        plan.keep = 0.0;
    }
    let timestep = (*memory).timestep;
    let mixing = (*memory).mixing;
    let speed_squared = dot(sum3_of(sums, 3u), vec3(plan.keep, 2.0 * plan.keep * timestep, timestep * timestep));
    plan.keep *= 1.0 - mixing;
    plan.pull = (1.0 - mixing) * timestep;
    plan.push = mixing * sqrt(max(ratio(speed_squared, now.ff), 0.0));
    return plan;
}

fn quickmin_step(memory: ptr<function, Steering>, now: Products) -> Plan {
    (*memory).downhill = select(0u, (*memory).downhill + 1u, now.fd > 0.0);
    return Plan(1u, 0.0, 0.0, max(ratio(now.fd, now.ff), 0.0), 1.0, 0.0);
}

fn end_iteration(fix: Minimizer, memory: ptr<function, Steering>, style: u32, now: Products) {
    let distance = (*memory).line.distance;
    let change = -0.5 * (now.ed + now.fd) * distance / fix.gain;
    (*memory).iterations++;
    (*memory).is_moving = 0u;
    (*memory).last_change = change;
    (*memory).energy_change += change;
    let is_settled = style < FIRE || (*memory).downhill > fix.settling;
    if is_settled && abs(change) < abs(fix.least_change + fix.energy_tolerance * (*memory).energy_change) {
        (*memory).outcome = ENERGY_SETTLED;
    }
    // Tiny moves that lower the force no further follow the rounding of the forces.
    let is_idle = now.ff >= (*memory).least_square && distance * now.largest_direction < fix.tiny_move;
    (*memory).idle = select(0u, (*memory).idle + 1u, is_idle);
    (*memory).least_square = min((*memory).least_square, now.ff);
}

// Plans the tick's move. It has the GPU rest after `last` iterations, and when the round is over.
fn steer(fix: Minimizer, memory: ptr<function, Steering>, style: u32, relaxes: bool, sums: Sums, maxima: Maxima, last: u32) {
    let now = take_products(fix, memory, relaxes, sums, maxima);
    (*memory).plan = Plan();
    // After a rest, the same point is evaluated again.
    (*memory).evaluations += u32((*memory).evaluations == 0u || (*memory).is_moving != 0u);
    if (*memory).is_moving != 0u {
        if style >= FIRE || ends_search(memory, now) {
            end_iteration(fix, memory, style, now);
        } else if (*memory).outcome == GOING {
            return;
        }
    }
    let iterations = (*memory).iterations;
    if (*memory).outcome == GOING {
        let is_spent = iterations >= fix.most_iterations || (iterations > 0u && (*memory).evaluations > fix.most_evaluations);
        if is_spent || now.norm < fix.force_tolerance {
            (*memory).outcome = REACHED;
        } else if now.ff <= fix.noise_square || (*memory).idle > fix.patience {
            (*memory).outcome = STALLED;
        }
    }
    if (*memory).outcome == GOING && iterations < last {
        var plan: Plan;
        if style < FIRE {
            plan = start_line(fix, memory, style, now);
        } else {
            if style == FIRE {
                plan = fire_step(fix, memory, now, sums);
            } else {
                plan = quickmin_step(memory, now);
            }
            plan.stride = min((*memory).timestep * fix.unit_stride, reach_of(fix, plan, now)) * f32(plan.turns);
            (*memory).line.distance = plan.stride;
        }
        (*memory).plan = plan;
        (*memory).earlier_square = now.ff;
        (*memory).is_moving = plan.turns;
    }
    if (*memory).outcome != GOING || (*memory).is_moving == 0u {
        halt_next(AT_REST);
    }
}

// Gives the cell its part of the planned move.
fn strain_cell(fix: Minimizer, memory: ptr<function, Steering>) {
    let cell = (*memory).cell;
    let plan = (*memory).plan;
    let edges = relaxed_edges(fix, cell);
    let iterations = (*memory).iterations;
    if plan.turns != 0u && fix.reset_every != 0u && iterations > 0u && (iterations + fix.since_reset) % max(fix.reset_every, 1u) == 0u {
        (*memory).cell.reference = edges;
    }
    if plan.stride == 0.0 {
        return;
    }
    let amounts = six_mix(plan.stride, cell.direction, 0.0, cell.direction);
    let strain = upper_times(edge_change(fix, amounts), upper_inverse(edges));
    dilate(strain.diagonal, fix.fixed_point, upper_times(strain, period_matrix()).shear);
    (*memory).cell.moved[0] = wide_add(cell.moved[0], amounts.diagonal);
    (*memory).cell.moved[1] = wide_add(cell.moved[1], amounts.shear);
}
