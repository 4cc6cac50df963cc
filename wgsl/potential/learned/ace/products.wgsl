// ACE's densities from an atom's moments, and the gradient by those. The formulas are in `src/potential/learned/ace/`.

// Each pair of elements has a row with the square of its cutoff. Then each element has these.
const EMBEDDINGS = 0u;   // for each of three densities: w, m, and two numbers for F near 0, of which the first is −1 if F is not shifted
const CORE = 3u;         // E₀, and the switch P
const CHANNELS = 4u;     // the first row of its channels, and the end; then the same for its products of each rank from 2 on
const CENTRE_ROWS = 4u + HIGHEST_RANK;
// A product has a row of factors, two to a number in twelve bits each, and a row of weights.
var<storage, read> tables: array<vec4<f32>>;

var<private> moments: array<vec2<f32>, MOMENTS>;
var<private> gradients: array<vec2<f32>, MOMENTS>;

fn centre_row(centre: u32, row: u32) -> vec4<f32> {
    return tables[ELEMENTS * ELEMENTS + centre * CENTRE_ROWS + row];
}

fn factor_at(words: vec4<u32>, place: u32) -> u32 {
    return (words[place / 2u] >> (12u * (place % 2u))) & 0xfffu;
}

// The products cancel to a small part of their size, so they are summed exactly.
fn sum_products(centre: u32) -> vec3<f32> {
    var total = Sum();
    for (var rank = 2u; rank < HIGHEST_RANK + 1u; rank++) { // unrolled
        let rows = vec2<u32>(centre_row(centre, CHANNELS + rank - 1u).xy);
        for (var row = rows.x; row < rows.y; row += 2u) {
            let words = vec4<u32>(tables[row]);
            var value = as_factor(moments[factor_at(words, 0u) / 2u], factor_at(words, 0u));
            for (var place = 1u; place < rank; place++) { // unrolled
                value = times(value, as_factor(moments[factor_at(words, place) / 2u], factor_at(words, place)));
            }
            total = sum_add_unscaled(total, value.x * tables[row + 1u]);
            if row % 1024u < 2u {
                total = carried(total);
            }
        }
        total = carried(total);
    }
    return unscaled_value(total).xyz;
}

// Given the derivatives of the energy by the densities.
fn find_gradients(centre: u32, by_densities: vec3<f32>) {
    for (var rank = 2u; rank < HIGHEST_RANK + 1u; rank++) { // unrolled
        let rows = vec2<u32>(centre_row(centre, CHANNELS + rank - 1u).xy);
        for (var row = rows.x; row < rows.y; row += 2u) {
            let words = vec4<u32>(tables[row]);
            var values = array<vec2<f32>, HIGHEST_RANK>();
            // For each factor, the product of those before it.
            var before = array<vec2<f32>, HIGHEST_RANK + 1u>();
            before[0] = vec2(dot(tables[row + 1u].xyz, by_densities), 0.0);
            for (var place = 0u; place < rank; place++) { // unrolled
                values[place] = as_factor(moments[factor_at(words, place) / 2u], factor_at(words, place));
                before[place + 1u] = times(before[place], values[place]);
            }
            var after = vec2(1.0, 0.0);
            for (var later = 0u; later < rank; later++) { // unrolled
                let place = rank - 1u - later;
                gradients[factor_at(words, place) / 2u] += as_factor(times(before[place], after), factor_at(words, place) ^ 1u);
                after = times(after, values[place]);
            }
        }
    }
}

// w F and its slope.
fn embedding(row: vec4<f32>, density: f32) -> vec2<f32> {
    let m = row.y;
    if m == 1.0 {
        return row.x * vec2(density, 1.0);
    }
    let size = max(abs(density), 1e-20);
    var found = vec2(0.0);
    if row.z > 0.0 {
        let shifts = row.zw * exponential(-size);
        let raised = power(size + shifts.x, m);
        found = vec2(raised - shifts.y, m * raised / (size + shifts.x) * (1.0 - shifts.x) + shifts.y);
    } else {
        let scaled = min(1e6 * size, 10.0);
        let share = exponential(-scaled * scaled * scaled);
        let raised = power(size, m);
        found = mix(vec2(raised, m * raised / size), row.w * vec2(size, 1.0), share) - vec2(0.0, 3e6 * scaled * scaled * share * (row.w * size - raised));
    }
    return row.x * vec2(select(found.x, -found.x, density < 0.0), found.y);
}
