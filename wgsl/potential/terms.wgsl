// The walk over a centre's neighbours that all potentials share. The potential gives
//     fn cutoff_squared(centre: u32, end: u32) -> f32
//     fn prepare_centre(site: Site, centre: u32) -> f32    any energy that belongs to no neighbour; every thread calls it
//     fn neighbor_terms(site: Site, centre: u32, slot: u32, neighbor: Neighbor) -> NeighborTerms
// and, if it calls `scratch_at`,
//     fn neighbor_scratch(centre: u32, end: u32, delta: vec3<f32>) -> vec4<f32>.
// The source of the neighbours gives `Site` (with `atom`, `lane`, `local` and `live`), `leads`, `neighbor_count`,
// `neighbor_at`, `scratch_at`, and `deposit_force`, `deposit_energy` and `deposit_virial`, which add to any atom.

struct Neighbor {
    atom: u32,
    element: u32,
    // From the centre to this end.
    delta: vec3<f32>,
}

// What the terms of a centre's other neighbours need to know of one.
struct Scratch {
    numbers: vec4<f32>,
    element: u32,
}

// What one neighbour adds to the energy of its centre's terms. The centre's energy and virial include the end's,
// which are moved there only when they are wanted per atom.
struct NeighborTerms {
    // The derivative of that energy by `delta`.
    gradient: vec3<f32>,
    energy: f32,
    end_energy: f32,
    end_virial: Tensor,
}

// Adds a term whose energy is all the centre's, and whose virial is half the end's.
fn with_pair(terms: NeighborTerms, delta: vec3<f32>, energy: f32, gradient: vec3<f32>) -> NeighborTerms {
    let end_virial = tensor_mix(terms.end_virial, select(-0.5, -1.0, VIRIAL == CENTROID), outer(delta, gradient));
    return NeighborTerms(terms.gradient + gradient, terms.energy + energy, terms.end_energy, end_virial);
}

struct CentreTerms {
    energy: f32,
    virial: Tensor,
}

// Deposits all that is wanted per atom, and returns what the leading lane is to add to the totals.
// Every thread must call it.
fn walk_neighbors(site: Site, centre: u32) -> CentreTerms {
    let own_energy = prepare_centre(site, centre);
    var force_and_energy = sum_add(Sum(), vec4(0.0, 0.0, 0.0, select(0.0, own_energy, ENERGY != OFF && leads(site))));
    var own_virial = TensorSum();
    let count = neighbor_count(site, site.lane);
    for (var slot = 0u; slot < count; slot++) {
        let neighbor = neighbor_at(site, site.lane, slot);
        let terms = neighbor_terms(site, centre, slot, neighbor);
        var energy = select(0.0, terms.energy, ENERGY != OFF);
        if FORCES {
            deposit_force(neighbor.atom, -terms.gradient);
        }
        if ENERGY == PER_ATOM {
            deposit_energy(neighbor.atom, terms.end_energy);
            energy -= terms.end_energy;
        }
        force_and_energy = sum_add(force_and_energy, vec4(terms.gradient, energy));
        if VIRIAL != OFF {
            var virial = outer(neighbor.delta, -terms.gradient);
            if VIRIAL >= PER_ATOM {
                deposit_virial(neighbor.atom, terms.end_virial);
                virial = tensor_mix(virial, -1.0, terms.end_virial);
            }
            own_virial = tensor_add(own_virial, virial);
        }
    }
    let own = lane_total(site.local, force_and_energy);
    var virial = Tensor();
    if VIRIAL != OFF {
        virial.diagonal = lane_total(site.local, own_virial.diagonal).xyz;
        virial.shear = lane_total(site.local, own_virial.shear).xyz;
    }
    if VIRIAL == CENTROID {
        virial.lower = lane_total(site.local, own_virial.lower).xyz;
    }
    if leads(site) {
        if FORCES {
            deposit_force(site.atom, own.xyz);
        }
        if ENERGY == PER_ATOM {
            deposit_energy(site.atom, own.w);
        }
        if VIRIAL >= PER_ATOM {
            deposit_virial(site.atom, virial);
        }
    }
    return CentreTerms(own.w, virial);
}
