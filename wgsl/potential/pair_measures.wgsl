// Energies and virials on the path of pair_forces.wgsl, with nothing scattered. Besides `pull`, the potential gives
//     fn pair_share(here: vec4<u32>, there: vec4<u32>, square: f32) -> vec2<f32>
// which is half the pair's energy and a term of some sum of its own, both 0 out of range, and
//     fn own_energy(here: vec4<u32>, sum: f32) -> f32.

// Whether each atom's values go to the planes of deposit.wgsl, rather than into the totals.
override PER_ATOM: bool;
override VIRIAL: bool;
// Where the totals go in the sample's slot, unless they are the step's own sums.
override SUMS_OFFSET = 0u;
override FOR_STEP = false;

var<storage, read_write> accumulators: array<vec2<i32>>;

// The fourth number of each is one of `pair_share`.
var<private> diagonal: Sum;
var<private> shear: Sum;

fn visit(here: vec4<u32>, there: vec4<u32>, delta: vec3<f32>, square: f32) {
    let share = pair_share(here, there, square);
    let half = select(0.0, -0.5 * pull(here, there, square), VIRIAL) * delta;
    diagonal = sum_add(diagonal, vec4(half * delta, share.x));
    shear = sum_add(shear, vec4(half.xxy * delta.yzz, share.y));
}

fn set_planes(first: u32, atom: u32, values: vec3<f32>, count: u32) {
    let parts = sum_add(Sum(), vec4(values, 0.0));
    for (var plane = 0u; plane < count; plane++) {
        accumulators[(first + plane) * this_system().slots + atom] = vec2(parts.rest[plane], parts.whole[plane]);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn pair_measures(invocation: Invocation) {
    let site = locate(invocation);
    let here = record_of(site.atom);
    visit_list(site, here);
    let first = lane_total(site.local, diagonal);
    let second = lane_total(site.local, shear);
    if leads(site) {
        let energy = first.w + own_energy(here, second.w);
        if PER_ATOM {
            set_planes(0u, site.atom, vec3(energy), 1u);
            set_planes(1u, site.atom, first.xyz, select(0u, 3u, VIRIAL));
            set_planes(4u, site.atom, second.xyz, select(0u, 3u, VIRIAL));
        } else {
            tally(0u, energy);
        }
        if VIRIAL && !PER_ATOM {
            tally3(1u, first.xyz);
            tally3(4u, second.xyz);
        }
    }
    if !PER_ATOM {
        flush_tallies(site.local, select(tick.slot + SUMS_OFFSET, 0u, FOR_STEP));
    }
    if site.live && !sums_are_sound() {
        fail_now(OUT_OF_RANGE, site.atom);
    }
}
