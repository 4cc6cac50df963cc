// Counts the compute passes that have run to their end.

var<storage, read_write> passes: u32;

@compute @workgroup_size(1)
fn answer() {
    passes += 1u;
}
