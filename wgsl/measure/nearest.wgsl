// The NEAREST neighbours that a search of neighbor_pass.wgsl has met, the nearest first.

// Each vector with its square, and its atom.
var<private> nearest: array<vec4<f32>, max(NEAREST, 1u)>;
var<private> nearest_atoms: array<u32, max(NEAREST, 1u)>;
// How many it has met in all. Set it to 0 to start again.
var<private> found: u32;

// Of vectors of one length, the choice goes by their components, and not by the order in which they come.
fn is_nearer(a: vec4<f32>, b: vec4<f32>) -> bool {
    return a.w < b.w || (a.w == b.w && (a.x < b.x || (a.x == b.x && (a.y < b.y || (a.y == b.y && a.z < b.z)))));
}

fn keep_if_near(other: u32, delta: vec3<f32>) {
    let bond = vec4(delta, dot(delta, delta));
    var place = min(found, NEAREST);
    found++;
    for (; place > 0u && is_nearer(bond, nearest[max(place, 1u) - 1u]); place--) {
        if place < NEAREST {
            nearest[place] = nearest[place - 1u];
            nearest_atoms[place] = nearest_atoms[place - 1u];
        }
    }
    if place < NEAREST {
        nearest[place] = bond;
        nearest_atoms[place] = other;
    }
}

// Searches to `grid.radius` and, if that has too few atoms, to the potential's cutoff.
fn search_for_nearest(atom: u32, wanted: u32) {
    for (var turn = 0u; turn < 2u && found < wanted; turn++) {
        found = 0u;
        search(atom, select(grid.radius, system.cutoff, turn == 1u));
    }
}
