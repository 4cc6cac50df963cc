// The factor of heat.wgsl, from its sums.

fn heat_scale(energy: f32, first: u32) -> HeatMemory {
    let drift = sum3(first) / max(sum_of(first + 4u), 1e-30);
    let thermal = 0.5 * (sum_of(first + 3u) - dot(sum3(first), drift));
    if thermal <= 1e-6 * sum_of(first + 3u) || thermal + energy < 0.0 {
        if energy != 0.0 {
            halt_next(OVERDRAWN);
        }
        return HeatMemory();
    }
    return HeatMemory(drift, root_growth(energy / thermal));
}
