// Copies three planes of evaluate.wgsl into a per-atom column.

const GROUP_SIZE = 128u;

override FIRST_PLANE: u32;

var<storage, read> results: array<vec2<u32>>;
var<storage, read_write> column: array<vec4<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn update(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    let slots = this_system().slots;
    if atom < this_system().owned && is_running() {
        let first = FIRST_PLANE * slots + atom;
        column[atom] = vec4(results[first].x, results[first + slots].x, results[first + 2u * slots].x, 0u);
    }
}
