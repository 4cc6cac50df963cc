// The NEAREST neighbours that a search of neighbor_pass.wgsl has met. They are sorted after the search, when all threads do so together.

const ROOM = max(NEAREST + 4u, 24u);

// Each vector with its square, and its atom.
var<private> nearest: array<vec4<f32>, ROOM>;
var<private> nearest_atoms: array<u32, ROOM>;
// How many it has met in all, and how many of them it holds.
var<private> found: u32;
var<private> held: u32;
// None with a larger square can be among the nearest.
var<private> square_limit: f32 = 1e30;

// Of vectors of one length, the choice goes by their components, and not by the order in which they come.
fn is_nearer(a: vec4<f32>, b: vec4<f32>) -> bool {
    return a.w < b.w || (a.w == b.w && (a.x < b.x || (a.x == b.x && (a.y < b.y || (a.y == b.y && a.z < b.z)))));
}

// Puts the nearest first, and lets go of the rest.
fn sort_nearest() {
    for (var next = 1u; next < held; next++) {
        let bond = nearest[next];
        let other = nearest_atoms[next];
        var place = next;
        for (; place > 0u && is_nearer(bond, nearest[max(place, 1u) - 1u]); place--) {
            nearest[place] = nearest[place - 1u];
            nearest_atoms[place] = nearest_atoms[place - 1u];
        }
        nearest[place] = bond;
        nearest_atoms[place] = other;
    }
    held = min(held, NEAREST);
}

fn keep_if_near(other: u32, delta: vec3<f32>) {
    found++;
    if held == ROOM {
        sort_nearest();
        square_limit = nearest[max(held, 1u) - 1u].w;
    }
    let square = dot(delta, delta);
    if square <= square_limit {
        nearest[held] = vec4(delta, square);
        nearest_atoms[held] = other;
        held++;
    }
}

// Starts afresh, and leaves the nearest within a radius in order.
fn search_and_sort(atom: u32, radius: f32) {
    found = 0u;
    held = 0u;
    square_limit = 1e30;
    search(atom, radius);
    sort_nearest();
}

// Searches to `grid.radius` and, if that has too few atoms, to the potential's cutoff.
fn search_for_nearest(atom: u32, wanted: u32) {
    for (var turn = 0u; turn < 2u && found < wanted; turn++) {
        search_and_sort(atom, select(grid.radius, system.cutoff, turn == 1u));
    }
}
