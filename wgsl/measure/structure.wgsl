// `compute structure/atom`, for neighbor_pass.wgsl, nearest.wgsl and common_neighbors.wgsl. See src/measure/computes/structure.rs.
//
// The first round looks for the structures of metals, and leaves each atom's four nearest neighbours in the planes from 1 on. The
// second looks for diamond among the rest. The first parameter is the group that gets values.

const CUBIC_DIAMOND = 5u;
// From the length of a bond to half way to the second shell of fcc, and to two thirds of that way.
const HALF_WAY = 1.2071068;
const LONGEST_BOND = 1.2761424;

fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>) {
    keep_if_near(other, delta);
}

// The mean length of the first 12 vectors, or of the first 14 as if all were of bcc's second shell.
fn scale_of(count: u32) -> f32 {
    var total = 0.0;
    for (var rank = 0u; rank < count; rank++) {
        total += sqrt(nearest[rank].w) * select(1.0, 1.1547005, count == 14u && rank < 8u);
    }
    return total / f32(count);
}

fn adaptive(count: u32) -> u32 {
    let cutoff = HALF_WAY * scale_of(count);
    return pattern(count, cutoff * cutoff, false);
}

// The squares of a neighbour's distances to its fourth to seventh nearest among the others.
fn shell_edges(one: u32, count: u32) -> vec4<f32> {
    var first = vec3(1e30);
    var rest = vec4(1e30);
    for (var other = 0u; other < count; other++) {
        let square = select(square_between(one, other), 1e30, other == one);
        rest = min(rest, max(vec4(first.z, rest.xyz), vec4(square)));
        first = min(first, max(vec3(0.0, first.xy), vec3(square)));
    }
    return rest;
}

var<private> edges: array<vec4<f32>, 14>;

// The squares of the cutoffs between which each of 12 neighbours has four bonds, each has five, or six of 14 have four and the rest six.
fn interval_for(candidate: u32) -> vec2<f32> {
    let count = select(12u, 14u, candidate == 2u);
    for (var one = 0u; one < count && candidate != 1u; one++) {
        edges[one] = shell_edges(one, count);
    }
    var interval = vec2(0.0, 1e30);
    for (var one = 0u; one < count; one++) {
        var looser = 0u;
        for (var other = 0u; other < count && candidate == 2u; other++) {
            looser += u32(edges[other].y > edges[one].y);
        }
        let own = select(select(edges[one].xy, edges[one].yz, candidate == 1u), edges[one].zw, looser >= 6u);
        interval = vec2(max(interval.x, own.x), min(interval.y, own.y));
    }
    return interval;
}

fn metal() -> u32 {
    var kind = OTHER;
    var widest = 0.0;
    for (var candidate = 0u; candidate < 3u; candidate++) {
        let count = select(12u, 14u, candidate == 2u);
        if found < count || (BY_INTERVALS == 0u && (candidate == 1u || kind != OTHER)) {
            continue;
        }
        var cutoff = HALF_WAY * scale_of(count);
        var width = 1.0;
        if BY_INTERVALS == 1u {
            let interval = min(sqrt(interval_for(candidate)), vec2(LONGEST_BOND * scale_of(count)));
            cutoff = 0.5 * (interval.x + interval.y);
            width = interval.y - interval.x;
        }
        if width > widest {
            let seen = pattern(count, cutoff * cutoff, false);
            kind = select(seen, kind, seen == OTHER);
            widest = select(width, widest, seen == OTHER);
        }
    }
    return kind;
}

// A neighbour is kept as its atom counted from 1, and four bits for each component of its image's shift.
fn keep_bond(atom: u32, rank: u32) {
    let other = nearest_atoms[rank];
    let periods = to_words(nearest[rank].xyz - separation(positions[atom].xyz, positions[other].xyz)) * 0x1p-32f;
    let shift = vec3<u32>(round(periods) + 8.0);
    atomicStore(&values[word_of(1u + rank, atom)], other + 1u);
    atomicStore(&values[word_of(1u + rank, atom) + 1u], shift.x | (shift.y << 4u) | (shift.z << 8u));
}

fn bonded_atom(atom: u32, rank: u32) -> u32 {
    return atomicLoad(&values[word_of(1u + rank, atom)]);
}

fn bond_of(atom: u32, rank: u32) -> vec3<f32> {
    let bits = atomicLoad(&values[word_of(1u + rank, atom) + 1u]);
    let shift = vec3<i32>((vec3(bits) >> vec3(0u, 4u, 8u)) & vec3(15u)) - 8;
    return image_separation(positions[atom].xyz, positions[bonded_atom(atom, rank) - 1u].xyz, shift);
}

// The second neighbours of an atom in diamond are those of fcc or hcp.
fn diamond(atom: u32) -> u32 {
    var count = 0u;
    for (var rank = 0u; rank < 4u && bonded_atom(atom, 3u) != 0u; rank++) {
        let middle = bonded_atom(atom, rank) - 1u;
        let bond = bond_of(atom, rank);
        for (var onward = 0u; onward < 4u && bonded_atom(middle, 3u) != 0u; onward++) {
            let second = bond + bond_of(middle, onward);
            if dot(second, second) > 1e-6 * dot(bond, bond) {
                nearest[count] = vec4(second, dot(second, second));
                count++;
            }
        }
        if count != 3u * rank + 3u {
            return OTHER;
        }
    }
    if count != 12u {
        return OTHER;
    }
    let kind = adaptive(12u);
    return select(OTHER, kind - FCC + CUBIC_DIAMOND, kind == FCC || kind == HCP);
}

fn analyse(atom: u32) {
    let is_member = is_in(parameters[0].x, atom);
    if ROUND == 0u {
        var radius = grid.radius;
        for (var turn = 0u; turn <= WIDENINGS && found < NEAREST; turn++) {
            search_and_sort(atom, radius);
            radius *= parameter_floats(0u).y;
        }
        for (var rank = 0u; rank < min(found, 4u); rank++) {
            keep_bond(atom, rank);
        }
        if is_member {
            put(0u, atom, f32(metal()));
        }
    } else if is_member {
        var kind = u32(bitcast<f32>(atomicLoad(&values[word_of(0u, atom)])));
        if kind == OTHER {
            kind = diamond(atom);
        }
        put(0u, atom, f32(kind));
        count_in((kind + BINS - 1u) % BINS);
    }
}
