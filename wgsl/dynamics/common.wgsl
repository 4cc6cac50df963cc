// What both kinds of the step's kernels share: fixes' sums, small matrices, fixed-point vectors, and the pressure that barostats aim for.
// The structs are in src/dynamics/shared.rs.

// Whether the step sums the virial, and with it finds the extent of the atoms.
override STEP_VIRIAL: bool;
override STEP_EXTENT: bool;
override CELL_CHANGES: bool;
// Whether fixes add to the virial, and whether one changes the timestep.
override FIXES_ADD_VIRIAL: bool;
override TIMESTEP_VARIES: bool;
// Whether the simulation is in two dimensions.
override FLAT: bool;
// The bit of the group whose velocities follow the flow of the box as they are wrapped, or 0.
override FLOW_FOLLOWERS: u32;

// Some consecutive sums over atoms that a fix has asked for.
struct Sums {
    first: u32,
    count: u32,
}

// Some sums for output.
struct Reports {
    sums: Sums,
}

// Some maxima over atoms.
struct Maxima {
    first: u32,
}

// The place of `count` of some sums among all the sums. This test is made as the kernel is compiled.
fn place_among(sums: Sums, index: u32, count: u32) -> u32 {
    if index + count > sums.count {
        halt_next(PAST_ITS_SUMS);
    }
    return sums.first + index;
}

fn wide_sum(a: Wide, b: Wide) -> Wide {
    return Wide(a.low + b.low, a.high + b.high + vec3<u32>(a.low + b.low < a.low));
}

fn wide_add(sum: Wide, terms: vec3<f32>) -> Wide {
    let x = fixed_sum(vec2(sum.low.x, sum.high.x), fixed_from(terms.x));
    let y = fixed_sum(vec2(sum.low.y, sum.high.y), fixed_from(terms.y));
    let z = fixed_sum(vec2(sum.low.z, sum.high.z), fixed_from(terms.z));
    return Wide(vec3(x.x, y.x, z.x), vec3(x.y, y.y, z.y));
}

fn wide_value(wide: Wide) -> vec3<f32> {
    return vec3(fixed_to_float(vec2(wide.low.x, wide.high.x)), fixed_to_float(vec2(wide.low.y, wide.high.y)), fixed_to_float(vec2(wide.low.z, wide.high.z)));
}

fn wide_difference(a: Wide, b: Wide) -> vec3<f32> {
    return wide_value(Wide(a.low - b.low, a.high - b.high - vec3<u32>(a.low < b.low)));
}

fn target_pressure(aim: Target, ramp: f32) -> Upper {
    return Upper(mix(aim.start.diagonal, aim.stop.diagonal, ramp), mix(aim.start.shear, aim.stop.shear, ramp));
}

// For the matrices of the cell, which have no shear unless it is triclinic.
fn upper_times(a: Upper, b: Upper) -> Upper {
    if !TRICLINIC {
        return Upper(a.diagonal * b.diagonal, vec3(0.0));
    }
    let shear = a.diagonal.xxy * b.shear + a.shear * b.diagonal.yzz + vec3(0.0, a.shear.x * b.shear.z, 0.0);
    return Upper(a.diagonal * b.diagonal, shear);
}

fn upper_sum(a: Upper, b: Upper) -> Upper {
    return Upper(a.diagonal + b.diagonal, a.shear + b.shear);
}

fn upper_inverse(a: Upper) -> Upper {
    let diagonal = 1.0 / a.diagonal;
    let shear = -a.shear * diagonal.xxy * diagonal.yzz;
    return Upper(diagonal, vec3(shear.x, shear.y - shear.x * a.shear.z * diagonal.z, shear.z));
}

fn upper_apply(a: Upper, v: vec3<f32>) -> vec3<f32> {
    return a.diagonal * v + vec3(a.shear.x * v.y + a.shear.y * v.z, a.shear.z * v.z, 0.0);
}

fn symmetric_matrix(a: Upper) -> mat3x3<f32> {
    return mat3x3(a.diagonal.x, a.shear.x, a.shear.y, a.shear.x, a.diagonal.y, a.shear.z, a.shear.y, a.shear.z, a.diagonal.z);
}

fn sum_of_three(v: vec3<f32>) -> f32 {
    return v.x + v.y + v.z;
}

// The degrees of freedom of the atoms that a thermometer has read.
fn freedom_of(thermometer: Thermometer, heat: Heat) -> f32 {
    return max(thermometer.freedom + thermometer.freedom_per_atom * heat.count, 0.0);
}

// exp(x) − 1, accurate for the tiny arguments that thermostats and barostats have.
fn growth(x: vec3<f32>) -> vec3<f32> {
    return select(exp(x) - 1.0, x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x / 120.0)))), abs(x) < vec3(0.1));
}

// sqrt(1 + x) − 1, likewise.
fn root_growth(x: f32) -> f32 {
    return x / (1.0 + sqrt(max(1.0 + x, 0.0)));
}
