// The box that the long-range sum is taken in. It is the period of the position words, but for a slab's height. The formulas are in
// src/potential/long_range/.

const PI = 3.141592653589793;

// Where in `status.words` a slab's Σq, Σqz and Σqz² are summed.
override SLAB_WORD = 0u;

// The waves that have one period along each edge, over 2π.
fn reciprocal_edges() -> mat3x3<f32> {
    let edge = this_system().geometry.inverse_edge * 0x1p-32f;
    let tilt = this_system().geometry.inverse_tilt * 0x1p-32f;
    return mat3x3(edge.x, tilt.x, tilt.y, 0.0, edge.y, tilt.z, 0.0, 0.0, edge.z * fixed_to_float(system.long_range.height_share));
}

// Coulomb's constant over the volume.
fn strength_per_volume() -> f32 {
    let edges = reciprocal_edges();
    return system.long_range.coulomb * edges[0].x * edges[1].y * edges[2].z;
}
