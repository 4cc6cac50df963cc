// `compute cluster/atom`, for neighbor_pass.wgsl: a forest that all threads join at once. Each atom's parent has a lower index,
// and the result does not depend on the order of the joins.
//
// Both of the scratch plane's words are kept as complements, so that they start at their highest: the parent, and for a root the
// lowest id under it.

var<storage, read> tags: array<Tag>;

fn parent_of(atom: u32) -> u32 {
    return min(~atomicLoad(&values[word_of(1u, atom)]), atom);
}

// Lowers an atom's parent, and returns the one that it had.
fn lower_parent(atom: u32, parent: u32) -> u32 {
    return min(~atomicMax(&values[word_of(1u, atom)], ~parent), atom);
}

// It halves the way for those that follow.
fn root_of(atom: u32) -> u32 {
    var here = atom;
    for (var parent = parent_of(here); parent != here; parent = parent_of(here)) {
        let above = parent_of(parent);
        if above != parent {
            lower_parent(here, above);
        }
        here = above;
    }
    return here;
}

fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>) {
    var pair = vec2(atom, select(atom, other, other < atom && is_in(GROUP, other)));
    while pair.x != pair.y {
        let roots = vec2(root_of(pair.x), root_of(pair.y));
        let higher = max(roots.x, roots.y);
        let lower = min(roots.x, roots.y);
        if higher == lower {
            return;
        }
        // If another thread has given it a parent in the meantime, that must be joined instead.
        let earlier = lower_parent(higher, lower);
        pair = vec2(lower, select(earlier, lower, earlier == higher));
    }
}

fn analyse(atom: u32) {
    if ROUND == 0u {
        search(atom, grid.radius);
        return;
    }
    let lowest = word_of(1u, root_of(atom)) + 1u;
    if ROUND == 2u {
        put(0u, atom, f32(~atomicLoad(&values[lowest])));
    } else if ~tags[atom].id > atomicLoad(&values[lowest]) {
        atomicMax(&values[lowest], ~tags[atom].id);
    }
}
