// The atoms' side of nose_hoover.wgsl.

fn nose_hoover_initial(fix: NoseHoover, change: Upper, drift: vec3<f32>, half_strain: Upper) {
    if is_in(fix.group) {
        nudge(upper_apply(change, thermal_velocity(fix.thermometer, drift)) * fix.thermometer.axes + atom.kind.half_kick * atom.force);
        let travel = system.timestep * atom.velocity;
        atom.travel += travel + upper_apply(half_strain, travel);
    }
}

fn nose_hoover_final(fix: NoseHoover, change: Upper, drift: vec3<f32>) {
    if is_in(fix.group) {
        let kick = atom.kind.half_kick * atom.force;
        nudge(kick + upper_apply(change, thermal_velocity(fix.thermometer, drift - kick)) * fix.thermometer.axes);
    }
}

fn nose_hoover_scale(fix: NoseHoover, by: f32, drift: vec3<f32>) {
    if is_in(fix.group) {
        nudge(by * thermal_velocity(fix.thermometer, drift));
    }
}
