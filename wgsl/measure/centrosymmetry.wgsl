// `compute centro/atom`, for neighbor_pass.wgsl and nearest.wgsl. See src/measure/computes/centrosymmetry.rs.

// The pairs of neighbours that are most nearly opposite: the square of the sum of their vectors, and their ranks.
struct Opposites {
    square: f32,
    ranks: u32,
}

var<private> best: array<Opposites, NEAREST / 2u + 1u>;

fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>) {
    keep_if_near(other, delta);
}

fn unit_or_zero(vector: vec3<f32>) -> vec3<f32> {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-30));
}

fn axis_of(pair: Opposites) -> vec3<f32> {
    return unit_or_zero(nearest[pair.ranks / NEAREST].xyz - nearest[pair.ranks % NEAREST].xyz);
}

fn put_vector(first: u32, atom: u32, vector: vec3<f32>) {
    put(first, atom, vector.x);
    put(first + 1u, atom, vector.y);
    put(first + 2u, atom, vector.z);
}

fn analyse(atom: u32) {
    search_for_nearest(atom, NEAREST);
    if found < NEAREST {
        return;
    }
    var kept = 0u;
    for (var one = 0u; one < NEAREST; one++) {
        for (var other = one + 1u; other < NEAREST; other++) {
            let sum = nearest[one].xyz + nearest[other].xyz;
            let square = dot(sum, sum);
            var place = kept;
            for (; place > 0u && square < best[max(place, 1u) - 1u].square; place--) {
                best[place] = best[place - 1u];
            }
            best[place] = Opposites(square, one * NEAREST + other);
            kept = min(kept + 1u, NEAREST / 2u);
        }
    }
    var total = 0.0;
    for (var rank = 0u; rank < kept; rank++) {
        total += best[rank].square;
    }
    put(0u, atom, total);
    if COLUMNS > 1u {
        let axes = mat2x3(axis_of(best[0]), axis_of(best[min(kept - 1u, 1u)]));
        put_vector(1u, atom, axes[0]);
        put_vector(4u, atom, axes[1]);
        put_vector(7u, atom, unit_or_zero(cross(axes[0], axes[1])));
    }
}
