// For a hook on atoms that looks at their neighbours. Its stage has no columns, and moves no atom.

var<storage, read> list: array<vec4<u32>>;
var<storage, read> list_lengths: array<u32>;

// The atoms within the force field's range.
fn count_neighbors() -> u32 {
    var count = 0u;
    for (var entry = 0u; entry < 4u * list_lengths[atom.index]; entry++) {
        let other = list[entry / 4u * range.atoms + atom.index - range.first][entry % 4u];
        let delta = separation(atom.position.xyz, positions[other].xyz);
        count += u32(other != atom.index && dot(delta, delta) < system.cutoff * system.cutoff);
    }
    return count;
}
