// A thread's place in a dispatch whose workgroups are laid out in rows.

struct Invocation {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
}

fn group_index(invocation: Invocation) -> u32 {
    return invocation.group.y * invocation.groups.x + invocation.group.x;
}

fn thread_index(invocation: Invocation, group_size: u32) -> u32 {
    return group_index(invocation) * group_size + invocation.local;
}
