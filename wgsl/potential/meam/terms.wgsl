// MEAM for terms.wgsl. A neighbour's scratch is its vector and the square of that. The curves are φ for each pair of elements.

// Its late scratch: S; its largest a_l at first, and then the derivative of the energy by ln S, if other atoms screen it in part;
// and the mask of its partners, which are the few neighbours that screen it or that it screens in part.
const SCREENING = 0u;
const WEIGHT = 1u;
const PARTNERS = 2u;

// How far away an atom that screens a bond can be.
override REACH: f32;
// Whether an atom's t is a mean over its neighbours, and whether that is the mean of `ialloy` 1.
override AVERAGES: bool;
override WEIGHS_BY_T: bool;

// MEAM's P_l over Legendre's.
const POLYNOMIAL_SCALES = vec3(1.0, 2.0 / 3.0, 0.4);

// The centre's sums over its neighbours. They are in multiples of its largest a_l, so that a lone bond keeps its digits.
var<private> moments: Harmonics;
var<private> embedded: Embedded;
var<private> mean_t: vec3<f32>;
// The derivative of the energy by each numerator of that.
var<private> by_numerators: vec3<f32>;

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return REACH * REACH;
}

fn neighbor_scratch(centre: u32, end: u32, delta: vec3<f32>) -> vec4<f32> {
    return vec4(delta, dot(delta, delta));
}

// The neighbours of all lanes are numbered slot by slot. A bit stands for every 32nd, so a mask may have some that are no partners.
fn find_partners(site: Site, centre: u32, slot: u32, j: Scratch) -> u32 {
    var mask = 0u;
    for (var lane = 0u; lane < LANES; lane++) {
        let count = neighbor_count(site, lane);
        for (var other = 0u; other < count; other++) {
            let is_partner = may_be_partners(centre, j, scratch_at(site, centre, lane, other)) & (other != slot || lane != site.lane);
            mask |= u32(is_partner) << ((other * LANES + lane) % 32u);
        }
    }
    return mask;
}

// A place among the partners of a mask. When no bits are left, there is none.
struct Partner {
    left: u32,
    lane: u32,
    slot: u32,
}

fn first_partner(mask: u32) -> Partner {
    let number = firstTrailingBit(mask);
    return Partner(mask, number % LANES, number / LANES);
}

fn next_partner(site: Site, partner: Partner) -> Partner {
    if partner.slot + 32u / LANES < neighbor_count(site, partner.lane) {
        return Partner(partner.left, partner.lane, partner.slot + 32u / LANES);
    }
    return first_partner(partner.left & (partner.left - 1u));
}

// S, which is negative if other atoms have a part in it. A product in floats would depend on the order, so logarithms are summed.
fn find_screening(site: Site, centre: u32, slot: u32, j: Scratch, r: f32, partners: u32) -> f32 {
    if radial_passage(r) < LEAST_PASSAGE {
        return 0.0;
    }
    var logarithms = Sum();
    var sign_of_result = 1.0;
    for (var k = first_partner(partners); k.left != 0u; k = next_partner(site, k)) {
        let ellipse = ellipse_of(centre, j, scratch_at(site, centre, k.lane, k.slot));
        if screens(ellipse) && (k.slot != slot || k.lane != site.lane) {
            if passage(ellipse) < LEAST_PASSAGE {
                return 0.0;
            }
            logarithms = sum_add(logarithms, vec4(16.0 * logarithm(fade(passage(ellipse)).x), 0.0, 0.0, 0.0));
            sign_of_result = -1.0;
        }
    }
    return sign_of_result * fade(radial_passage(r)).x * exponential(sum_value(logarithms).x / 16.0);
}

fn denominator_weights(element: u32) -> vec3<f32> {
    let t = element_row(element, 2u).xyz;
    return select(vec3(1.0), t * t, WEIGHS_BY_T);
}

// Sets the centre's private values. Every thread must call it.
fn embed(site: Site, centre: u32) {
    var unit = 1e-30;
    for (var lane = 0u; lane < LANES; lane++) {
        for (var slot = 0u; slot < neighbor_count(site, lane); slot++) {
            unit = max(unit, late_scratch_at(site, lane, slot, WEIGHT));
        }
    }
    var sums = array<Sum, 6>();
    for (var slot = 0u; slot < neighbor_count(site, site.lane); slot++) {
        let screening = abs(late_scratch_at(site, site.lane, slot, SCREENING));
        if screening == 0.0 {
            continue;
        }
        let j = scratch_at(site, centre, site.lane, slot);
        let lengths = length_and_inverse(j.numbers.w);
        let a = 16.0 * screening / unit * densities(j.element, lengths.x);
        let own = harmonics(j.numbers.xyz * lengths.y, a);
        sums[0] = sum_add(sums[0], own.low);
        sums[1] = sum_add(sums[1], own.second);
        sums[2] = sum_add(sums[2], own.mixed);
        sums[3] = sum_add(sums[3], own.third);
        if AVERAGES {
            sums[4] = sum_add(sums[4], vec4(a.x * element_row(j.element, 2u).xyz, 0.0));
            sums[5] = sum_add(sums[5], vec4(a.x * denominator_weights(j.element), 0.0));
        }
    }
    moments = Harmonics(lane_total(site.local, sums[0]), lane_total(site.local, sums[1]), lane_total(site.local, sums[2]), lane_total(site.local, sums[3]));
    mean_t = element_row(centre, 2u).xyz;
    var inverses = vec3(0.0);
    if AVERAGES {
        let denominators = lane_total(site.local, sums[5]).xyz;
        inverses = select(vec3(0.0), 1.0 / max(denominators, vec3(1e-20)), denominators > vec3(0.0));
        mean_t = lane_total(site.local, sums[4]).xyz * inverses;
    }
    embedded = embedding(centre, unit / 16.0, moments.low.w, POLYNOMIAL_SCALES * overlaps(moments, moments), mean_t);
    by_numerators = embedded.by_t * inverses;
}

// What a bond would add if it were not screened. Its energy is the derivative of the whole by S.
struct Unscreened {
    gradient: vec3<f32>,
    energy: f32,
    half_pair: f32,
}

fn unscreened(centre: u32, j: Scratch) -> Unscreened {
    let lengths = length_and_inverse(j.numbers.w);
    let u = j.numbers.xyz * lengths.y;
    let a = densities(j.element, lengths.x);
    let by_a0 = embedded.by_density + dot(by_numerators, element_row(j.element, 2u).xyz - mean_t * denominator_weights(j.element));
    let weights = 2.0 * POLYNOMIAL_SCALES * embedded.by_squares * a.yzw;
    let parts = vec4(by_a0 * a.x, weights * overlaps(moments, harmonics(u, vec4(1.0))));
    let half_pair = 0.5 * curve_within(select(centre * ELEMENTS + j.element, 0u, ELEMENTS == 1u), lengths.x).xy;
    let turn = overlap_gradient(moments, u, weights) * lengths.y;
    let stretch = half_pair.y - dot(parts, element_row(j.element, 1u));
    return Unscreened((stretch - dot(turn, u)) * u + turn, half_pair.x + dot(parts, vec4(1.0)), half_pair.x);
}

fn prepare_centre(site: Site, centre: u32) -> f32 {
    let count = neighbor_count(site, site.lane);
    for (var slot = 0u; slot < count; slot++) {
        let j = scratch_at(site, centre, site.lane, slot);
        let r = length_and_inverse(j.numbers.w).x;
        let partners = find_partners(site, centre, slot, j);
        let screening = find_screening(site, centre, slot, j, r, partners);
        let a = abs(screening * densities(j.element, r));
        set_late_scratch(site, slot, SCREENING, screening);
        set_late_scratch(site, slot, WEIGHT, max(max(a.x, a.y), max(a.z, a.w)));
        neighbors[late_scratch_word(site, site.lane, slot, PARTNERS)] = partners;
    }
    share_among_lanes();
    embed(site, centre);
    share_among_lanes();
    for (var slot = 0u; slot < count; slot++) {
        let screening = late_scratch_at(site, site.lane, slot, SCREENING);
        var by_logarithm = 0.0;
        if screening < 0.0 {
            by_logarithm = -screening * unscreened(centre, scratch_at(site, centre, site.lane, slot)).energy;
        }
        set_late_scratch(site, slot, WEIGHT, by_logarithm);
    }
    share_among_lanes();
    return embedded.energy;
}

// What goes through the sides of a triangle other than its bond is a term of all three atoms. This is a third of its virial.
fn triangle_virial(k: vec3<f32>, across: vec3<f32>, slopes: vec3<f32>) -> Tensor {
    return tensor_mix(outer(k, slopes.y / -3.0 * k), slopes.z / -3.0, outer(across, across));
}

fn neighbor_terms(site: Site, centre: u32, slot: u32, neighbor: Neighbor) -> NeighborTerms {
    let own = scratch_at(site, centre, site.lane, slot);
    let delta = own.numbers.xyz;
    let own_weight = late_scratch_at(site, site.lane, slot, WEIGHT);
    // The gradient through those other sides, and twice the derivative by the square of its own bond.
    var total = Sum();
    var end_virial = TensorSum();
    for (var k = first_partner(neighbors[late_scratch_word(site, site.lane, slot, PARTNERS)]); k.left != 0u; k = next_partner(site, k)) {
        if k.slot == slot && k.lane == site.lane {
            continue;
        }
        let other = scratch_at(site, centre, k.lane, k.slot);
        let other_weight = late_scratch_at(site, k.lane, k.slot, WEIGHT);
        let across = delta - other.numbers.xyz;
        let as_bond = 2.0 * own_weight * screening_slopes(ellipse_of(centre, own, other), other.numbers.w);
        let as_screen = 2.0 * other_weight * screening_slopes(ellipse_of(centre, other, own), own.numbers.w);
        total = sum_add(total, vec4(as_screen.y * delta + (as_bond.z + as_screen.z) * across, as_bond.x));
        if VIRIAL == PER_ATOM {
            let both = tensor_mix(triangle_virial(other.numbers.xyz, across, as_bond), 1.0, triangle_virial(delta, across, as_screen));
            end_virial = tensor_add(end_virial, both);
        }
    }
    let sums = sum_value(total);
    var terms = NeighborTerms(sums.xyz, 0.0, 0.0, tensor_value(end_virial));
    if VIRIAL == CENTROID {
        terms.end_virial = outer(delta, -sums.xyz);
    }
    let screening = abs(late_scratch_at(site, site.lane, slot, SCREENING));
    if screening == 0.0 {
        return terms;
    }
    let bare = unscreened(centre, own);
    let lengths = length_and_inverse(own.numbers.w);
    let fading_out = bare.energy * fade(radial_passage(lengths.x)).y * PER_CUTOFF_WIDTH * lengths.y;
    let gradient = screening * bare.gradient + (sums.w - screening * fading_out) * delta;
    if VIRIAL == PER_ATOM {
        // As in LAMMPS, the end's share is made symmetric.
        terms.end_virial.shear += 0.25 * (outer(delta, gradient).shear - outer(gradient, delta).shear);
    }
    return with_pair(terms, delta, screening * bare.half_pair, gradient);
}
