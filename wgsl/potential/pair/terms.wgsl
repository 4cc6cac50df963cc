// A pair function for terms.wgsl.

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return pair_of(centre, end).cutoff_squared;
}

fn prepare_centre(site: Site, centre: u32) -> f32 {
    return 0.0;
}

// The centre takes half of the pair. The end's half of the virial is the same, so none need be moved.
fn neighbor_terms(site: Site, centre: u32, slot: u32, neighbor: Neighbor) -> NeighborTerms {
    let pair = pair_of(centre, neighbor.element);
    let half = 0.5 * (pair_function(pair.coefficients, dot(neighbor.delta, neighbor.delta)) - vec2(pair.shift, 0.0));
    return NeighborTerms(half.y * neighbor.delta, half.x, 0.0, Tensor());
}
