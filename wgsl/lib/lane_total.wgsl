// The value of a sum that the lanes of an atom have each added to. Every thread must call it.

fn lane_total(local: u32, sum: Sum) -> vec4<f32> {
    return sum_value(Sum(across_lanes(local, sum.whole), across_lanes(local, sum.rest)));
}
