// ACE for sites.wgsl. It takes one channel at a time, whose moments stay in registers while the bonds go by.
// A channel's row has its element, its highest l, its first moment and its first curve. The curves before those of channels are, for
// each pair of elements, what a bond adds to each of three densities and to κ.

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return tables[centre * ELEMENTS + end].x;
}

fn meet_neighbor(centre: u32, end: End) -> bool {
    return true;
}

// The energy's derivatives by the densities and by κ.
var<private> by_direct: vec4<f32>;

// What a bond adds to those, and the slopes of that.
fn direct_terms(centre: u32, bond: KeptBond) -> mat2x4<f32> {
    let first = 4u * (centre * ELEMENTS + bond.element);
    return transpose(mat4x2(curve(first, bond.r), curve(first + 1u, bond.r), curve(first + 2u, bond.r), curve(first + 3u, bond.r)));
}

// The first of this lane's bonds from a slot on that is to an element. Threads search apart, and do the costly part together.
fn next_bond_to(element: u32, start: u32) -> u32 {
    var slot = start;
    while ELEMENTS > 1u && slot < bonds_kept && scratch[bond_entry(slot, 0u)].w >> ELEMENT_SHIFT != element {
        slot++;
    }
    return slot;
}

// Every thread must call it. A thread whose centre has no more channels passes one of an element that there is not.
fn sum_channel(site: Site, channel: vec4<u32>) {
    var sums = array<vec2<i32>, HARMONICS + 1u>();
    var terms = 0u;
    for (var slot = next_bond_to(channel.x, 0u); slot < bonds_kept; slot = next_bond_to(channel.x, slot + 1u)) {
        let bond = kept_bond(site, slot);
        set_direction(bond.direction);
        terms++;
        for (var l = 0u; l < DEGREE + 1u; l++) { // unrolled
            if l <= channel.y {
                let radial = curve_within(channel.w + l, bond.r).x;
                for (var m = 0u; m < l + 1u; m++) { // unrolled
                    sums[harmonic_place(l, m)] += vec2(small_bits(radial * harmonic(l, m).x), small_bits(radial * harmonic(l, m).y));
                }
            }
        }
    }
    for (var l = 0u; l < DEGREE + 1u; l++) { // unrolled
        for (var m = 0u; m < l + 1u; m++) { // unrolled
            let total = small_total(site, sums[harmonic_place(l, m)].xyxy, terms).xy;
            if l <= channel.y && ELEMENTS > channel.x {
                moments[channel.z + harmonic_place(l, m)] = total;
            }
        }
    }
}

fn pull_through_channel(site: Site, channel: vec4<u32>) {
    var own = array<vec2<f32>, HARMONICS>();
    for (var l = 0u; l < DEGREE + 1u; l++) { // unrolled
        for (var m = 0u; m < l + 1u; m++) { // unrolled
            own[harmonic_place(l, m)] = gradients[min(channel.z + harmonic_place(l, m), MOMENTS - 1u)];
        }
    }
    for (var slot = next_bond_to(channel.x, 0u); slot < bonds_kept; slot = next_bond_to(channel.x, slot + 1u)) {
        let bond = kept_bond(site, slot);
        set_direction(bond.direction);
        var stretch = 0.0;
        var orders = array<vec4<f32>, DEGREE + 1u>();
        for (var l = 0u; l < DEGREE + 1u; l++) { // unrolled
            if l <= channel.y {
                let radial = curve_within(channel.w + l, bond.r);
                var along = 0.0;
                for (var m = 0u; m < l + 1u; m++) { // unrolled
                    along += dot(own[harmonic_place(l, m)], harmonic(l, m));
                    orders[m] = with_order(orders[m], l, m, radial.x * own[harmonic_place(l, m)]);
                }
                stretch += radial.y * along;
            }
        }
        var turn = vec3(0.0);
        for (var m = 0u; m < DEGREE + 1u; m++) { // unrolled
            turn += order_gradient(orders[m], m);
        }
        pull_bond(site, slot, bond, stretch, turn);
    }
}

fn site_energy(site: Site, centre: u32) -> f32 {
    var direct = Sum();
    for (var slot = 0u; slot < bonds_kept; slot++) {
        direct = sum_add(direct, direct_terms(centre, kept_bond(site, slot))[0]);
    }
    let sums = lane_total(site.local, direct);
    let channels = vec2<u32>(centre_row(centre, CHANNELS).xy);
    for (var index = tick.zero; index < MOST_CHANNELS; index++) {
        let row = channels.x + index;
        sum_channel(site, select(vec4(ELEMENTS, 0u, 0u, 0u), vec4<u32>(tables[row]), channels.y > row));
    }
    let densities = sums.xyz + sum_products(centre);
    let parts = transpose(mat3x2(
        embedding(centre_row(centre, EMBEDDINGS), densities.x),
        embedding(centre_row(centre, EMBEDDINGS + 1u), densities.y),
        embedding(centre_row(centre, EMBEDDINGS + 2u), densities.z),
    ));
    let core = centre_row(centre, CORE);
    let left = saturate((core.y - sums.w) * core.z);
    let share = left * left * vec2(left * (10.0 - left * (15.0 - 6.0 * left)), -30.0 * (1.0 - left) * (1.0 - left) * core.z);
    let embedded = dot(parts[0], vec3(1.0));
    if goes_backwards() {
        find_gradients(centre, share.x * parts[1]);
        for (var row = channels.x; row < channels.y; row++) {
            pull_through_channel(site, vec4<u32>(tables[row]));
        }
    }
    by_direct = vec4(share.x * parts[1], 1.0 + share.y * embedded);
    return core.x + sums.w + share.x * embedded;
}

fn last_stretch(centre: u32, bond: KeptBond, bonds: bool) -> f32 {
    return dot(direct_terms(centre, bond)[1], by_direct);
}
