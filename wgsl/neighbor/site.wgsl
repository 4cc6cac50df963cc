// Which atom a thread works on. Lists are too large for one binding, so kernels are dispatched in ranges
// of atoms, each with its own lists. LANES consecutive threads share an atom.

const GROUP_SIZE = 128u;

override LANES = 1u;
// Whether workgroups take the atoms from the last to the first, to start on what the kernel before has left in the cache.
override BACKWARDS = false;
// Whether a kernel that reads the list looks for atoms in one place. They may be allowed, or an earlier kernel may have looked.
override FINDS_OVERLAPS = true;

struct Site {
    atom: u32,
    // The atom's place in the range.
    row: u32,
    lane: u32,
    // The thread's place in its workgroup.
    local: u32,
    // False past the last row that is worked on, and after a halt. Such a thread still has to reach the barriers.
    live: bool,
}

var<uniform> range: Range;

fn locate(invocation: Invocation) -> Site {
    let group = group_index(invocation);
    let thread = (range.first_group + select(group, invocation.groups.x * invocation.groups.y - 1u - group, BACKWARDS)) * GROUP_SIZE + invocation.local;
    let row = min(thread / LANES, range.end - 1u);
    return Site(range.first + row, row, thread % LANES, invocation.local, thread / LANES < range.end && is_running());
}

// Whether this is the one thread that writes the atom's results.
fn leads(site: Site) -> bool {
    return site.live && site.lane == 0u;
}

fn list_index(site: Site, chunk: u32) -> u32 {
    return chunk * range.atoms + site.row;
}
