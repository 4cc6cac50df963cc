// How a workgroup of a dispatch that replicas share finds out whose it is. src/gpu/pool/rewrite.rs adds this to a kernel.

// For each row of workgroups: the first word of its launch's record, the offset of the dynamic uniform in words, the launch's workgroup
// that the row starts with, and how many the launch has.
@group(0) @binding(0) var<storage, read> pool_entries: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read> pool_records: array<u32>;

var<private> pool_entry: vec4<u32>;

// The thread's place, had its launch been a dispatch of its own.
fn pool_enter(launched: Invocation) -> Invocation {
    pool_entry = pool_entries[launched.group.y];
    return Invocation(vec3(pool_entry.z + launched.group.x, 0u, 0u), vec3(pool_entry.w, 1u, 1u), launched.local);
}

// Whether the row is longer than this launch needs.
fn pool_is_spare(invocation: Invocation) -> bool {
    return invocation.group.x >= invocation.groups.x;
}

fn pool_word(index: u32) -> u32 {
    return pool_records[pool_entry.x + index];
}
