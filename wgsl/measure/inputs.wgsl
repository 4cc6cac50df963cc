// What the formulas of a sample's kernel read of each atom.

const GROUP_SIZE = 128u;

var<uniform> constants: array<vec4<u32>, 128>;
var<storage, read> positions: array<vec4<u32>>;
var<storage, read> motions: array<Motion>;
var<storage, read> tags: array<Tag>;
var<storage, read> forces: array<vec4<f32>>;
// The planes of scatter.wgsl, or those of neighbor_pass.wgsl.
var<storage, read> shares: array<vec2<i32>>;
// One of the per-atom columns.
var<storage, read> stored: array<vec4<u32>>;

fn load_atom(index: u32) {
    let position = positions[index];
    let motion = motions[index];
    atom = Atom(index, position, motion.velocity, forces[index].xyz, vec3(0.0), motion.groups, forces[index].w, atom_type_of(position));
}

fn share_of(plane: u32) -> f32 {
    return parts_value(shares[plane * this_system().slots + atom.index]);
}

fn analysed(column: u32) -> f32 {
    return bitcast<f32>(shares[column * this_system().slots + atom.index].x);
}

fn stored_vector() -> vec3<f32> {
    return bitcast<vec3<f32>>(stored[atom.index].xyz);
}

fn displacement() -> vec3<f32> {
    return displacement_from(place_of_entries(stored[2u * atom.index], stored[2u * atom.index + 1u]));
}
