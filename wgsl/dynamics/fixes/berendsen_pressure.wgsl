// Berendsen's barostat: each length is scaled by (1 − rate Δt (P₀ − P))^⅓ at the end of a step.
// Its structs are in src/dynamics/fixes/berendsen_pressure.rs.

fn berendsen_dilate(fix: BerendsenPressure, heat: Heat, ramp: f32) {
    let pressure = coupled_stress(fix.aim, heat.kinetic).diagonal / (volume_of(box_matrix()) * fix.thermometer.from_pressure);
    let x = this_system().timestep * fix.rate * (pressure - target_pressure(fix.aim, ramp).diagonal);
    let logarithm = select(log(max(1.0 + x, vec3(1e-9))), x * (1.0 + x * (-0.5 + x * (1.0 / 3.0 - 0.25 * x))), abs(x) < vec3(0.03));
    dilate(growth(logarithm / 3.0), geometry.origin + 0.5 * period_matrix().diagonal, vec3(0.0));
}
