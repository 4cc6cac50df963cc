// A counting sort of the atoms by bin: `count`, a prefix sum, `place`. With FOR_STORAGE it sorts into the
// order in which atoms are to be stored, which `gather` and `copy_back` then give each per-atom array.

const GROUP_SIZE = 256u;

override FOR_STORAGE = false;
// In storage, this many rows along y and along z are interleaved, so that a workgroup's atoms are compact.
override BUNDLE = 1u;

var<uniform> grid: Grid;
var<storage, read> positions: array<vec4<u32>>;
// Zero outside a sort, since `place` counts down what `count` counted up.
var<storage, read_write> bin_counts: array<atomic<u32>>;
var<storage, read> bin_starts: array<u32>;
// Positions in sorted order, each with its atom's index.
var<storage, read_write> binned: array<vec4<u32>>;
var<storage, read_write> per_atom: array<vec4<u32>>;
var<storage, read_write> scratch: array<vec4<u32>>;

fn sort_key(position: vec3<u32>) -> u32 {
    let bin = bin_of(grid, position);
    if FOR_STORAGE {
        let bundle = bin.yz / BUNDLE;
        let within = bin.yz % BUNDLE;
        let along = (bundle.y * ((grid.bins.y + BUNDLE - 1u) / BUNDLE) + bundle.x) * grid.bins.x + bin.x;
        return (along * BUNDLE + within.y) * BUNDLE + within.x;
    }
    return row_start(grid, bin.y, bin.z) + bin.x;
}

@compute @workgroup_size(GROUP_SIZE)
fn count(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if atom < system.atoms && is_running() {
        atomicAdd(&bin_counts[sort_key(positions[atom].xyz)], 1u);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn place(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if atom < system.atoms && is_running() {
        let position = positions[atom].xyz;
        let key = sort_key(position);
        binned[bin_starts[key + 1u] - atomicSub(&bin_counts[key], 1u)] = vec4(position, atom);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn gather(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if atom < system.atoms && is_running() {
        scratch[atom] = per_atom[binned[atom].w];
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn copy_back(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if atom < system.atoms && is_running() {
        per_atom[atom] = scratch[atom];
    }
}
