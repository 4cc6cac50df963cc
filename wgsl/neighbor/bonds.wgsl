// The table of bonds: for each atom, a summary and then its nearest neighbours. Unlike a short list, it covers all atoms in one
// binding, so a kernel can go from neighbour to neighbour. The shader declares `bonds`, to read or to write.
//
// An atom's bonds are sorted by their vectors, so floats may be summed over them in turn and give the same bits every time.

struct Bond {
    atom: u32,
    element: u32,
    // From the atom whose bond it is.
    delta: vec3<f32>,
}

fn bond_index(atom: u32, slot: u32) -> u32 {
    return atom * (range.bond_capacity + 1u) + 1u + slot;
}

fn bond_count(atom: u32) -> u32 {
    return bonds[bond_index(atom, 0u) - 1u].w;
}

// Three numbers that the potential has made of an atom's bonds.
fn bond_summary(atom: u32) -> vec3<f32> {
    return bitcast<vec3<f32>>(bonds[bond_index(atom, 0u) - 1u].xyz);
}

fn bond_at(atom: u32, slot: u32) -> Bond {
    let words = bonds[bond_index(atom, slot)];
    return Bond(words.w & INDEX_MASK, words.w >> ELEMENT_SHIFT, bitcast<vec3<f32>>(words.xyz));
}
