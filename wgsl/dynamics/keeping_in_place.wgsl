// Atoms follow a changing cell by themselves. These two keep some of them where they were.

// For the global hook after one that changes the cell.
fn note_cell_change(change: ptr<function, CellChange>) {
    *change = latest_change;
}

fn stay_behind(change: CellChange, followers: u32) {
    if !is_in(followers) {
        displace(-change.shift - upper_apply(change.edges, vec3<f32>(atom.position.xyz) * 0x1p-32f));
    }
}
