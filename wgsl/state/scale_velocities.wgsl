// Multiplies every velocity by one factor, between two runs.

var<storage, read> factor: f32;
var<storage, read_write> motions: array<Motion>;

@compute @workgroup_size(256)
fn scale_velocities(invocation: Invocation) {
    let atom = thread_index(invocation, 256u);
    if atom < this_system().owned {
        motions[atom].velocity *= factor;
    }
}
