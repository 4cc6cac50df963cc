// The work of global.wgsl at the start of the next stage, which saves a small system a kernel. Every thread repeats it, and gets
// the same bits. The last workgroup to have loaded the system and the sums is the one that overwrites them.

var<workgroup> is_last_to_load: bool;

// Every thread must call it.
fn before_stage(site: Site) {
    let running = is_running();
    load_system(site.local);
    if site.local == 0u {
        // Atoms are counted rather than workgroups, since the stage may be dispatched in several ranges.
        let atoms = min(range.end - site.row, GROUP_SIZE);
        is_last_to_load = atomicAdd(&status.words[ARRIVALS_WORD], atoms) + atoms == this_system().owned;
    }
    workgroupBarrier();
    let is_last = is_last_to_load;
    if is_last {
        clear_sums(site.local);
        atomicStore(&status.words[ARRIVALS_WORD], 0u);
    }
    if running {
        update_system(is_last && site.local == 0u);
    }
}
