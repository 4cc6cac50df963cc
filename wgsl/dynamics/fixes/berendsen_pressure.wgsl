// Berendsen's barostat: each length is scaled by (1 − rate (P₀ − P))^⅓ at the end of a step.

struct BerendsenPressure {
    thermometer: Thermometer,
    aim: Target,
    // The timestep over the damping time and the modulus.
    rate: vec3<f32>,
}
