// Brings four fields from the mesh to the atoms, and adds the terms that are not the waves': each charge's own, and a slab's correction.

override FIELDS: u32;

var<storage, read> fields: array<vec4<f32>>;
var<storage, read> slab_moments: vec4<f32>;

// A force, and an energy.
fn own_terms(position: vec3<u32>, charge: f32) -> vec4<f32> {
    var terms = vec4(0.0, 0.0, 0.0, -system.long_range.coulomb * system.long_range.damping * charge / sqrt(PI));
    if SLAB {
        let z = height_of(position);
        let height = 1.0 / reciprocal_edges()[2].z;
        let net = slab_moments.x;
        let dipole = slab_moments.y;
        let energy = z * dipole - 0.5 * (slab_moments.z + net * z * z) - net * height * height / 12.0;
        terms += 2.0 * PI * strength_per_volume() * vec4(0.0, 0.0, -2.0 * (dipole - net * z), energy);
    }
    return charge * terms;
}

@compute @workgroup_size(GROUP_SIZE)
fn interpolate(invocation: Invocation) {
    let site = locate(invocation);
    let position = positions[site.atom].xyz;
    let charge = select(0.0, forces[site.atom].w, site.live);
    find_stencil(position);
    var sum = Sum();
    for (var x = site.lane; FIELDS != NO_FIELDS && x < ORDER && charge != 0.0; x += LANES) {
        var sheet = vec4(0.0);
        for (var z = 0u; z < ORDER; z++) {
            var row = vec4(0.0);
            for (var y = 0u; y < ORDER; y++) { // unrolled
                row += weights[y].y * fields[point_at(x, y, z)];
            }
            sheet += weights[z].z * row;
        }
        sum = sum_add(sum, charge * weights[x].x * sheet);
    }
    let values = lane_total(site.local, sum);
    if leads(site) && FIELDS <= ELECTRIC {
        let terms = own_terms(position, charge) + values * vec4(1.0, 1.0, 1.0, 0.5);
        if FORCES {
            deposit_force(site.atom, terms.xyz);
        }
        if ENERGY == PER_ATOM {
            deposit_energy(site.atom, terms.w);
        }
        if ENERGY == TOTAL {
            tally(0u, terms.w);
        }
    } else if leads(site) {
        let shear = select(vec3(0.0), 0.5 * values.xyz, FIELDS == SHEAR);
        deposit_virial(site.atom, Tensor(select(vec3(0.0), 0.5 * values.xyz, FIELDS == DIAGONAL), shear, shear));
    }
    finish_walk(site);
}
