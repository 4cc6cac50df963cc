// AIREBO's E_LJ for gather.wgsl, as if no bonds were near any pair. joined.wgsl and reactive.wgsl put that right.

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return pair_row(centre, end, RANGES).z;
}

fn pair_terms(site: Site, centre: u32, end: End) -> PairTerms {
    let found = tamed_dispersion(centre, end.element, end.square);
    return PairTerms(found.y * end.delta, found.x, found.x);
}

fn carry_own_sums() {}

fn finish_centre(site: Site) {}
