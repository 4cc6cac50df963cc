// A NEP model's parameters, and its network. The formulas are in `src/potential/learned/nep/`. A group is up to four n, as a vec4.

// The distance from which no pair has any ZBL.
override ZBL_REACH: f32;
// Whether all pairs have the same cutoffs.
override SHARES_CUTOFFS: bool;

// The rows of each centre and end.
const CUTOFFS = 0u;       // the squares of the longer and of the angular one, and the inverses of the radial and the angular one
const ZBL_SWITCH = 1u;
const ZBL_WEIGHTS = 2u;
const ZBL_RATES = 3u;
const RADIAL_ROWS = 4u;   // for each group and k, what T_k times the cutoff function is multiplied by
const ANGULAR_ROWS = RADIAL_ROWS + RADIAL_GROUPS * RADIAL_BASIS;
const PAIR_ROWS = ANGULAR_ROWS + ANGULAR_GROUPS * ANGULAR_BASIS;
// Then each element has a row for its offset, and for each neuron one for its bias and its output's weight, and those of its weights.
const NETWORK_ROWS = 1u + NEURONS * (1u + INPUT_ROWS);

var<storage, read> tables: array<vec4<f32>>;

fn first_row_of(centre: u32, end: u32) -> u32 {
    return select((centre * ELEMENTS + end) * PAIR_ROWS, 0u, ELEMENTS == 1u);
}

fn cutoffs_of(centre: u32, end: u32) -> vec4<f32> {
    return tables[select(first_row_of(centre, end), 0u, SHARES_CUTOFFS) + CUTOFFS];
}

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return cutoffs_of(centre, end).x;
}

// The radial groups, and then for each angular group its invariants. The network replaces each by the energy's derivative by it.
// `INPUT_PLACES` has the places of those numbers that are in use, in the order of the network's weights.
var<private> descriptors: array<vec4<f32>, DESCRIPTOR_ROWS>;

// Each weight is loaded once, for the energy and for its gradient.
fn run_network(centre: u32) -> f32 {
    let first = ELEMENTS * ELEMENTS * PAIR_ROWS + centre * NETWORK_ROWS;
    var inputs = array<vec4<f32>, INPUT_ROWS>();
    for (var input = 0u; input < INPUTS; input++) { // unrolled
        const place = INPUT_PLACES[input];
        inputs[input / 4u][input % 4u] = descriptors[place / 4u][place % 4u];
    }
    var energy = 0.0;
    var gradient = array<vec4<f32>, INPUT_ROWS>();
    for (var neuron = tick.zero; neuron < NEURONS; neuron++) {
        let own = first + 1u + neuron * (1u + INPUT_ROWS);
        var weights: array<vec4<f32>, INPUT_ROWS>;
        var sum = vec4(0.0);
        for (var row = 0u; row < INPUT_ROWS; row++) { // unrolled
            weights[row] = tables[own + 1u + row];
            sum += weights[row] * inputs[row];
        }
        // The built-in tanh may be coarse, or overflow.
        let x = dot(sum, vec4(1.0)) - tables[own].x;
        let small = exponential(-2.0 * abs(x));
        let inverse = 1.0 / (1.0 + small);
        energy += tables[own].y * sign(x) * (1.0 - small) * inverse;
        let slope = 4.0 * tables[own].y * small * inverse * inverse;
        for (var row = 0u; row < INPUT_ROWS; row++) { // unrolled
            gradient[row] += slope * weights[row];
        }
    }
    descriptors = array<vec4<f32>, DESCRIPTOR_ROWS>();
    for (var input = 0u; input < INPUTS; input++) { // unrolled
        const place = INPUT_PLACES[input];
        descriptors[place / 4u][place % 4u] = gradient[input / 4u][input % 4u];
    }
    return energy + tables[first].x;
}

// Goes through the basis functions T_k(x) S(r), each with its slope.
struct Basis {
    previous: vec2<f32>,
    present: vec2<f32>,
    // 2x, and its slope.
    twice: vec2<f32>,
}

fn first_basis(per_cutoff: f32, r: f32) -> Basis {
    let left = max(1.0 - r * per_cutoff, 0.0);
    let root = quarter_sine(left);
    let fading = root * vec2(root, -3.141592653589793 * per_cutoff * quarter_sine(1.0 - left));
    let x = vec2(2.0 * left * left - 1.0, -4.0 * left * per_cutoff);
    return Basis(product(x, fading), fading, 2.0 * x);
}

fn next_basis(basis: Basis) -> Basis {
    return Basis(basis.present, product(basis.twice, basis.present) - basis.previous, basis.twice);
}
