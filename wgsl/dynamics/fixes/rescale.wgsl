// Thermostats that scale velocities at the end of a step.
// Its structs are in src/dynamics/fixes/rescale.rs.

// The share of the way to the target that a thermostat with a damping time goes in a step.
fn share_of_time(fix: Rescale, is_exponential: bool) -> f32 {
    let share = this_system().timestep * fix.share;
    return select(share, -growth(vec3(-share)).x, is_exponential);
}

// The kinetic energy K goes a share s of the way to its target K₀:
//     K' / K = 1 + s (K₀ Σ R² / (K N) − 1) + 2 R₁ sqrt(s (1 − s) K₀ / (K N)),
// with N normal deviates R (Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101). Without noise,
// `excess`, which is Σ R² / N − 1, and `first`, which is R₁, are both zero.
fn choose_scale(fix: Rescale, memory: ptr<function, RescaleMemory>, heat: Heat, due: bool, share: f32, wanted: f32, excess: f32, first: f32, too_cold: u32) {
    let twice_kinetic = sum_of_three(heat.kinetic.diagonal);
    let freedom = freedom_of(fix.thermometer, heat);
    (*memory).by = 0.0;
    (*memory).drift = heat.drift;
    if !due || freedom == 0.0 {
        return;
    }
    if twice_kinetic <= 0.0 {
        halt_next(too_cold);
        return;
    }
    let temperature = twice_kinetic / (freedom * fix.thermometer.boltzmann);
    if abs(temperature - wanted) > fix.window {
        let ratio = wanted / temperature;
        let change = share * (ratio * excess + (wanted - temperature) / temperature) + 2.0 * first * sqrt(max(share * (1.0 - share) * ratio / freedom, 0.0));
        (*memory).by = root_growth(change);
        (*memory).taken = fixed_sum((*memory).taken, fixed_from(-0.5 * twice_kinetic * change));
    }
}

fn rescale_velocity(fix: Rescale, by: f32, bias: vec3<f32>) {
    if is_in(fix.group) {
        nudge(by * thermal_velocity(fix.thermometer, bias));
    }
}
