// Works out a compute's values for each atom of a group from its neighbours, periodic images included. The compute's file gives
//     fn analyse(atom: u32)                                         which calls `search`, and then `put` for each of COLUMNS, and
//     fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>)    which a search calls in an order that varies from run to run.
// Either may call `count_in`, for a histogram over all atoms. The bins suit a search to `grid.radius`.

const GROUP_SIZE = 128u;

override GROUP: u32;
// A compute may run several times, and then sees what all atoms have left in the rounds before, ghosts too.
override ROUND: u32;
override IS_LAST_ROUND: bool;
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
// Planes of two words an atom, which start at 0. The first word of each of the first COLUMNS is a value, and the rest is scratch.
var<storage, read_write> values: array<atomic<u32>>;

var<workgroup> histogram: array<atomic<u32>, SHARED_BINS>;

fn word_of(plane: u32, atom: u32) -> u32 {
    return 2u * (plane * this_system().slots + atom);
}

fn put(column: u32, atom: u32, value: f32) {
    atomicStore(&values[word_of(column, atom)], bitcast<u32>(value));
}

fn is_in(group: u32, atom: u32) -> bool {
    return (motions[atom].groups & group) != 0u;
}

fn parameter_floats(index: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(parameters[index]);
}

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

// Visits the atoms in some consecutive bins, and their images up to so many periods beyond the nearest.
fn search_bins(atom: u32, here: vec3<u32>, radius: f32, images: vec3<i32>, first_bin: u32, end_bin: u32) {
    let is_periodic = (vec3(PERIODIC_AXES) & vec3(1u, 2u, 4u)) != vec3(0u);
    let last = select(vec3(0), images, is_periodic);
    let end = bin_starts[end_bin];
    var image = -last;
    for (var slot = bin_starts[first_bin]; slot < end;) {
        let other = binned[slot];
        // Along a free axis, this undoes the wrap that subtraction may have made.
        let unwrap = vec3<i32>(bitcast<vec3<i32>>(other.xyz - here) < vec3(0)) - vec3<i32>(other.xyz < here);
        let delta = image_separation(here, other.xyz, select(unwrap, image, is_periodic));
        if dot(delta, delta) < radius * radius && (other.w != atom || any(image != vec3(0))) {
            visit_neighbor(atom, other.w, delta);
        }
        // The images are counted like the digits of a number, and the slot is the highest.
        let carries = vec3(image.x == last.x, all(image.xy == last.xy), all(image == last));
        image = select(image + vec3<i32>(vec3(true, carries.xy)), -last, carries);
        slot += u32(carries.z);
    }
}

fn search(atom: u32, radius: f32) {
    let here = positions[atom].xyz;
    let periods = radius * words_per_width(this_system().geometry) * 0x1p-32f;
    let images = vec3<i32>(periods + 0.501);
    let around = bins_around(grid, here, periods);
    let past_x = around.first.x + around.span.x;
    // A row that wraps around the grid is two stretches.
    let stretches = 1u + u32(past_x > grid.bins.x);
    for (var stretch = 0u; stretch < stretches * around.span.y * around.span.z; stretch++) {
        let row = stretch / stretches;
        let start = row_among(grid, around, row % around.span.y, row / around.span.y);
        let ends = select(vec2(around.first.x, min(past_x, grid.bins.x)), vec2(0u, past_x - grid.bins.x), stretch % stretches == 1u);
        search_bins(atom, here, radius, images, start + ends.x, start + ends.y);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn neighbor_pass(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if atom < select(this_system().present, this_system().owned, IS_LAST_ROUND) && is_running() && is_in(GROUP, atom) {
        analyse(atom);
    }
    flush_histogram(invocation.local);
}
