// What fixes' formulas read of the system as a whole, in a global hook.

fn entry_of(matrix: Upper, index: u32) -> f32 {
    return select(matrix.diagonal, matrix.shear, index >= 3u)[index % 3u];
}

// lx, ly, lz, xy, xz or yz.
fn box_edge(index: u32) -> f32 {
    return entry_of(box_matrix(), index);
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

// A thermostat's temperature, unless the host imposes one that is not 0.
fn aimed_temperature(wanted: f32, imposed: f32, is_negative: u32) -> f32 {
    if wanted < 0.0 {
        halt_next(is_negative);
    }
    return select(max(wanted, 0.0), imposed, imposed > 0.0);
}
