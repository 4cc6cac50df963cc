// Langevin dynamics: friction, and uniform noise of the variance that balances it.

struct Langevin {
    thermometer: Thermometer,
    group: u32,
    seed: u32,
    // 1 / the damping time.
    friction: f32,
    // 1 / the atoms in the group.
    inverse_count: f32,
}

struct LangevinMemory {
    drift: vec3<f32>,
    mean_noise: vec3<f32>,
}
