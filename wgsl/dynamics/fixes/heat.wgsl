// Adding heat by scaling velocities about their mean.

struct HeatMemory {
    drift: vec3<f32>,
    // By how much thermal velocities grow.
    by: f32,
}
