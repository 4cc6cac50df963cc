// Lists the atoms that have no 0 in the first plane of evaluate.wgsl, in any order, and counts them in the sample's slot. A row
// has the atom's four entries, and then its values in the other planes.

const GROUP_SIZE = 128u;

override VALUES: u32;
override OFFSET: u32;

var<storage, read> positions: array<vec4<u32>>;
var<storage, read> motions: array<vec4<u32>>;
var<storage, read> tags: array<vec4<u32>>;
var<storage, read> forces: array<vec4<u32>>;
var<storage, read> results: array<vec2<u32>>;
var<storage, read_write> rows: array<vec4<u32>>;

fn value_of(atom: u32, value: u32) -> u32 {
    return results[(1u + min(value, VALUES - 1u)) * this_system().slots + atom].x;
}

@compute @workgroup_size(GROUP_SIZE)
fn select_atoms(invocation: Invocation) {
    let atom = thread_index(invocation, GROUP_SIZE);
    if atom >= this_system().owned || !is_running() || (results[atom].x & 0x7fffffffu) == 0u {
        return;
    }
    let first = atomicAdd(&status.words[tick.slot + OFFSET], 1u) * (4u + (VALUES + 3u) / 4u);
    rows[first] = positions[atom];
    rows[first + 1u] = motions[atom];
    rows[first + 2u] = tags[atom];
    rows[first + 3u] = forces[atom];
    for (var value = 0u; value < VALUES; value += 4u) {
        rows[first + 4u + value / 4u] = vec4(value_of(atom, value), value_of(atom, value + 1u), value_of(atom, value + 2u), value_of(atom, value + 3u));
    }
}
