// What the two kernels for a caller's list share. The list has a row for each atom that the caller owns,
// and LANES consecutive threads share a row.

const GROUP_SIZE = 128u;

override LANES = 1u;

// A neighbour is one word: its index, under its element.
const ELEMENT_SHIFT = 27u;
const ATOM_MASK = (1u << ELEMENT_SHIFT) - 1u;

// What can be wrong with the caller's data.
const BAD_OWNED = 1u;
const BAD_ROW = 2u;
const BAD_NEIGHBOR = 3u;
const BAD_TYPE = 4u;
const BAD_POSITION = 5u;
const TOO_MANY_NEIGHBORS = 6u;
const TOO_MANY_BONDS = 7u;
const TERM_TOO_LARGE = 8u;

struct Shape {
    atoms: u32,
    types: u32,
    rows: u32,
    entries: u32,
    // The distance between the starts of two rows of a padded list, and between two entries of any row.
    row_step: u32,
    entry_step: u32,
    // The most entries that a row can have without running into another.
    room: u32,
    // Atoms nearer than the root of this have no direction between them.
    overlap_squared: f32,
    // The element of each type.
    elements: array<vec4<u32>, 64>,
}

struct Status {
    // Whether a fault is recorded below. It stays until the host has seen it.
    claimed: atomic<u32>,
    fault: u32,
    subject: u32,
    value: u32,
    // The totals: see tally.wgsl.
    words: array<atomic<u32>>,
}

// A row's short list. Its neighbours have the places in `neighbors` that its first entries have in the caller's list,
// so there is always room for them.
struct ShortList {
    centre: u32,
    element: u32,
    start: u32,
    count: u32,
}

struct Site {
    atom: u32,
    row: u32,
    lane: u32,
    // The thread's place in its workgroup.
    local: u32,
    // False past the last row. Such a thread still has to reach the barriers.
    live: bool,
    list: ShortList,
}

var<uniform> shape: Shape;
var<storage, read_write> status: Status;
// The bits of x, y, z and the type, so that a NaN can be seen.
var<storage, read> positions: array<vec4<u32>>;
var<storage, read_write> short_lists: array<ShortList>;
var<storage, read_write> neighbors: array<u32>;

// The site without its atom and list.
fn locate(invocation: Invocation) -> Site {
    let row = group_index(invocation) * (GROUP_SIZE / LANES) + invocation.local / LANES;
    return Site(0u, row, invocation.local % LANES, invocation.local, row < shape.rows, ShortList());
}

fn leads(site: Site) -> bool {
    return site.live && site.lane == 0u;
}

fn separation(here: vec4<u32>, there: vec4<u32>) -> vec3<f32> {
    return bitcast<vec3<f32>>(there.xyz) - bitcast<vec3<f32>>(here.xyz);
}

fn fail(fault: u32, subject: u32, value: u32) {
    if atomicExchange(&status.claimed, 1u) == 0u {
        status.fault = fault;
        status.subject = subject;
        status.value = value;
    }
}
