// For pairs that a path of bonds joins: C V, less what far.wgsl gives them.

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return pair_row(centre, end, RANGES).w;
}

@compute @workgroup_size(GROUP_SIZE)
fn joined(invocation: Invocation) {
    let site = locate(invocation);
    let here = positions[site.atom];
    let i = Node(site.atom, known(term_element(here)), vec3(0.0));
    for (var end = next_owned(site, here); end.counts; end = next_owned(site, here)) {
        let direct = leg_to(i, Bond(end.atom, end.element, end.delta));
        let path = strongest_path(i, direct);
        if path.strength == 0.0 && end.square >= pair_row(i.element, end.element, WELL).w {
            continue;
        }
        begin_pair(i, direct.end);
        var change = -tamed_dispersion(i.element, end.element, end.square);
        if path.strength < 1.0 {
            let plain = dispersion(i.element, end.element, end.square);
            change += (1.0 - path.strength) * plain;
            add_path(path, direct, -plain.x);
        }
        end_dispersion(direct, change * vec2(1.0, direct.r));
    }
    finish_pairs(site);
}
