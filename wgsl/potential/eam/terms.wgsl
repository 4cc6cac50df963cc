// The embedded-atom method for terms.wgsl.

var<private> embedding_slope: f32;

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return CUTOFF_SQUARED;
}

fn prepare_centre(site: Site, centre: u32) -> f32 {
    var total = Sum();
    let count = neighbor_count(site, site.lane);
    for (var slot = 0u; slot < count; slot++) {
        let neighbor = neighbor_at(site, site.lane, slot);
        let place = place_of(length_and_inverse(dot(neighbor.delta, neighbor.delta)).x);
        total = sum_add(total, vec4(density(centre, neighbor.element, place).x, 0.0, 0.0, 0.0));
    }
    let found = embedding(centre, lane_total(site.local, total).x);
    embedding_slope = found.y;
    return found.x;
}

fn neighbor_terms(site: Site, centre: u32, slot: u32, neighbor: Neighbor) -> NeighborTerms {
    let lengths = length_and_inverse(dot(neighbor.delta, neighbor.delta));
    let place = place_of(lengths.x);
    let half_pair = 0.5 * pair_energy(centre, neighbor.element, place, lengths.y);
    let gradient = (embedding_slope * density(centre, neighbor.element, place).y + half_pair.y) * lengths.y * neighbor.delta;
    return with_pair(NeighborTerms(), neighbor.delta, half_pair.x, gradient);
}
