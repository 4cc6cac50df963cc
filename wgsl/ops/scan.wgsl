// Exclusive prefix sums. `scan_blocks` scans each block and leaves its total; once those totals have been
// scanned in turn, `add_offsets` adds them to the blocks.

const GROUP_SIZE = 256u;

var<storage, read> values: array<vec4<u32>>;
var<storage, read_write> sums: array<vec4<u32>>;
var<storage, read_write> block_totals: array<u32>;
var<storage, read> block_offsets: array<u32>;

var<workgroup> partial: array<u32, GROUP_SIZE>;

@compute @workgroup_size(GROUP_SIZE)
fn scan_blocks(invocation: Invocation) {
    let index = thread_index(invocation, GROUP_SIZE);
    let local = invocation.local;
    let inside = index < arrayLength(&sums);
    var own = vec4(0u);
    if inside {
        own = values[index];
    }
    let own_total = own.x + own.y + own.z + own.w;
    var running = own_total;
    for (var reach = 1u; reach < GROUP_SIZE; reach *= 2u) {
        partial[local] = running;
        workgroupBarrier();
        if local >= reach {
            running += partial[local - reach];
        }
        workgroupBarrier();
    }
    if inside {
        sums[index] = running - own_total + vec4(0u, own.x, own.x + own.y, own.x + own.y + own.z);
    }
    let block = group_index(invocation);
    if local == GROUP_SIZE - 1u && block < arrayLength(&block_totals) {
        block_totals[block] = running;
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn add_offsets(invocation: Invocation) {
    let index = thread_index(invocation, GROUP_SIZE);
    if index < arrayLength(&sums) {
        sums[index] += block_offsets[group_index(invocation)];
    }
}
