// For a kernel whose `system` is the whole of `struct System`.

fn atom_type_of(position: vec4<u32>) -> AtomType {
    return system.atom_types[position.w & 0xffu];
}

fn table_row(index: u32) -> vec4<f32> {
    return system.fix_tables[index];
}
