// Thermostats that scale velocities at the end of a step.
// Its structs are in src/dynamics/fixes/rescale.rs.

// The kinetic energy K goes a share s of the way to its target K₀:
//     K' / K = 1 + s (K₀ Σ R² / (K N) − 1) + 2 R₁ sqrt(s (1 − s) K₀ / (K N)),
// with N normal deviates R (Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101). Without noise,
// `excess`, which is Σ R² / N − 1, and `first`, which is R₁, are both zero.
fn choose_scale(fix: Rescale, memory: ptr<function, RescaleMemory>, heat: Heat, due: bool, wanted: f32, excess: f32, first: f32, too_cold: u32) {
    let twice_kinetic = sum_of_three(heat.kinetic.diagonal);
    let freedom = fix.thermometer.freedom;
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
        let change = fix.share * (ratio * excess + (wanted - temperature) / temperature) + 2.0 * first * sqrt(max(fix.share * (1.0 - fix.share) * ratio / freedom, 0.0));
        (*memory).by = root_growth(change);
        (*memory).taken = fixed_sum((*memory).taken, fixed_from(-0.5 * twice_kinetic * change));
    }
}

fn rescale_velocity(fix: Rescale, memory: RescaleMemory) {
    if is_in(fix.group) {
        nudge(memory.by * thermal_velocity(fix.thermometer, memory.drift));
    }
}
