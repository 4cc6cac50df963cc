// Changing the cell, between stages. Positions are fractions of it, so the atoms follow at no cost.

// Copies of these parts of the system, which global hooks work on.
var<private> geometry: Geometry;
var<private> latest: Latest;
// What the latest `set_period` did.
var<private> latest_change: CellChange;

fn period_matrix() -> Upper {
    return Upper(geometry.edge * 0x1p32f, geometry.tilt * 0x1p32f);
}

fn set_period(origin: Wide, lengths: Wide, tilt: Wide) {
    let edges = Upper(wide_difference(lengths, geometry.exact_length), wide_difference(tilt, geometry.exact_tilt));
    latest_change = CellChange(wide_difference(origin, geometry.exact_origin), edges);
    var period = Upper(wide_value(lengths), vec3(0.0));
    var inverse = Upper(1.0 / period.diagonal, vec3(0.0));
    if TRICLINIC {
        period.shear = wide_value(tilt);
        inverse = upper_inverse(period);
    }
    geometry = Geometry(
        period.diagonal * 0x1p-32f,
        period.shear * 0x1p-32f,
        inverse.diagonal * 0x1p32f,
        inverse.shear * 0x1p32f,
        wide_value(origin),
        origin,
        lengths,
        tilt,
    );
}

// Strains each length, about a point, and adds to the tilts.
fn dilate(strain: vec3<f32>, fixed_point: vec3<f32>, tilt_change: vec3<f32>) {
    if !is_within(dot(strain, strain), 0.01) || !is_within(dot(tilt_change, tilt_change), 1e12) {
        halt_next(CELL_RUNAWAY);
        return;
    }
    var tilt = geometry.exact_tilt;
    if TRICLINIC {
        tilt = wide_add(tilt, tilt_change);
    }
    let origin = wide_add(geometry.exact_origin, (geometry.origin - fixed_point) * strain);
    set_period(origin, wide_add(geometry.exact_length, period_matrix().diagonal * strain), tilt);
}

// The box's lower and upper faces, as fractions of the period. Along a free axis they are not the period's.
fn box_span() -> mat2x3<f32> {
    let lower = this_system().lower;
    let upper = this_system().upper;
    if !STEP_EXTENT {
        return mat2x3(lower.floor, upper.floor);
    }
    let padding = this_system().padding / period_matrix().diagonal;
    return mat2x3(
        select(lower.floor, min(lower.floor, latest.lowest - padding), lower.follows > vec3(0.0)),
        select(upper.floor, max(upper.floor, latest.highest + padding), upper.follows > vec3(0.0)),
    );
}

fn box_matrix() -> Upper {
    let span = box_span();
    return upper_times(period_matrix(), Upper(span[1] - span[0], vec3(0.0)));
}

fn volume_of(edges: Upper) -> f32 {
    return edges.diagonal.x * edges.diagonal.y * select(edges.diagonal.z, 1.0, FLAT);
}

// Pressure × volume, from the motion and the latest virial.
fn coupled_stress(aim: Target, motion: Upper) -> Upper {
    let kinetic = Upper(aim.terms.x * motion.diagonal, aim.terms.x * motion.shear);
    let virial = Upper(aim.terms.y * latest.virial.diagonal, aim.terms.y * latest.virial.shear);
    let diagonal = kinetic.diagonal + virial.diagonal;
    let mean = dot(diagonal, aim.coupled) / max(sum_of_three(aim.coupled), 1.0);
    return Upper(select(diagonal, vec3(mean), aim.coupled > vec3(0.0)), kinetic.shear + virial.shear);
}

// Returns how much the cell has used of the skin, and halts if the encoding or the mesh of charges no longer serves.
fn check_cell() -> f32 {
    let strain = upper_times(Upper(geometry.edge, geometry.tilt), Upper(this_system().listed_edge, this_system().listed_tilt));
    // Gershgorin's bound on the smallest eigenvalue of the strain's symmetric part.
    let shear = abs(strain.shear);
    let least = strain.diagonal - 0.5 * (shear.xxy + shear.yzz);
    let edge = geometry.edge * 0x1p32f;
    let tilt = geometry.tilt * 0x1p32f;
    let lengths = vec3(edge.x, length(vec2(tilt.x, edge.y)), length(vec3(tilt.yz, edge.z)));
    let is_thin = words_per_width(geometry) * this_system().thinnest > vec3(0x1p32f);
    if any(is_thin | (lengths < this_system().shortest) | (lengths > this_system().longest)) {
        halt_next(OUTGROWN);
    }
    if TRICLINIC && any(abs(geometry.tilt) > this_system().flip_limit * geometry.edge.xxy) {
        halt_next(TOO_SKEWED);
    }
    return max(1.0 - min(min(least.x, least.y), least.z), 0.0);
}
