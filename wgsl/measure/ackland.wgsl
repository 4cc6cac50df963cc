// `compute ackland/atom`, for neighbor_pass.wgsl and nearest.wgsl. See src/measure/computes/ackland.rs.

const UNKNOWN = 0u;
const BCC = 1u;
const FCC = 2u;
const HCP = 3u;
const ICOSAHEDRAL = 4u;

var<private> chi: array<f32, 8>;

fn visit_neighbor(atom: u32, other: u32, delta: vec3<f32>) {
    keep_if_near(other, delta);
}

// From the neighbours within the nearer and the further limit.
fn decide(near: u32, further: u32) -> u32 {
    let is_legacy = LEGACY == 1u;
    if chi[7] > 0.0 || select(near, further, is_legacy) < 11u {
        return UNKNOWN;
    }
    if !is_legacy && (chi[0] == 7.0 || chi[0] == 6.0 || chi[0] == 3.0) {
        return select(select(HCP, FCC, chi[0] == 6.0), BCC, chi[0] == 7.0);
    }
    if chi[4] < 3.0 && (is_legacy || further == 12u) {
        return select(UNKNOWN, ICOSAHEDRAL, further <= 13u);
    }
    // δ_bcc ≤ δ_cp and δ_fcc < δ_hcp, in whole numbers.
    let spread = chi[5] + chi[6] - chi[4];
    let is_bcc = chi[0] == 7.0 || spread < 0.0 || (spread > 0.0 && 42.0 * chi[4] <= 5.0 * spread * abs(24.0 - chi[6]));
    let of_fcc = 61.0 * (abs(chi[0] + chi[1] - 6.0) + chi[2]) * f32(chi[0] != 6.0);
    let of_hcp = 50.0 * (abs(chi[0] - 3.0) + abs(chi[0] + chi[1] + chi[2] + chi[3] - 9.0)) * f32(!is_legacy || chi[0] > 3.0);
    if is_bcc && (is_legacy || further <= 12u) {
        return BCC;
    }
    return select(select(HCP, FCC, of_fcc < of_hcp), UNKNOWN, select(near, further, is_legacy) > 12u);
}

fn analyse(atom: u32) {
    search_for_nearest(atom, 6u);
    if found < 6u {
        return;
    }
    let mean = (nearest[0].w + nearest[1].w + nearest[2].w + nearest[3].w + nearest[4].w + nearest[5].w) / 6.0;
    if 1.55 * mean > grid.radius * grid.radius {
        search_and_sort(atom, min(sqrt(1.56 * mean), system.cutoff));
    }
    var near = 0u;
    var further = 0u;
    for (var one = 0u; one < min(found, NEAREST); one++) {
        further += u32(nearest[one].w < 1.55 * mean);
        near += u32(nearest[one].w < 1.45 * mean);
        for (var other = 0u; other < one && one < near; other++) {
            let cosine = dot(nearest[one].xyz, nearest[other].xyz) * inverseSqrt(max(nearest[one].w * nearest[other].w, 1e-30));
            let passed = vec4<u32>(vec4(cosine) >= vec4(-0.945, -0.915, -0.755, -0.195)) + vec4<u32>(vec4(cosine) >= vec4(0.195, 0.245, 0.795, 9.0));
            chi[passed.x + passed.y + passed.z + passed.w] += 1.0;
        }
    }
    put(0u, atom, f32(decide(near, further)));
}
