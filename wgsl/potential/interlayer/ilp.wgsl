// `ilp/graphene/hbn` for gather.wgsl, after find_normals.wgsl.

override CUTOFF: f32;
override TAPERS: bool;

var<storage, read> bonds: array<vec4<u32>>;

// The energy's gradient by the centre's normal, and the same with each term times the place of its centroid along each axis.
var<private> by_normal: Sum;
var<private> moments: array<Sum, 3>;

fn cutoff_squared(centre: u32, end: u32) -> f32 {
    return CUTOFF * CUTOFF;
}

fn taper(r: f32) -> vec2<f32> {
    let x = r / CUTOFF;
    let y = 1.0 - x;
    let value = y * y * y * y * (1.0 + x * (4.0 + x * (10.0 + 20.0 * x)));
    return select(vec2(1.0, 0.0), vec2(value, -140.0 / CUTOFF * x * x * x * y * y * y), TAPERS);
}

// The repulsion of an ordered pair.
struct Repulsion {
    gradient: vec3<f32>,
    energy: f32,
    by_normal: vec3<f32>,
}

fn repulsion(row: vec4<f32>, normal: vec3<f32>, delta: vec3<f32>, lengths: vec2<f32>) -> Repulsion {
    let height = dot(delta, normal);
    let across = delta - height * normal;
    let radial = product(taper(lengths.x), decay(1.0, row.x, lengths.x));
    let overlap = decay(row.w, row.y, dot(across, across));
    let sideways = 2.0 * radial.x * overlap.y;
    let gradient = radial.y * (row.z + overlap.x) * lengths.y * delta + sideways * across;
    return Repulsion(gradient, radial.x * (row.z + overlap.x), -sideways * height * across);
}

fn pair_terms(site: Site, centre: u32, end: End) -> PairTerms {
    if !end.counts || are_in_one_layer(site.atom, end.atom) {
        return PairTerms();
    }
    let lengths = length_and_inverse(end.square);
    let own = repulsion(pair_row(centre, end.element, 0u), bond_summary(site.atom), end.delta, lengths);
    let other = repulsion(pair_row(end.element, centre, 0u), bond_summary(end.atom), end.delta, lengths);
    let torque = vec4(GAIN * own.by_normal, 0.0);
    by_normal = sum_add(by_normal, torque);
    if VIRIAL == CENTROID {
        let centroid = 0.5 * end.delta;
        moments = array(sum_add(moments[0], centroid.x * torque), sum_add(moments[1], centroid.y * torque), sum_add(moments[2], centroid.z * torque));
    }
    let row = pair_row(centre, end.element, 1u);
    let damping = 1.0 / (1.0 + exponential(min(row.x - row.y * lengths.x, 80.0)));
    let second = lengths.y * lengths.y;
    let damped = -row.z * damping * second * second * second * vec2(1.0, row.y * (1.0 - damping) - 6.0 * lengths.y);
    let attraction = product(taper(lengths.x), damped);
    let gradient = own.gradient + other.gradient + attraction.y * lengths.y * end.delta;
    return PairTerms(gradient, own.energy + other.energy + attraction.x, own.energy + other.energy);
}

fn carry_own_sums() {
    by_normal = carried(by_normal);
    moments = array(carried(moments[0]), carried(moments[1]), carried(moments[2]));
}

// What acts through the normal is a pair term of the bond that it acts on.
fn finish_centre(site: Site) {
    let total = gathered(site, by_normal).xyz;
    var about = mat3x3<f32>();
    if VIRIAL == CENTROID {
        about = mat3x3(gathered(site, moments[0]).xyz, gathered(site, moments[1]).xyz, gathered(site, moments[2]).xyz);
    }
    let count = bond_count(site.atom);
    if !leads(site) || count < 2u {
        return;
    }
    let corners = corners_of(site.atom, count);
    var virial = Tensor();
    for (var slot = 0u; slot < min(count, 3u); slot++) {
        let bond = bond_at(site.atom, slot);
        let edge = select(select(corners[0] - corners[1], corners[2] - corners[0], slot == 1u), corners[1] - corners[2], slot == 0u);
        let lever = edge / length(area_of(corners));
        let gradient = cross(lever, total);
        let own = outer(bond.delta, -gradient);
        virial = tensor_mix(virial, 1.0, own);
        if FORCES {
            deposit_force(bond.atom, -gradient);
            deposit_force(site.atom, gradient);
        }
        if VIRIAL == PER_ATOM {
            deposit_virial(bond.atom, tensor_mix(Tensor(), 0.5, own));
            deposit_virial(site.atom, tensor_mix(Tensor(), 0.5, own));
        }
        if VIRIAL == CENTROID {
            let rows = mat3x3(cross(lever, about[0]), cross(lever, about[1]), cross(lever, about[2]));
            let moved = Tensor(vec3(rows[0].x, rows[1].y, rows[2].z), vec3(rows[0].yz, rows[1].z), vec3(rows[1].x, rows[2].xy));
            deposit_virial(bond.atom, tensor_mix(own, 1.0, moved));
            deposit_virial(site.atom, tensor_mix(Tensor(), -1.0, moved));
        }
    }
    count_totals(site, 0.0, virial);
}
