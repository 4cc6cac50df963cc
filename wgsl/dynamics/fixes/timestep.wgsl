// Choosing the timestep by the fastest atom. Its structs are in src/dynamics/fixes/timestep.rs. Needs double.wgsl.

// Raises the maximum to 1 / the timestep that this atom allows.
fn weigh_timestep(limits: TimestepLimits, rates: Maxima) {
    let acceleration = atom.atom_type.mobility * atom.force;
    let speed = length(atom.velocity);
    let by_motion = max(speed * limits.per_distance, sqrt(0.5 * length(acceleration) * limits.per_distance));
    let rate = max(by_motion, length(atom.force) * speed * limits.per_energy);
    if rate > 0.0 {
        let travel = length(atom.velocity + 0.5 * acceleration / rate) / rate;
        raise(rates, 0u, rate * max(travel * limits.per_distance, 1.0));
    }
}

fn reset_timestep(limits: TimestepLimits, memory: ptr<function, TimestepMemory>, rates: Maxima, low: u32, high: u32, at_rest: u32) {
    let rate = maximum_of(rates, 0u);
    if rate == 0.0 && limits.longest == 0.0 {
        halt_next(at_rest);
        return;
    }
    let allowed = max(1.0 / max(rate, 1e-20), limits.shortest);
    let timestep = select(allowed, min(allowed, limits.longest), limits.longest > 0.0);
    if timestep != this_system().timestep {
        (*memory).changed = vec2(low, high);
    }
    (*memory).tempo = Tempo(vec2(low, high), double_to_bits(time_at(low)), timestep);
    system.own.timestep = timestep;
}
