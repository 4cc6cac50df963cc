// The kernels by which a rank passes atoms on, as its lists are rebuilt: see src/domain/migration.rs. Needs neighbor/bin.wgsl, whose
// `binned` and `anchors` are free until the bins are filled again.

struct Border {
    // The first and the last position words of the rank's domain.
    low: vec3<u32>,
    // How far from that other ranks have ghosts.
    depth: f32,
    last: vec3<u32>,
    // The entries that `find_border` has put into `binned`.
    count: atomic<u32>,
    words_per_width: vec3<f32>,
    // Those that the host has put there in their place.
    moves: u32,
}

var<storage, read_write> border: Border;

// Lists the anchors and indices of the atoms that have left the domain, or that another rank may need.
@compute @workgroup_size(GROUP_SIZE)
fn find_border(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    let per_width = words_per_width(this_system().geometry);
    if atom == 0u {
        border.words_per_width = per_width;
    }
    if atom >= this_system().owned || !is_running() {
        return;
    }
    let anchor = anchor_of(atom);
    let span = border.last - border.low;
    let inside = vec3<f32>(min(anchor - border.low, border.last - anchor));
    let is_near = (inside < 1.001 * border.depth * per_width) & (span != vec3(0xffffffffu));
    if any(is_near | (anchor - border.low > span)) {
        binned[atomicAdd(&border.count, 1u)] = vec4(anchor, atom);
    }
}

// These two move entries of a per-atom array. Each entry of `binned` has an old index and a new one.
@compute @workgroup_size(GROUP_SIZE)
fn pick_up(invocation: Invocation) {
    let index = thread_index(invocation, GROUP_SIZE);
    if index < border.moves {
        anchors[index] = per_atom[WIDTH * binned[index].x + ENTRY];
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn put_down(invocation: Invocation) {
    let index = thread_index(invocation, GROUP_SIZE);
    if index < border.moves {
        per_atom[WIDTH * binned[index].y + ENTRY] = anchors[index];
    }
}
