// A function of the distance, for gather.wgsl. The potential gives `cutoff_squared`, and
//     fn pair_energy(centre: u32, end: u32, square: f32) -> vec2<f32>
// which is the energy of two elements at a squared distance, and its derivative by the distance over that distance.

fn pair_terms(site: Site, centre: u32, end: End) -> PairTerms {
    let found = pair_energy(centre, end.element, end.square);
    return PairTerms(found.y * end.delta, found.x, 0.0);
}

fn carry_own_sums() {}

fn finish_centre(site: Site) {}
