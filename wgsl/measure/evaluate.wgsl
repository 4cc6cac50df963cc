// Puts the values of formulas for each atom into planes of floats. The glue gives `put_values`. Needs inputs.wgsl.

override FIRST_PLANE: u32;

var<storage, read_write> results: array<vec2<f32>>;

fn put(plane: u32, value: f32) {
    results[(FIRST_PLANE + plane) * this_system().slots + atom.index] = vec2(value, 0.0);
}

@compute @workgroup_size(GROUP_SIZE)
fn evaluate(invocation: Invocation) {
    let index = thread_index(invocation, GROUP_SIZE);
    if index < this_system().owned {
        load_atom(index);
        put_values();
    }
}
