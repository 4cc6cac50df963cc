// Zeroes up to six buffers. There is an entry point for each number of them, so none needs a placeholder.
// The host defines `Unit`: `vec4<u32>` if that divides every buffer, and else `u32`.

var<storage, read_write> buffer1: array<Unit>;
var<storage, read_write> buffer2: array<Unit>;
var<storage, read_write> buffer3: array<Unit>;
var<storage, read_write> buffer4: array<Unit>;
var<storage, read_write> buffer5: array<Unit>;
var<storage, read_write> buffer6: array<Unit>;

fn zero1(i: u32) { if i < arrayLength(&buffer1) { buffer1[i] = Unit(); } }
fn zero2(i: u32) { zero1(i); if i < arrayLength(&buffer2) { buffer2[i] = Unit(); } }
fn zero3(i: u32) { zero2(i); if i < arrayLength(&buffer3) { buffer3[i] = Unit(); } }
fn zero4(i: u32) { zero3(i); if i < arrayLength(&buffer4) { buffer4[i] = Unit(); } }
fn zero5(i: u32) { zero4(i); if i < arrayLength(&buffer5) { buffer5[i] = Unit(); } }
fn zero6(i: u32) { zero5(i); if i < arrayLength(&buffer6) { buffer6[i] = Unit(); } }

@compute @workgroup_size(GROUP_SIZE)
fn clear1(invocation: Invocation) {
    for (var turn = 0u; turn < ITEMS_PER_THREAD; turn++) { zero1(item_index(invocation, turn)); }
}

@compute @workgroup_size(GROUP_SIZE)
fn clear2(invocation: Invocation) {
    for (var turn = 0u; turn < ITEMS_PER_THREAD; turn++) { zero2(item_index(invocation, turn)); }
}

@compute @workgroup_size(GROUP_SIZE)
fn clear3(invocation: Invocation) {
    for (var turn = 0u; turn < ITEMS_PER_THREAD; turn++) { zero3(item_index(invocation, turn)); }
}

@compute @workgroup_size(GROUP_SIZE)
fn clear4(invocation: Invocation) {
    for (var turn = 0u; turn < ITEMS_PER_THREAD; turn++) { zero4(item_index(invocation, turn)); }
}

@compute @workgroup_size(GROUP_SIZE)
fn clear5(invocation: Invocation) {
    for (var turn = 0u; turn < ITEMS_PER_THREAD; turn++) { zero5(item_index(invocation, turn)); }
}

@compute @workgroup_size(GROUP_SIZE)
fn clear6(invocation: Invocation) {
    for (var turn = 0u; turn < ITEMS_PER_THREAD; turn++) { zero6(item_index(invocation, turn)); }
}
