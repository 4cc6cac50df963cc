// Works out a compute's values for each atom from its neighbours within `grid.radius`, periodic images included. The
// compute's file gives
//     fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>)    called in an order that varies from run to run, and
//     fn value_in(column: u32) -> f32                               for each of COLUMNS, afterwards.
// The first may call `count_in`, for a histogram over all atoms.

const GROUP_SIZE = 128u;

override GROUP: u32;
// A bit for each axis.
override PERIODIC_AXES: u32;

// The histogram's bins, and where it goes in the sample's slot: each count as its low and its high word.
override BINS: u32;
override OFFSET: u32;
override SHARED_BINS = max(BINS, 1u);

var<uniform> grid: Grid;
var<storage, read> positions: array<vec4<u32>>;
var<storage, read> motions: array<Motion>;
var<storage, read> bin_starts: array<u32>;
var<storage, read> binned: array<vec4<u32>>;
var<storage, read> parameters: array<vec4<u32>>;
var<storage, read_write> values: array<vec2<f32>>;

var<workgroup> histogram: array<atomic<u32>, SHARED_BINS>;

fn count_in(bin: u32) {
    atomicAdd(&histogram[bin], 1u);
}

// Every thread must call it.
fn flush_histogram(local: u32) {
    workgroupBarrier();
    for (var bin = local; bin < BINS; bin += GROUP_SIZE) {
        let count = atomicLoad(&histogram[bin]);
        let word = tick.slot + OFFSET + 2u * bin;
        if count != 0u && atomicAdd(&status.words[word], count) > ~count {
            atomicAdd(&status.words[word + 1u], 1u);
        }
    }
}

fn visit_images(atom: u32, here: vec3<u32>, other: vec4<u32>, images: vec3<i32>) {
    let is_periodic = (vec3(PERIODIC_AXES) & vec3(1u, 2u, 4u)) != vec3(0u);
    // Along a free axis, this undoes the wrap that subtraction may have made.
    let unwrap = vec3<i32>(bitcast<vec3<i32>>(other.xyz - here) < vec3(0)) - vec3<i32>(other.xyz < here);
    let first = select(unwrap, -images, is_periodic);
    let last = select(unwrap, images, is_periodic);
    for (var z = first.z; z <= last.z; z++) {
        for (var y = first.y; y <= last.y; y++) {
            for (var x = first.x; x <= last.x; x++) {
                let shift = vec3(x, y, z);
                let delta = image_separation(here, other.xyz, shift);
                if dot(delta, delta) < grid.radius * grid.radius && (other.w != atom || any(shift != vec3(0))) {
                    visit_neighbor(atom, other.w, delta);
                }
            }
        }
    }
}

fn visit_bins(atom: u32, here: vec3<u32>, images: vec3<i32>, first_bin: u32, end_bin: u32) {
    for (var slot = bin_starts[first_bin]; slot < bin_starts[end_bin]; slot++) {
        visit_images(atom, here, binned[slot], images);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn neighbor_pass(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    let is_live = atom < this_system().atoms && is_running();
    let is_member = is_live && (motions[atom].groups & GROUP) != 0u;
    if is_member {
        let here = positions[atom].xyz;
        let periods = grid.radius * words_per_width(this_system().geometry) * 0x1p-32f;
        let images = vec3<i32>(periods + 0.501);
        let around = bins_around(grid, here, periods);
        for (var row = 0u; row < around.span.y * around.span.z; row++) {
            let start = row_among(grid, around, row % around.span.y, row / around.span.y);
            let past_x = around.first.x + around.span.x;
            visit_bins(atom, here, images, start + around.first.x, start + min(past_x, grid.bins.x));
            visit_bins(atom, here, images, start, start + max(past_x, grid.bins.x) - grid.bins.x);
        }
    }
    for (var column = 0u; column < COLUMNS && is_live; column++) {
        values[column * this_system().atoms + atom] = vec2(select(0.0, value_in(column), is_member), 0.0);
    }
    flush_histogram(invocation.local);
}
