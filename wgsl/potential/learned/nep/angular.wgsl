// NEP's moments and their invariants, one group at a time, so that a group's moments stay in registers while its bonds go by.

// For each term of an invariant, `MONOMIAL_FACTORS` has three factors and the invariant's place, and `MONOMIAL_WEIGHTS` a weight.

// A moment of each n of a group.
struct Moments {
    real: vec4<f32>,
    imaginary: vec4<f32>,
}

var<private> moments: array<array<Moments, HARMONICS>, ANGULAR_GROUPS>;

// A group has WIDTH of the four numbers. These two leave the others out, so that a compiler can drop all the work for them.
fn group_total(site: Site, bits: vec4<i32>) -> vec4<f32> {
    return select(vec4(0.0), small_total(site, bits, bonds_kept), vec4(WIDTH) > vec4(0u, 1u, 2u, 3u));
}

fn group_dot(a: vec4<f32>, b: vec4<f32>) -> f32 {
    return select(select(dot(a.xy, b.xy), dot(a.xyz, b.xyz), WIDTH == 3u), dot(a, b), WIDTH == 4u);
}

// The g_n of a group, and their slopes.
fn angular_functions(centre: u32, bond: KeptBond, group: u32) -> mat2x4<f32> {
    let first = first_row_of(centre, bond.element);
    var basis = first_basis(cutoffs_of(centre, bond.element).w, bond.r);
    var functions = mat2x4<f32>();
    for (var k = 0u; k < ANGULAR_BASIS; k++) { // unrolled
        let weights = tables[first + ANGULAR_ROWS + group * ANGULAR_BASIS + k];
        functions += mat2x4(weights * basis.present.x, weights * basis.present.y);
        basis = next_basis(basis);
    }
    return functions;
}

fn factor_of(moment: Moments, factor: u32) -> Moments {
    return Moments(moment.real, select(moment.imaginary, -moment.imaginary, factor % 2u == 1u));
}

fn multiply(a: Moments, b: Moments) -> Moments {
    return Moments(a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real);
}

// Every thread must call it.
fn describe_group(site: Site, centre: u32, group: u32) {
    var real = array<vec4<i32>, HARMONICS>();
    var imaginary = array<vec4<i32>, HARMONICS>();
    for (var slot = 0u; slot < bonds_kept; slot++) {
        let bond = kept_bond(site, slot);
        let g = angular_functions(centre, bond, group)[0];
        set_direction(bond.direction);
        for (var l = 1u; l < DEGREE + 1u; l++) { // unrolled
            real[harmonic_place(l, 0u)] += small_bits4(g * harmonic(l, 0u).x);
            for (var m = 1u; m < l + 1u; m++) { // unrolled
                real[harmonic_place(l, m)] += small_bits4(g * harmonic(l, m).x);
                imaginary[harmonic_place(l, m)] += small_bits4(g * harmonic(l, m).y);
            }
        }
    }
    var own = array<Moments, HARMONICS>();
    own[0].real = vec4(1.0);
    for (var l = 1u; l < DEGREE + 1u; l++) { // unrolled
        own[harmonic_place(l, 0u)].real = group_total(site, real[harmonic_place(l, 0u)]);
        moments[group][harmonic_place(l, 0u)].real = own[harmonic_place(l, 0u)].real;
        for (var m = 1u; m < l + 1u; m++) { // unrolled
            let place = harmonic_place(l, m);
            own[place] = Moments(group_total(site, real[place]), group_total(site, imaginary[place]));
            moments[group][place] = own[place];
        }
    }
    var invariants = array<vec4<f32>, INVARIANTS>();
    for (var index = 0u; index < MONOMIALS; index++) { // unrolled
        const term = MONOMIAL_FACTORS[index];
        let pair = multiply(factor_of(own[term.x / 2u], term.x), factor_of(own[term.y / 2u], term.y));
        invariants[term.w] += MONOMIAL_WEIGHTS[index] * multiply(pair, factor_of(own[term.z / 2u], term.z)).real;
    }
    if FIVE_BODY != 0u {
        invariants[FIVE_BODY] = invariants[0] * invariants[0];
    }
    // The place of l = 0 keeps q_1, which the network overwrites.
    moments[group][0].real = invariants[0];
    for (var place = 0u; place < INVARIANTS; place++) { // unrolled
        descriptors[RADIAL_GROUPS + group * INVARIANTS + place] = invariants[place];
    }
}

// Adds to a gradient by one factor of a product, given the product of the others.
fn with_gradient(gradient: Moments, factor: u32, weight: vec4<f32>, others: Moments) -> Moments {
    return Moments(gradient.real + weight * others.real, gradient.imaginary + weight * factor_of(others, factor ^ 1u).imaginary);
}

// After the network.
fn pull_through_group(site: Site, centre: u32, group: u32) {
    var own = array<Moments, HARMONICS>();
    own[0].real = vec4(1.0);
    for (var l = 1u; l < DEGREE + 1u; l++) { // unrolled
        own[harmonic_place(l, 0u)].real = moments[group][harmonic_place(l, 0u)].real;
        for (var m = 1u; m < l + 1u; m++) { // unrolled
            own[harmonic_place(l, m)] = moments[group][harmonic_place(l, m)];
        }
    }
    var slopes = array<vec4<f32>, INVARIANTS>();
    for (var place = 0u; place < INVARIANTS; place++) { // unrolled
        slopes[place] = descriptors[RADIAL_GROUPS + group * INVARIANTS + place];
    }
    if FIVE_BODY != 0u {
        slopes[0] += 2.0 * slopes[FIVE_BODY] * moments[group][0].real;
    }
    var gradients = array<Moments, HARMONICS>();
    for (var index = 0u; index < MONOMIALS; index++) { // unrolled
        const term = MONOMIAL_FACTORS[index];
        let weight = MONOMIAL_WEIGHTS[index] * slopes[term.w];
        let a = factor_of(own[term.x / 2u], term.x);
        let b = factor_of(own[term.y / 2u], term.y);
        let c = factor_of(own[term.z / 2u], term.z);
        gradients[term.x / 2u] = with_gradient(gradients[term.x / 2u], term.x, weight, multiply(b, c));
        gradients[term.y / 2u] = with_gradient(gradients[term.y / 2u], term.y, weight, multiply(a, c));
        gradients[term.z / 2u] = with_gradient(gradients[term.z / 2u], term.z, weight, multiply(a, b));
    }

    for (var slot = 0u; slot < bonds_kept; slot++) {
        let bond = kept_bond(site, slot);
        let g = angular_functions(centre, bond, group);
        set_direction(bond.direction);
        var along = vec4(0.0);
        var order = vec4(0.0);
        for (var l = 1u; l < DEGREE + 1u; l++) { // unrolled
            along += gradients[harmonic_place(l, 0u)].real * harmonic(l, 0u).x;
            order = with_order(order, l, 0u, vec2(group_dot(g[0], gradients[harmonic_place(l, 0u)].real), 0.0));
        }
        var turn = order_gradient(order, 0u);
        for (var m = 1u; m < DEGREE + 1u; m++) { // unrolled
            order = vec4(0.0);
            for (var l = m; l < DEGREE + 1u; l++) { // unrolled
                let gradient = gradients[harmonic_place(l, m)];
                along += gradient.real * harmonic(l, m).x + gradient.imaginary * harmonic(l, m).y;
                order = with_order(order, l, m, vec2(group_dot(g[0], gradient.real), group_dot(g[0], gradient.imaginary)));
            }
            turn += order_gradient(order, m);
        }
        pull_bond(site, slot, bond, group_dot(g[1], along), turn);
    }
}
