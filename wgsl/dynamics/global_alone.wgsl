// The work of global.wgsl as a kernel of one workgroup.

const GROUP_SIZE = 64u;

@compute @workgroup_size(GROUP_SIZE)
fn global(invocation: Invocation) {
    let running = is_running();
    load_system(invocation.local);
    clear_sums(invocation.local);
    if invocation.local == 0u && running {
        update_system(true);
    }
}

// Zeroes the sums that are gathered only for output, before a tick that gathers them.
@compute @workgroup_size(GROUP_SIZE)
fn clear_reports(invocation: Invocation) {
    for (var word = 8u * CONSUMED + invocation.local; word < 8u * TOTALS && is_running(); word += GROUP_SIZE) {
        atomicStore(&status.words[word], 0u);
    }
}
