// The fast path for forces along the lines between atoms. Each atom sums its own, so each pair is met twice and nothing
// is scattered. The potential gives `record_of`, for visit.wgsl, and
//     fn pull(here: vec4<u32>, there: vec4<u32>, square: f32) -> f32
// which is the derivative of the whole energy by the pair's distance, over that distance, and 0 out of range.
// An atom's first record is its force.

// Whether to add the virial to the step's sums 1 to 6.
override STEP_VIRIAL = false;

var<private> force: Sum;
var<private> diagonal: Sum;
var<private> shear: Sum;
// The bits of the square of the largest term of the force.
var<private> largest_square: u32;

fn visit(here: vec4<u32>, there: vec4<u32>, delta: vec3<f32>, square: f32) {
    let strength = pull(here, there, square);
    let scaled = strength * SUM_SCALE;
    largest_square = max(largest_square, bitcast<u32>(scaled * scaled * square));
    force = sum_add_in_range(force, vec4(scaled * delta, 0.0));
    if STEP_VIRIAL {
        diagonal = sum_add(diagonal, vec4(-0.5 * strength * delta * delta, 0.0));
        shear = sum_add(shear, vec4(-0.5 * strength * delta.xxy * delta.yzz, 0.0));
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn pair_forces(invocation: Invocation) {
    let site = locate(invocation);
    visit_list(site, record_of(site.atom));
    if site.live && largest_square >= bitcast<u32>(0x1p42f) {
        fail_now(OUT_OF_RANGE, site.atom);
    }
    let total = lane_total(site.local, force);
    if leads(site) {
        set_record(0u, site.atom, bitcast<vec4<u32>>(total));
    }
    if STEP_VIRIAL {
        let virial = array(lane_total(site.local, diagonal), lane_total(site.local, shear));
        if leads(site) {
            tally3(1u, virial[0].xyz);
            tally3(4u, virial[1].xyz);
        }
        flush_tallies(site.local, 0u);
    }
}
