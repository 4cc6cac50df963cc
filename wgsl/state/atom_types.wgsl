// For a kernel whose `system` is the whole of `struct System`.

fn atom_type_of(position: vec4<u32>) -> AtomType {
    return system.atom_types[position.w & 0xffu];
}
