// NEP's radial descriptors. The basis functions are summed for each element of the neighbours, and the coefficients applied once.

// Those sums, and later what each basis function is multiplied by in the energy.
var<private> basis_sums: array<array<vec4<i32>, BASIS_ROWS>, ELEMENTS>;
var<private> neighbors_of: array<u32, ELEMENTS>;

// With a few elements, all are HELD here while the neighbours go by. No index into these is computed, so they stay in registers.
var<private> held_sums: array<array<vec4<i32>, BASIS_ROWS>, ELEMENTS>;
var<private> held_neighbors: array<u32, ELEMENTS>;

fn add_to_radial(centre: u32, element: u32, r: f32) {
    var basis = first_basis(cutoffs_of(centre, element).z, r);
    for (var row = 0u; row < BASIS_ROWS; row++) { // unrolled
        let second = next_basis(basis);
        let third = next_basis(second);
        let fourth = next_basis(third);
        // They are halved, so that twice as many fit.
        let bits = small_bits4(0.5 * vec4(basis.present.x, second.present.x, third.present.x, fourth.present.x));
        for (var held = 0u; held < HELD; held++) { // unrolled
            held_sums[held][row] += bits * i32(element == held);
        }
        if HELD == 0u {
            basis_sums[element][row] += bits;
        }
        basis = next_basis(fourth);
    }
    for (var held = 0u; held < HELD; held++) { // unrolled
        held_neighbors[held] += u32(element == held);
    }
    if HELD == 0u {
        neighbors_of[element]++;
    }
}

// Every thread must call it.
fn describe_radial(site: Site, centre: u32) {
    for (var held = 0u; held < HELD; held++) { // unrolled
        basis_sums[held] = held_sums[held];
        neighbors_of[held] = held_neighbors[held];
    }
    var groups = array<vec4<f32>, RADIAL_GROUPS>();
    for (var element = 0u; element < ELEMENTS; element++) {
        var sums = array<vec4<f32>, BASIS_ROWS>();
        for (var row = 0u; row < BASIS_ROWS; row++) { // unrolled
            sums[row] = 2.0 * small_total(site, basis_sums[element][row], neighbors_of[element]);
        }
        let first = first_row_of(centre, element) + RADIAL_ROWS;
        for (var group = 0u; group < RADIAL_GROUPS; group++) { // unrolled
            for (var k = 0u; k < RADIAL_BASIS; k++) { // unrolled
                groups[group] += tables[first + group * RADIAL_BASIS + k] * sums[k / 4u][k % 4u];
            }
        }
    }
    for (var group = 0u; group < RADIAL_GROUPS; group++) { // unrolled
        descriptors[group] = groups[group];
    }
}

// After the network.
fn prepare_radial_slopes(centre: u32) {
    for (var element = 0u; element < ELEMENTS; element++) {
        let first = first_row_of(centre, element) + RADIAL_ROWS;
        var weights = array<f32, 4u * BASIS_ROWS>();
        for (var group = 0u; group < RADIAL_GROUPS; group++) { // unrolled
            for (var k = 0u; k < RADIAL_BASIS; k++) { // unrolled
                weights[k] += dot(tables[first + group * RADIAL_BASIS + k], descriptors[group]);
            }
        }
        for (var row = 0u; row < BASIS_ROWS; row++) { // unrolled
            basis_sums[element][row] = bitcast<vec4<i32>>(vec4(weights[4u * row], weights[4u * row + 1u], weights[4u * row + 2u], weights[4u * row + 3u]));
        }
    }
}

// The energy's derivative by a neighbour's distance, through the radial descriptors.
fn radial_slope(centre: u32, element: u32, r: f32) -> f32 {
    var basis = first_basis(cutoffs_of(centre, element).z, r);
    let weights = basis_sums[element];
    var slope = 0.0;
    for (var k = 0u; k < RADIAL_BASIS; k++) { // unrolled
        slope += bitcast<f32>(weights[k / 4u][k % 4u]) * basis.present.y;
        basis = next_basis(basis);
    }
    return slope;
}
