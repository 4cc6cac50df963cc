// Takes an atom that is not to follow the cell back to where it was.

fn stay_behind(memory: DeformMemory) {
    displace(-memory.shift - upper_apply(memory.change, vec3<f32>(atom.position.xyz) * 0x1p-32f));
}
