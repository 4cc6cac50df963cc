// The atom that fixes' hooks and lowered formulas work on. The shader declares `tags`.

struct Atom {
    index: u32,
    position: vec4<u32>,
    velocity: vec3<f32>,
    force: vec3<f32>,
    // How far it is to move in this step.
    travel: vec3<f32>,
    groups: u32,
    charge: f32,
    atom_type: AtomType,
}

var<private> atom: Atom;

fn is_in(group: u32) -> bool {
    return (atom.groups & group) != 0u;
}

// From the atom's force to the change of its velocity in half a step.
fn half_kick() -> f32 {
    return 0.5 * this_system().timestep * atom.atom_type.mobility;
}

// A coordinate that is 0 but for rounding is given as 0, since formulas turn on its sign.
fn cartesian() -> vec3<f32> {
    let cell = this_system().geometry;
    let point = cell.origin + to_length(vec3<f32>(atom.position.xyz));
    let rounding = 0x1p-22f * abs(cell.origin) + upper_triangular(cell.edge, 0x1p10f * abs(cell.tilt), vec3(1.0));
    return select(point, vec3(0.0), abs(point) <= rounding);
}

fn unwrapped() -> vec3<f32> {
    return cartesian() + to_length(vec3<f32>(tags[atom.index].image) * 0x1p32f);
}

// Its place in a box whose faces do not follow the atoms.
fn scaled() -> vec3<f32> {
    return (vec3<f32>(atom.position.xyz) * 0x1p-32f - this_system().lower.floor) / (this_system().upper.floor - this_system().lower.floor);
}
