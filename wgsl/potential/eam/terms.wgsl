// The embedded-atom method for terms.wgsl.

var<private> embedding_slope: f32;

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return CUTOFF_SQUARED;
}

fn prepare_centre(site: Site, centre: u32) -> f32 {
    var total = Sum();
    let count = bond_count(site, site.lane);
    for (var slot = 0u; slot < count; slot++) {
        let bond = bond_at(site, site.lane, slot);
        let place = place_in(INTERVALS, length_and_inverse(dot(bond.delta, bond.delta)).x * PER_LENGTH);
        total = sum_add(total, vec4(density(centre, bond.element, place).x, 0.0, 0.0, 0.0));
    }
    let found = embedding(centre, lane_total(site.local, total).x);
    embedding_slope = found.y;
    return found.x;
}

// The energy is all the centre's, and so that is where its centroid is.
fn bond_terms(site: Site, centre: u32, slot: u32, bond: Bond) -> BondTerms {
    let lengths = length_and_inverse(dot(bond.delta, bond.delta));
    let place = place_in(INTERVALS, lengths.x * PER_LENGTH);
    let half_pair = 0.5 * pair_energy(centre, bond.element, place, lengths.y);
    let gradient = (embedding_slope * density(centre, bond.element, place).y + half_pair.y) * lengths.y * bond.delta;
    return BondTerms(gradient, half_pair.x, 0.0, outer(bond.delta, select(-0.5, -1.0, VIRIAL == CENTROID) * gradient));
}
