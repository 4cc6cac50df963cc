// Removing a group's drift and spin.

struct Momentum {
    // 1 for each component of the drift that is removed.
    linear: vec3<f32>,
    group: u32,
    // Σ m, in units that make m v² an energy.
    @size(16) mass: f32,
}

struct MomentumMemory {
    // The centre of mass when it was last found. Moments are summed about it, since far from the atoms
    // they would cancel.
    centre: vec3<f32>,
    drift: vec3<f32>,
    spin: vec3<f32>,
    // By how much velocities grow to make up for the energy.
    by: f32,
}
