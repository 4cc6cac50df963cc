// Accumulation for a caller's kernel, where a refused term raises a flag. Needs accumulate.wgsl.

var<storage, read_write> accumulate_flag: atomic<u32>;

fn accumulate(index: u32, term: f32) {
    if index >= arrayLength(&accumulators) / 2u || !try_accumulate(index, term) {
        atomicStore(&accumulate_flag, 1u);
    }
}

// For a buffer that is three planes: x, y and z.
fn accumulate_force(atom: u32, force: vec3<f32>) {
    let plane = arrayLength(&accumulators) / 6u;
    if atom >= plane {
        atomicStore(&accumulate_flag, 1u);
        return;
    }
    accumulate(atom, force.x);
    accumulate(plane + atom, force.y);
    accumulate(2u * plane + atom, force.z);
}
