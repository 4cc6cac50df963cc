// SNAP's energy from an atom's moments, and its gradient by them. The formulas are in `src/potential/learned/snap/`.

override QUADRATIC: bool;

// Each element has a row for its half of a cutoff, its weight over the heaviest, and β₀; one for each B, with its β, what is taken off
// it, what it is then multiplied by, and where its blocks end; and the rows of α.
// A block is four rows, and is part of the gradient of one B by one moment. It has seven terms, each of two factors in a word and
// a weight; then that moment, and whether the block is the last for it.
var<storage, read> tables: array<vec4<u32>>;

// Each row m of the matrices has its entries for every J in turn.
const MOMENTS = (HIGHEST / 2u + 1u) * ROW_ENTRIES;
const STRIDE = 4u;
const DESCRIPTOR_ROWS = (DESCRIPTORS + 3u) / 4u;

var<private> moments: array<vec2<f32>, MOMENTS + 1u>;
var<private> gradients: array<vec2<f32>, MOMENTS>;
var<private> descriptors: array<f32, 4u * DESCRIPTOR_ROWS>;

fn element_row(element: u32, row: u32) -> vec4<f32> {
    return bitcast<vec4<f32>>(tables[select(element * ELEMENT_ROWS, 0u, ELEMENTS == 1u) + row]);
}

fn term_value(term: vec2<u32>) -> vec2<f32> {
    let a = as_factor(moments[(term.x & 0xffffu) / 2u], term.x);
    return bitcast<f32>(term.y) * times(a, as_factor(moments[term.x >> 17u], term.x >> 16u));
}

fn rows_at(row: u32) -> array<vec4<u32>, STRIDE> {
    return array(tables[row], tables[row + 1u], tables[row + 2u], tables[row + 3u]);
}

// Row `index` of α B.
fn curvature(centre: u32, index: u32) -> f32 {
    var total = vec4(0.0);
    for (var row = 0u; QUADRATIC && row < DESCRIPTOR_ROWS; row++) {
        let others = vec4(descriptors[4u * row], descriptors[4u * row + 1u], descriptors[4u * row + 2u], descriptors[4u * row + 3u]);
        total += element_row(centre, 1u + DESCRIPTORS + index * DESCRIPTOR_ROWS + row) * others;
    }
    return dot(total, vec4(1.0));
}

// A quadratic model needs every B before any gradient, and so goes through the terms twice.
fn energy_and_gradients(centre: u32) -> f32 {
    var energy = 0.0;
    for (var turn = select(1u, tick.zero, QUADRATIC); turn < 2u; turn++) {
        var row = ELEMENTS * ELEMENT_ROWS;
        // Each block is asked for a turn early.
        var ahead = rows_at(row);
        for (var index = 0u; index < DESCRIPTORS; index++) {
            let own = element_row(centre, 1u + index);
            var curved = 0.0;
            if turn == 1u {
                curved = curvature(centre, index);
            }
            let slope = own.z * (own.x + curved);
            var thrice = 0.0;
            var gradient = vec2(0.0);
            for (; f32(row) < own.w; row += STRIDE) {
                let present = ahead;
                ahead = rows_at(row + STRIDE);
                gradient += (term_value(present[0].xy) + term_value(present[0].zw)) + (term_value(present[1].xy) + term_value(present[1].zw))
                    + (term_value(present[2].xy) + term_value(present[2].zw)) + term_value(present[3].xy);
                if present[3].w != 0u {
                    let moment = present[3].z;
                    // B is of the third degree.
                    thrice += dot(gradient, moments[moment]);
                    if turn == 1u {
                        gradients[moment] += slope * gradient;
                    }
                    gradient = vec2(0.0);
                }
            }
            let descriptor = own.z * (thrice / 3.0 - own.y);
            if turn == 0u {
                descriptors[index] = descriptor;
            } else {
                energy += descriptor * (own.x + 0.5 * curved);
            }
        }
    }
    return energy + element_row(centre, 0u).z;
}
