// The atoms' side of momentum.wgsl.

// Sums m v and m v², and with `angular` m r, m r × v and m r ⊗ r.
fn momentum_weigh(fix: Momentum, memory: MomentumMemory, angular: bool, first: u32) {
    if !is_in(fix.group) {
        return;
    }
    let momentum = atom.kind.inertia * atom.velocity;
    tally3(first, momentum);
    tally(first + 3u, dot(momentum, atom.velocity));
    if angular {
        let arm = unwrapped() - memory.centre;
        tally3(first + 4u, atom.kind.inertia * arm);
        tally3(first + 7u, cross(arm, momentum));
        tally3(first + 10u, atom.kind.inertia * arm * arm);
        tally3(first + 13u, atom.kind.inertia * arm.xxy * arm.yzz);
    }
}

fn momentum_remove(fix: Momentum, memory: MomentumMemory, angular: bool) {
    if is_in(fix.group) {
        var removed = memory.drift;
        if angular {
            removed += cross(memory.spin, unwrapped() - memory.centre);
        }
        nudge(memory.by * (atom.velocity - removed) - removed);
    }
}
