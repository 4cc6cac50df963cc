// What fixes' formulas read of the system as a whole, in a global hook.

fn entry_of(matrix: Upper, index: u32) -> f32 {
    return select(matrix.diagonal, matrix.shear, index >= 3u)[index % 3u];
}

// lx, ly, lz, xy, xz or yz.
fn box_edge(index: u32) -> f32 {
    return entry_of(box_matrix(), index);
}

// The same with all its digits, since a strain is a small difference of two lengths.
fn exact_box_edge(index: u32) -> Double {
    let span = box_span();
    var exact = geometry.exact_length;
    if index >= 3u {
        exact = geometry.exact_tilt;
    }
    let fraction = double_multiply(double_from_integer(i32(exact.low[index % 3u] >> 1u)), double_from_float(0x1p-31f));
    let share = entry_of(Upper(span[1] - span[0], (span[1] - span[0]).yzz), index);
    return double_multiply(double_add(double_from_integer(i32(exact.high[index % 3u])), fraction), double_from_float(share));
}

fn box_corner(axis: u32) -> f32 {
    return (geometry.origin + upper_apply(period_matrix(), box_span()[0]))[axis];
}

fn latest_virial(index: u32) -> f32 {
    return entry_of(latest.virial, index);
}

fn latest_energy() -> f32 {
    return latest.energy;
}

// Ends the run if a formula has no finite value.
fn finite(value: f32, failure: u32) -> f32 {
    if is_within(value, 0x1p127f) {
        return value;
    }
    halt_next(failure);
    return 0.0;
}

// A thermostat's temperature, unless the host imposes one that is not 0.
fn aimed_temperature(wanted: f32, imposed: f32, is_negative: u32) -> f32 {
    if wanted < 0.0 {
        halt_next(is_negative);
    }
    return select(max(wanted, 0.0), imposed, imposed > 0.0);
}

fn present_timestep() -> f32 {
    return this_system().timestep;
}

// The simulated time at a step, given by its low word, in a run whose timestep varies.
fn time_at(step: u32) -> Double {
    let since = double_multiply(double_from_integer(bitcast<i32>(step - tempo().step.x)), double_from_float(this_system().timestep));
    return double_add(double_from_bits(tempo().time), since);
}
