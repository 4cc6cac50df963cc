// SNAP for sites.wgsl. It takes one row m of all the matrices at a time, whose entries stay in registers while the bonds go by.

// The largest weight of an element, `rfac0`, `rmin0` and `switchflag`.
override HEAVIEST: f32;
override ANGLE_FACTOR: f32;
override START: f32;
override SWITCHES: bool;

fn pair_cutoff(centre: u32, end: u32) -> f32 {
    return element_row(centre, 0u).x + element_row(end, 0u).x;
}

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return pair_cutoff(centre, end) * pair_cutoff(centre, end);
}

fn meet_neighbor(centre: u32, end: End) -> bool {
    return true;
}

// A bond as an element of SU(2).
struct Rotation {
    a: vec2<f32>,
    b: vec2<f32>,
    // cos θ and sin θ, and θ's slope.
    phase: vec2<f32>,
    rate: f32,
    // w S over the heaviest weight.
    weight: vec2<f32>,
}

fn rotation_of(centre: u32, bond: KeptBond) -> Rotation {
    let cutoff = pair_cutoff(centre, bond.element);
    let per_width = 1.0 / (cutoff - START);
    let way = ANGLE_FACTOR * (bond.r - START) * per_width;
    // Under rmin0, θ is negative, and may be past −π.
    let within = way - 2.0 * round(0.5 * way);
    let half = vec2(quarter_sine(1.0 - abs(within)), quarter_sine(within));
    let phase = times(half, half);
    let axis = phase.y * bond.direction;
    let fading = select(vec2(1.0, 0.0), cosine_switch(vec2(cutoff, per_width), bond.r), SWITCHES);
    return Rotation(vec2(phase.x, axis.z), axis.yx, phase, 3.141592653589793 * ANGLE_FACTOR * per_width, element_row(bond.element, 0u).y * fading);
}

// The coefficients of a row's polynomial at one J, from entry 1 on. Entry 0 is 0.
var<private> polynomial: array<vec2<f32>, HIGHEST + 2u>;

// The factor, as a constant and a linear coefficient, that takes a row's polynomial to a J from the one below.
fn step_to(level: u32, row: u32, rotation: Rotation) -> vec4<f32> {
    return select(vec4(rotation.a, rotation.b), vec4(-rotation.b.x, rotation.b.y, rotation.a.x, -rotation.a.y), row >= level);
}

fn entry_of(level: u32, column: u32) -> u32 {
    return level * (level + 1u) / 2u + column;
}

// √binomial(J, m) for each J. `COLUMN_NORMS` has the inverse of the same for each column.
fn row_norms(row: u32) -> array<f32, HIGHEST + 1u> {
    var norms = array<f32, HIGHEST + 1u>();
    norms[0] = 1.0;
    for (var level = 1u; level < HIGHEST + 1u; level++) { // unrolled
        norms[level] = select(1.0, norms[level - 1u] * length_and_inverse(f32(level) / f32(max(level, row + 1u) - row)).x, level > row);
    }
    return norms;
}

// Every thread must call it.
fn sum_row(site: Site, centre: u32, row: u32) {
    var sums = array<vec2<i32>, 2u * ENTRY_PAIRS>();
    let norms = row_norms(row);
    for (var slot = 0u; slot < bonds_kept; slot++) {
        let rotation = rotation_of(centre, kept_bond(site, slot));
        polynomial = array<vec2<f32>, HIGHEST + 2u>();
        polynomial[1] = vec2(0.99 * rotation.weight.x, 0.0);
        sums[0] += vec2(small_bits(polynomial[1].x), THREE);
        for (var level = 1u; level < HIGHEST + 1u; level++) { // unrolled
            let factor = step_to(level, row, rotation);
            for (var below = 0u; below < level + 1u; below++) { // unrolled
                let column = level - below;
                polynomial[column + 1u] = next_coefficient(factor, level, column);
                let entry = norms[level] * COLUMN_NORMS[level * (level + 3u) / 2u - below] * polynomial[column + 1u];
                sums[entry_of(level, column)] += vec2(small_bits(entry.x), small_bits(entry.y));
            }
        }
    }
    for (var pair = 0u; pair < ENTRY_PAIRS; pair++) { // unrolled
        let totals = HEAVIEST / 0.99 * small_total(site, vec4(sums[2u * pair], sums[2u * pair + 1u]), bonds_kept);
        moments[row * ROW_ENTRIES + 2u * pair] = totals.xy;
        moments[row * ROW_ENTRIES + 2u * pair + 1u] = totals.zw;
    }
    for (var level = 2u * row; level <= HIGHEST; level++) {
        moments[row * ROW_ENTRIES + entry_of(level, row)].x += 1.0;
    }
}

// One coefficient of the polynomial times a factor. They must be replaced from the highest down.
fn next_coefficient(factor: vec4<f32>, level: u32, column: u32) -> vec2<f32> {
    if column == 0u {
        return times(factor.xy, polynomial[1]);
    }
    if column == level {
        return times(factor.zw, polynomial[column]);
    }
    return times(factor.xy, polynomial[column + 1u]) + times(factor.zw, polynomial[column]);
}

// A change of g by a factor 1 + i ε · σ changes each row's polynomial by the generators of SU(2), which only shift its powers.
fn pull_through_row(site: Site, centre: u32, row: u32) {
    // The conjugates of the gradients by the coefficients, from entry 1 on.
    var weights = array<vec2<f32>, ROW_ENTRIES + 2u>();
    let norms = row_norms(row);
    for (var level = 0u; level < HIGHEST + 1u; level++) { // unrolled
        for (var column = 0u; column < level + 1u; column++) { // unrolled
            let entry = entry_of(level, column);
            weights[entry + 1u] = HEAVIEST * norms[level] * COLUMN_NORMS[level * (level + 1u) / 2u + column] * vec2(1.0, -1.0) * gradients[row * ROW_ENTRIES + entry];
        }
    }
    for (var slot = 0u; slot < bonds_kept; slot++) {
        let bond = kept_bond(site, slot);
        let rotation = rotation_of(centre, bond);
        polynomial = array<vec2<f32>, HIGHEST + 2u>();
        polynomial[1] = vec2(1.0, 0.0);
        var same = vec2(weights[1].x, 0.0);
        var up = vec2(0.0);
        var down = vec2(0.0);
        for (var level = 1u; level < HIGHEST + 1u; level++) { // unrolled
            let factor = step_to(level, row, rotation);
            for (var below = 0u; below < level + 1u; below++) { // unrolled
                let column = level - below;
                let coefficient = next_coefficient(factor, level, column);
                polynomial[column + 1u] = coefficient;
                same += vec2(1.0, f32(column) - f32(below)) * times(weights[entry_of(level, column) + 1u], coefficient);
                if below > 0u {
                    up += times(weights[entry_of(level, column) + 2u], f32(below) * coefficient);
                }
                if column > 0u {
                    down += times(weights[entry_of(level, column)], f32(column) * coefficient);
                }
            }
        }
        let torque = rotation.weight.x * vec3(-up.y - down.y, up.x - down.x, same.y);
        let turn = rotation.phase.y * (rotation.phase.x * torque + rotation.phase.y * cross(torque, bond.direction));
        pull_bond(site, slot, bond, rotation.weight.y * same.x + rotation.rate * dot(torque, bond.direction), turn);
    }
}

fn site_energy(site: Site, centre: u32) -> f32 {
    // The zeros keep compilers from making a copy of the code for each row.
    for (var row = tick.zero; row <= HIGHEST / 2u; row++) {
        sum_row(site, centre, row);
    }
    let energy = energy_and_gradients(centre);
    for (var row = tick.zero; goes_backwards() && row <= HIGHEST / 2u; row++) {
        pull_through_row(site, centre, row);
    }
    return energy;
}

fn last_stretch(centre: u32, bond: KeptBond, bonds: bool) -> f32 {
    return 0.0;
}
