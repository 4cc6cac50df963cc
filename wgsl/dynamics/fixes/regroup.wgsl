// Putting an atom into a dynamic group, or taking it out.

fn regroup(group: u32, is_candidate: bool, value: f32) {
    atom.groups = select(atom.groups & ~group, atom.groups | group, is_candidate && value != 0.0);
}
