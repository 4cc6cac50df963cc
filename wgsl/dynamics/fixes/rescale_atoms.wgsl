// The atoms' side of rescale.wgsl.

fn rescale_velocity(fix: Rescale, memory: RescaleMemory) {
    if is_in(fix.group) {
        nudge(memory.by * thermal_velocity(fix.thermometer, memory.drift));
    }
}
