// `compute entropy/atom`, for neighbor_pass.wgsl. See src/measure/computes/entropy.rs. The first parameters are σ, the cutoff, and
// that of the average, which a second round takes. With LOCAL the density is that within `grid.radius`.

// Gaussians are summed as integers, so that the order of the neighbours does not matter.
const UNITS = 0x1p20f;
const PI = 3.14159265;

var<private> heights: array<u32, SAMPLES>;
var<private> neighbors: u32;
var<private> total: Sum;

fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>) {
    let r = length(delta);
    if ROUND == 1u {
        total = sum_add(total, vec4(bitcast<f32>(atomicLoad(&values[word_of(0u, other) + 1u]))));
        neighbors++;
        return;
    }
    neighbors += u32(r < grid.radius);
    let place = r / parameter_floats(0u).x;
    for (var index = max(u32(place), 3u) - 3u; index < min(u32(place) + 4u, SAMPLES) && r < parameter_floats(0u).y; index++) {
        heights[index] += u32(UNITS * exponential(-0.5 * (place - f32(index)) * (place - f32(index))) + 0.5);
    }
}

fn analyse(atom: u32) {
    let sizes = parameter_floats(0u);
    search(atom, select(max(sizes.y, f32(LOCAL) * grid.radius), sizes.z, ROUND == 1u));
    if ROUND == 1u {
        put(0u, atom, (sum_value(total).x + bitcast<f32>(atomicLoad(&values[word_of(0u, atom) + 1u]))) / f32(neighbors + 1u));
        return;
    }
    let edges = this_system().geometry.edge * 0x1p32f * (this_system().upper.floor - this_system().lower.floor);
    let mean = f32(this_system().atoms) / (edges.x * edges.y * edges.z);
    let density = select(mean, f32(neighbors) / (4.0 / 3.0 * PI * grid.radius * grid.radius * grid.radius), LOCAL == 1u);
    var integral = 0.0;
    for (var index = 0u; index < SAMPLES; index++) {
        let square = f32(index * index) * sizes.x * sizes.x;
        let g = f32(heights[index]) / max(UNITS * 4.0 * PI * density * sqrt(2.0 * PI) * sizes.x * square, 1e-20);
        if index > 0u {
            integral += select(1.0, 0.5, index + 1u == SAMPLES) * square * (1.0 + g * (logarithm(max(g, 1e-10)) - 1.0));
        }
    }
    let entropy = -2.0 * PI * density * sizes.x * integral;
    atomicStore(&values[word_of(0u, atom) + 1u], bitcast<u32>(entropy));
    put(0u, atom, entropy);
}
