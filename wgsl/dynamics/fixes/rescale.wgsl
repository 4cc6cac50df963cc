// Thermostats that scale velocities at the end of a step.

struct Rescale {
    thermometer: Thermometer,
    group: u32,
    // The share of the way to the target that one scaling goes.
    share: f32,
    // How far from the target the temperature may be without any.
    @size(8) window: f32,
}

struct RescaleMemory {
    drift: vec3<f32>,
    // By how much velocities grow in this step.
    by: f32,
    // The energy taken from the atoms.
    @size(16) taken: vec2<u32>,
}
