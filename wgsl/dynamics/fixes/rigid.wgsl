// Rigid bodies, by velocity Verlet. The free rotation is split into turns about the principal axes (Miller et al., J. Chem. Phys.
// 116, 8649), and translation and rotation each have a Nosé-Hoover chain (Kamberaj, Low and Neal, J. Chem. Phys. 122, 224114).
// An atom's `place` is along its body's principal axes. Its structs are in src/dynamics/fixes/rigid.rs.

// The axes along which a body feels forces and torques.
struct RigidFeels {
    force: vec3<bool>,
    torque: vec3<bool>,
}

fn is_in_both(one: u32, other: u32) -> bool {
    return is_in(one) && is_in(other);
}

fn rotated(orientation: vec4<f32>, vector: vec3<f32>) -> vec3<f32> {
    let sideways = 2.0 * cross(orientation.xyz, vector);
    return vector + orientation.w * sideways + cross(orientation.xyz, sideways);
}

// Along the principal axes. An axis without inertia has none.
fn own_spin(motion: RigidMotion, inertia: vec3<f32>) -> vec3<f32> {
    let momentum = rotated(vec4(-motion.orientation.xyz, motion.orientation.w), motion.angular_momentum);
    return select(vec3(0.0), momentum / max(inertia, vec3(1e-30)), inertia > vec3(0.0));
}

// The velocity of a place, less that of the centre.
fn turning_velocity(motion: RigidMotion, inertia: vec3<f32>, place: vec3<f32>) -> vec3<f32> {
    return rotated(motion.orientation, cross(own_spin(motion, inertia), place));
}

// Sums f and r ⊗ f.
fn rigid_weigh(body: RigidBody, sums: Sums) {
    let arm = displacement_from(body.centre);
    add3_to(sums, 0u, atom.force);
    add3_to(sums, 3u, arm.x * atom.force);
    add3_to(sums, 6u, arm.y * atom.force);
    add3_to(sums, 9u, arm.z * atom.force);
}

fn rigid_weigh_first(body: RigidBody, first: Reports) {
    rigid_weigh(body, first.sums);
}

fn rigid_weigh_centre(body: RigidBody, sums: Sums) {
    add3_to(sums, 0u, atom.atom_type.inertia * displacement_from(body.centre));
}

fn rigid_set_velocity(body: RigidBody, place: vec3<f32>) {
    atom.velocity = body.finished.velocity + turning_velocity(body.finished, body.inertia, place);
}

// Each step aims anew from the centre, so the body keeps its shape.
fn rigid_place(body: RigidBody, place: vec3<f32>) {
    atom.velocity = body.motion.velocity + turning_velocity(body.motion, body.inertia, place);
    atom.travel = rotated(body.motion.orientation, place) - displacement_from(body.centre);
}

// The rest is for one thread.

// The atoms have followed a changing cell, and the centre follows them.
fn rigid_follow_cell(body: ptr<function, RigidBody>, sums: Sums) {
    (*body).centre = wide_add((*body).centre, sum3_of(sums, 0u) / (*body).mass);
}

// A heavy body's changes in a step may be under the last bit of what they change. Each `salt` has its own rounding.
fn add_finely(value: vec3<f32>, change: vec3<f32>, salt: u32) -> vec3<f32> {
    let random = (tick.steps_taken.x + vec3(0u, 0x3c6ef372u, 0xa54ff53au) + 0x510e527fu * salt) * 0x9e3779b1u;
    return add_dithered(value, change, random, tick.zero);
}

// Half a step of the force and the torque, and a growth of both velocities by `friction`. Returns the change of the centre's velocity.
fn rigid_kick(body: ptr<function, RigidBody>, feels: RigidFeels, friction: vec2<f32>, friction_is_last: bool) -> vec3<f32> {
    let rows = (*body).moments;
    let torque = vec3(rows[1].z - rows[2].y, rows[2].x - rows[0].z, rows[0].y - rows[1].x);
    let time = 0.5 * this_system().timestep * (1.0 + f32(friction_is_last) * friction);
    let motion = (*body).motion;
    let change = friction.x * motion.velocity + select(vec3(0.0), time.x / (*body).mass * (*body).force, feels.force);
    let turning = friction.y * motion.angular_momentum + select(vec3(0.0), time.y * torque, feels.torque);
    (*body).motion.velocity = add_finely(motion.velocity, change, u32(friction_is_last));
    (*body).motion.angular_momentum = add_finely(motion.angular_momentum, turning, 2u + u32(friction_is_last));
    return change;
}

// Turns the body freely about one principal axis, which leaves its angular momentum in space as it is.
fn turn_about(body: ptr<function, RigidBody>, axis: vec3<f32>, time: f32, salt: u32) {
    let half = 0.5 * time * dot(own_spin((*body).motion, (*body).inertia), axis);
    let square = half * half;
    let sine = half * (1.0 - square / 6.0 * (1.0 - square / 20.0));
    let q = (*body).motion.orientation;
    // The cosine less 1, and what takes the quaternion back to a length of 1.
    let shrinking = -0.5 * square * (1.0 - square / 12.0 * (1.0 - square / 30.0)) + 0.5 * (1.0 - dot(q, q));
    let change = shrinking * q + sine * vec4(q.w * axis + cross(q.xyz, axis), -dot(q.xyz, axis));
    (*body).motion.orientation = vec4(add_finely(q.xyz, change.xyz, salt), add_finely(q.www, change.www, salt + 1u).x);
}

fn upper_outer(a: vec3<f32>, b: vec3<f32>) -> Upper {
    return Upper(a * b, a.xxy * b.yzz);
}

// The part of Σ m r ⊗ Δv that is along one principal axis, where r is before a change of the motion.
fn turning_moment(body: RigidBody, before: RigidMotion, axis: vec3<f32>) -> Upper {
    let spread = 0.5 * sum_of_three(body.inertia) - dot(body.inertia, axis);
    let change = turning_velocity(body.motion, body.inertia, axis) - turning_velocity(before, body.inertia, axis);
    return upper_outer(spread * rotated(before.orientation, axis), change);
}

// Half of Σ x ⊗ (m Δv / (Δt / 2) − f) over the body's atoms, for a half step that has changed its motion. As in LAMMPS, x is
// taken with the centre inside the box.
fn constraint_virial(body: RigidBody, before: RigidMotion, change: vec3<f32>) -> Upper {
    let rate = 2.0 / this_system().timestep;
    let periods = floor(to_words(wide_difference(body.centre, geometry.exact_origin)) * 0x1p-32f);
    let centre = wide_value(body.centre) - to_length(periods * 0x1p32f);
    let turning = upper_sum(turning_moment(body, before, vec3(1.0, 0.0, 0.0)), upper_sum(turning_moment(body, before, vec3(0.0, 1.0, 0.0)), turning_moment(body, before, vec3(0.0, 0.0, 1.0))));
    let moving = upper_outer(centre, rate * body.mass * change - body.force);
    let rows = body.moments;
    return Upper(
        0.5 * (moving.diagonal + rate * turning.diagonal - vec3(rows[0].x, rows[1].y, rows[2].z)),
        0.5 * (moving.shear + rate * turning.shear - vec3(rows[0].y, rows[0].z, rows[1].z)),
    );
}

// Takes in the forces and, unless they are a run's first, finishes the step.
fn rigid_finish(body: ptr<function, RigidBody>, feels: RigidFeels, sums: Sums, first: Reports, friction: vec2<f32>, counts_virial: bool) {
    (*body).force = sum3_of(sums, 0u);
    (*body).moments = array(vec4(sum3_of(sums, 3u), 0.0), vec4(sum3_of(sums, 6u), 0.0), vec4(sum3_of(sums, 9u), 0.0));
    let before = (*body).motion;
    var change = vec3(0.0);
    if tick_does(FINISH_STEP) {
        change = rigid_kick(body, feels, friction, false);
    } else {
        (*body).force = reported3(first, 0u);
        (*body).moments = array(vec4(reported3(first, 3u), 0.0), vec4(reported3(first, 6u), 0.0), vec4(reported3(first, 9u), 0.0));
    }
    let virial = constraint_virial(*body, before, change);
    if !tick_does(FINISH_STEP) {
        (*body).early_virial = virial;
    }
    (*body).virial = upper_sum((*body).early_virial, virial);
    (*body).finished = (*body).motion;
    if counts_virial && STEP_VIRIAL {
        latest.virial = upper_sum(latest.virial, (*body).virial);
    }
}

fn rigid_start(body: ptr<function, RigidBody>, feels: RigidFeels, friction: vec2<f32>) {
    let timestep = this_system().timestep;
    let before = (*body).motion;
    let change = rigid_kick(body, feels, friction, true);
    turn_about(body, vec3(0.0, 0.0, 1.0), 0.5 * timestep, 4u);
    turn_about(body, vec3(0.0, 1.0, 0.0), 0.5 * timestep, 6u);
    turn_about(body, vec3(1.0, 0.0, 0.0), timestep, 8u);
    turn_about(body, vec3(0.0, 1.0, 0.0), 0.5 * timestep, 10u);
    turn_about(body, vec3(0.0, 0.0, 1.0), 0.5 * timestep, 12u);
    (*body).early_virial = constraint_virial(*body, before, change);
    (*body).centre = wide_add((*body).centre, timestep * (*body).motion.velocity);
}

// By how much the chains have the velocities of translation and of rotation grow in half a step.
fn rigid_friction(chains: RigidChains) -> vec2<f32> {
    return growth(vec3(-0.5 * this_system().timestep * chains.links[0].velocities, 0.0)).xy;
}

fn rigid_count(chains: ptr<function, RigidChains>, body: RigidBody) {
    let spin = own_spin(body.motion, body.inertia);
    (*chains).twice_kinetic += vec2(body.mass * dot(body.motion.velocity, body.motion.velocity), dot(body.inertia * spin, spin));
    (*chains).freedom += select(vec2(3.0, sum_of_three(vec3<f32>(body.inertia > vec3(0.0)))), vec2(2.0, 1.0), FLAT);
}

// Kicks a link for a time, under the friction of the one above. Times are in units of the damping time.
fn rigid_kick_link(chains: ptr<function, RigidChains>, index: u32, links: u32, damping: f32, time: f32) {
    let freedom = max((*chains).freedom, vec2(1.0));
    var force = (*chains).twice_kinetic / (freedom * (*chains).energy) - 1.0;
    if index > 0u {
        let below = damping * (*chains).links[index - 1u].velocities;
        force = select(vec2(1.0), freedom, index == 1u) * below * below - 1.0;
    }
    var above = vec2(0.0);
    if index + 1u < links {
        above = 0.5 * time * damping * (*chains).links[index + 1u].velocities;
    }
    let friction = growth(vec3(-above, 0.0)).xy;
    let velocities = (*chains).links[index].velocities;
    let kick = time / damping * force * (1.0 + friction) * (1.0 + above * above / 6.0);
    (*chains).links[index].velocities = velocities + (velocities * friction * (2.0 + friction) + kick);
}

// A whole step of both chains, in the stages of Suzuki and Yoshida.
fn rigid_advance_chains(chains: ptr<function, RigidChains>, temperature: f32, boltzmann: f32, damping: f32, links: u32, loops: u32, order: u32) {
    (*chains).energy = boltzmann * temperature;
    let outer = select(1.3512071919596578, 0.4144907717943757, order == 5u);
    for (var stage = 0u; stage < loops * order; stage++) {
        let weight = select(outer, 1.0 - f32(order - 1u) * outer, stage % order == order / 2u);
        let time = weight * this_system().timestep / f32(loops);
        for (var index = links; index > 0u; index--) {
            rigid_kick_link(chains, index - 1u, links, damping, 0.5 * time / damping);
        }
        for (var index = 0u; index < links; index++) {
            let link = (*chains).links[index];
            (*chains).links[index].translation = fixed_sum(link.translation, fixed_from(time * link.velocities.x));
            (*chains).links[index].rotation = fixed_sum(link.rotation, fixed_from(time * link.velocities.y));
            rigid_kick_link(chains, index, links, damping, 0.5 * time / damping);
        }
    }
    (*chains).latest_freedom = (*chains).freedom;
    (*chains).twice_kinetic = vec2(0.0);
    (*chains).freedom = vec2(0.0);
}
