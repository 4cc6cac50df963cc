// Sums over the LANES consecutive threads that share an atom, on a device that has shown, by ops/subgroups.wgsl, that
// it keeps them side by side in one subgroup.
// Every thread of the workgroup must call it, and every lane gets the result.

fn across_lanes(local: u32, value: vec4<i32>) -> vec4<i32> {
    var total = value;
    if LANES > 1u { total += subgroupShuffleXor(total, 1u); }
    if LANES > 2u { total += subgroupShuffleXor(total, 2u); }
    if LANES > 4u { total += subgroupShuffleXor(total, 4u); }
    if LANES > 8u { total += subgroupShuffleXor(total, 8u); }
    if LANES > 16u { total += subgroupShuffleXor(total, 16u); }
    return total;
}
