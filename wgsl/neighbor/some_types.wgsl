// For a term of a hybrid force field, which looks atom types up in its own tables. They are in src/neighbor/short_list.rs.

// Counted from 1, or 0 for a type that it does not act on.
fn term_entry(position: vec4<u32>) -> u32 {
    let atom_type = position.w & 0xffu;
    return range.types.elements[atom_type / 4u][atom_type % 4u];
}

fn term_element(position: vec4<u32>) -> u32 {
    return max(term_entry(position), 1u) - 1u;
}

fn term_has(position: vec4<u32>) -> bool {
    return term_entry(position) != 0u;
}

fn term_acts_between(here: vec4<u32>, there: vec4<u32>) -> bool {
    let bit = 256u * (here.w & 0xffu) + (there.w & 0xffu);
    return ((range.types.acts[bit / 128u][bit / 32u % 4u] >> (bit % 32u)) & 1u) != 0u;
}
