// Copying and zeroing many ranges of words in one dispatch, for replicas' writes and read-backs. A workgroup takes 1,024 words.

// For each row of workgroups: the range's first word in the source and in the target, the row's first workgroup, and the range's words.
var<storage, read> entries: array<vec4<u32>>;
var<storage, read> source: array<u32>;
var<storage, read_write> destination: array<u32>;

@compute @workgroup_size(256)
fn copy(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let entry = entries[group.y];
    let first = 1024u * (entry.z + group.x);
    for (var word = first + local; word < min(first + 1024u, entry.w); word += 256u) {
        destination[entry.y + word] = source[entry.x + word];
    }
}

@compute @workgroup_size(256)
fn zero(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let entry = entries[group.y];
    let first = 1024u * (entry.z + group.x);
    for (var word = first + local; word < min(first + 1024u, entry.w); word += 256u) {
        destination[entry.y + word] = 0u;
    }
}
