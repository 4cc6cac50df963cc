// Reading a thermometer from the sums of thermometer_atoms.wgsl.

fn read_heat(thermometer: Thermometer, first: u32, detail: u32) -> Heat {
    let momentum = sum3(first + 6u);
    let drift = momentum * thermometer.inverse_mass;
    var diagonal = sum3(first) - momentum * drift;
    if detail == TRACE {
        diagonal = vec3(sum_of_three(diagonal) / 3.0);
    }
    return Heat(Upper(diagonal, sum3(first + 3u) - momentum.xxy * drift.yzz), drift);
}
