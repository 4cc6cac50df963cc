// Sums over the LANES consecutive threads that share an atom, through workgroup memory.
// Every thread of the workgroup must call it, and every lane gets the result.

var<workgroup> lane_values: array<vec4<i32>, GROUP_SIZE>;

fn across_lanes(local: u32, value: vec4<i32>) -> vec4<i32> {
    if LANES == 1u {
        return value;
    }
    workgroupBarrier();
    lane_values[local] = value;
    workgroupBarrier();
    var total = vec4(0);
    for (var lane = 0u; lane < LANES; lane++) {
        total += lane_values[(local & ~(LANES - 1u)) + lane];
    }
    return total;
}
