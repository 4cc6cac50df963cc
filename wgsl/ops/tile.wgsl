// How the buffer kernels deal items out to threads. Needs dispatch.wgsl.

override GROUP_SIZE: u32;
override ITEMS_PER_THREAD: u32;

// The item that a thread takes in one of its turns. Neighbouring threads take neighbouring items.
fn item_index(invocation: Invocation, turn: u32) -> u32 {
    return (group_index(invocation) * ITEMS_PER_THREAD + turn) * GROUP_SIZE + invocation.local;
}
