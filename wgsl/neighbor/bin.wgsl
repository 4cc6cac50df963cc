// A counting sort of the atoms by bin: `count`, a prefix sum, `place`. With FOR_STORAGE it sorts into the
// order in which atoms are to be stored, which `gather` and `copy_back` then give each per-atom array.
// It goes by their anchors, which `count` sets.

const GROUP_SIZE = 256u;

override FOR_STORAGE = false;
// In storage, this many rows along y and along z are interleaved, so that a workgroup's atoms are compact.
override BUNDLE = 1u;
// Whether each run of bins along x is stored with its even elements first, and so by pairs of bins.
override BY_ELEMENT = false;
const RUN = 24u;

// The entries that an atom has in `per_atom`, and the one that is moved.
override WIDTH = 1u;
override ENTRY = 0u;

// The largest share of `max_drift` that an anchor is put ahead of its atom.
override LEAD_SHARE: f32;

var<uniform> grid: Grid;
var<storage, read> positions: array<vec4<u32>>;
var<storage, read> motions: array<Motion>;
var<storage, read> forces: array<vec4<f32>>;
// Each has its position's fourth word. They are also the scratch space of a sort for storage.
var<storage, read_write> anchors: array<vec4<u32>>;
// Zero outside a sort, since `place` counts down what `count` counted up.
var<storage, read_write> bin_counts: array<atomic<u32>>;
var<storage, read> bin_starts: array<u32>;
// Anchors in sorted order, each with its atom's index.
var<storage, read_write> binned: array<vec4<u32>>;
var<storage, read_write> per_atom: array<vec4<u32>>;

fn sort_key(anchor: vec4<u32>) -> u32 {
    var bin = bin_of(grid, anchor.xyz);
    if FOR_STORAGE {
        if BY_ELEMENT {
            let start = bin.x / RUN * RUN;
            let run = min(RUN, grid.bins.x - start);
            bin.x = start + (bin.x - start + (element_of(anchor) & 1u) * run) / 2u;
        }
        let bundle = bin.yz / BUNDLE;
        let within = bin.yz % BUNDLE;
        let along = (bundle.y * ((grid.bins.y + BUNDLE - 1u) / BUNDLE) + bundle.x) * grid.bins.x + bin.x;
        return (along * BUNDLE + within.y) * BUNDLE + within.x;
    }
    return row_start(grid, bin.y, bin.z) + bin.x;
}

// An atom that passes its anchor half way through a list's life stays within `max_drift` about twice as long.
fn anchor_of(atom: u32) -> vec3<u32> {
    let gain = forces[atom].xyz * (0.5 * this_system().timestep * atom_type_of(positions[atom]).mobility * tick.lead);
    let way = (motions[atom].velocity + gain) * (this_system().timestep * tick.lead);
    let longest = LEAD_SHARE * grid.max_drift;
    let words = to_words(way * (longest / max(length(way), longest)));
    let here = positions[atom].xyz;
    let ahead = here + bitcast<vec3<u32>>(vec3<i32>(words));
    // The words may have overflowed.
    return select(here, ahead, length(separation(here, ahead)) < grid.max_drift);
}

// Ghosts are binned, but keep their places in storage.
fn is_sorted(atom: u32) -> bool {
    return atom < select(this_system().present, this_system().owned, FOR_STORAGE) && is_running();
}

@compute @workgroup_size(GROUP_SIZE)
fn count(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if is_sorted(atom) {
        // A ghost's anchor has come from its owner. Bins without a skin need none.
        var anchor = anchor_of(atom);
        if atom >= this_system().owned && grid.max_drift > 0.0 {
            anchor = anchors[atom].xyz;
        }
        anchors[atom] = vec4(anchor, positions[atom].w);
        atomicAdd(&bin_counts[sort_key(anchors[atom])], 1u);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn place(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if is_sorted(atom) {
        let anchor = anchors[atom];
        let key = sort_key(anchor);
        binned[bin_starts[key + 1u] - atomicSub(&bin_counts[key], 1u)] = vec4(anchor.xyz, atom);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn gather(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if atom < this_system().owned && is_running() {
        anchors[atom] = per_atom[WIDTH * binned[atom].w + ENTRY];
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn copy_back(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if atom < this_system().owned && is_running() {
        per_atom[WIDTH * atom + ENTRY] = anchors[atom];
    }
}
