// Imposing a cell that the host has worked out for the step.

struct Deform {
    // 1 for each number of the period that is imposed.
    origin: vec3<u32>,
    lengths: vec3<u32>,
    tilt: vec3<u32>,
}

// What the latest change did to the origin and to the edges.
struct DeformMemory {
    shift: vec3<f32>,
    change: Upper,
}
