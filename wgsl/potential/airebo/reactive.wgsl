// For pairs that are near and might bond: −C V S_r (1 − S_b), which takes their repulsion away.

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    let cutoff = pair_row(centre, end, GATES).x;
    return min(cutoff * cutoff, pair_row(centre, end, RANGES).z);
}

@compute @workgroup_size(GROUP_SIZE)
fn reactive(invocation: Invocation) {
    let site = locate(invocation);
    let here = positions[site.atom];
    let i = Node(site.atom, known(term_element(here)), vec3(0.0));
    loop {
        var end = End();
        var direct = Leg();
        var path = Path();
        for (var searches = true; searches; searches = end.counts && path.strength == 1.0) {
            end = next_owned(site, here);
            if end.counts {
                direct = leg_to(i, Bond(end.atom, end.element, end.delta));
                path = strongest_path(i, direct);
            }
        }
        if !end.counts {
            break;
        }
        begin_pair(i, direct.end);
        let gates = pair_row(i.element, end.element, GATES);
        let order = order_of(direct, pair_row(i.element, end.element, LENGTHS).w);
        let repels = cubic_switch(gates.zw, order.value);
        if repels.x == 1.0 && repels.y == 0.0 {
            continue;
        }
        let connection = 1.0 - path.strength;
        let gated = product(dispersion(i.element, end.element, end.square) * vec2(1.0, direct.r), cubic_switch(gates.xy, direct.r));
        add_order_gradient(order, connection * gated.x * repels.y, false);
        add_path(path, direct, gated.x * (1.0 - repels.x));
        end_dispersion(direct, connection * (repels.x - 1.0) * gated);
    }
    finish_pairs(site);
}
