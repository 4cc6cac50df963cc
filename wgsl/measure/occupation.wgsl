// `compute voronoi/atom occupation`, for neighbor_pass.wgsl. The parameters are a tree of sites, as `SiteTree::rows` in
// src/neighbor/site_tree.rs lays it out, which a row with the group that gets values precedes.
//
// The first round leaves each atom's site in scratch, and counts the atoms at each site in the words after the planes.

const TREE = 1u;
const FIRST_NODE = TREE + 10u;

var<storage, read> tags: array<Tag>;

// Some consecutive nodes, and how far the point is from the box that they lie in, along each axis.
struct Branch {
    first: u32,
    end: u32,
    away: vec3<f32>,
}

var<private> nearest_node: u32;
var<private> least_square: f32 = 1e30;

fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>) {}

fn tree_matrix(first: u32) -> mat3x3<f32> {
    return mat3x3(parameter_floats(first).xyz, parameter_floats(first + 1u).xyz, parameter_floats(first + 2u).xyz);
}

fn search_tree(point: vec3<f32>) {
    var waiting: array<Branch, 32>;
    let outside = point - clamp(point, parameter_floats(TREE + 8u).xyz, parameter_floats(TREE + 9u).xyz);
    waiting[0] = Branch(0u, parameters[TREE].x, outside);
    for (var count = 1u; count > 0u;) {
        count--;
        var branch = waiting[count];
        while branch.first < branch.end && dot(branch.away, branch.away) < least_square {
            let middle = (branch.first + branch.end) / 2u;
            let delta = point - parameter_floats(FIRST_NODE + middle).xyz;
            if dot(delta, delta) < least_square {
                least_square = dot(delta, delta);
                nearest_node = middle;
            }
            let axis = parameters[FIRST_NODE + middle].w;
            let is_below = delta[axis] < 0.0;
            let beyond = select(branch.away, delta, vec3(axis) == vec3(0u, 1u, 2u));
            waiting[count] = Branch(select(branch.first, middle + 1u, is_below), select(middle, branch.end, is_below), beyond);
            count++;
            branch = Branch(select(middle + 1u, branch.first, is_below), select(branch.end, middle, is_below), branch.away);
        }
    }
}

fn count_word(node: u32) -> u32 {
    return word_of(COLUMNS, node);
}

// The atoms at the site that the atom with an id has had, if it has had one.
fn count_at_site_of(id: u32) -> u32 {
    let sites = parameters[TREE].x;
    var range = vec2(0u, sites);
    while range.y - range.x > 1u {
        let middle = (range.x + range.y) / 2u;
        range = select(vec2(range.x, middle), vec2(middle, range.y), parameters[FIRST_NODE + sites + middle].x <= id);
    }
    let entry = parameters[FIRST_NODE + sites + range.x];
    return select(0u, atomicLoad(&values[count_word(entry.y)]), entry.x == id);
}

fn analyse(atom: u32) {
    if ROUND == 0u {
        let is_periodic = (vec3(parameters[TREE].y) & vec3(1u, 2u, 4u)) != vec3(0u);
        let point = (this_system().geometry.origin - parameter_floats(TREE + 1u).xyz) + to_length(vec3<f32>(positions[atom].xyz));
        let periods = select(vec3(0.0), floor(tree_matrix(TREE + 5u) * point), is_periodic);
        for (var image = 0u; image < 27u; image++) {
            // The point itself comes first.
            let shift = vec3<f32>((vec3(image) / vec3(1u, 3u, 9u) + 1u) % 3u) - 1.0;
            if all(is_periodic | (shift == vec3(0.0))) {
                search_tree(point + tree_matrix(TREE + 2u) * (shift - periods));
            }
        }
        atomicStore(&values[word_of(0u, atom) + 1u], nearest_node);
        atomicAdd(&values[count_word(nearest_node)], 1u);
    } else if is_in(parameters[0].x, atom) {
        put(0u, atom, f32(count_at_site_of(tags[atom].id)));
        put(1u, atom, f32(atomicLoad(&values[count_word(atomicLoad(&values[word_of(0u, atom) + 1u]))])));
    }
}
