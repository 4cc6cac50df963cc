// For a stage that has no nearer copy of its atom's position.

fn own_position(atom: u32) -> vec4<u32> {
    return positions[atom];
}
