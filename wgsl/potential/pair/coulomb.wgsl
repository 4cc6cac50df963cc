// Coulomb's law and a function of formula.wgsl, each with its own cutoff, for gather.wgsl. The formulas are in
// src/potential/pair/coulomb.rs.

// Coulomb's constant, and α. With a long-range solver, that chooses α.
override COULOMB: f32;
override DAMPING: f32;
override IS_LONG: bool;
override SELF_ENERGY: f32;
override ENERGY_OFFSET: f32;
override ENERGY_TILT: f32;
override FORCE_SHIFT: f32;

// An atom's fourth number is its charge.
var<storage, read> forces: array<vec4<f32>>;

// erfc(x) e^(x²) for x from 0 on. It is a minimax fit, which gives erfc within 1e-9.
fn scaled_erfc(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.4 * x);
    let tail = -0.4142095831 + t * (0.7237678679 + t * (-0.415132118 + t * 0.07876289954));
    return t * (0.2248978203 + t * (0.2375979957 + t * (0.1321437641 + t * (0.4321713544 + t * tail))));
}

// For unit charges and a constant of 1: the energy, and its derivative by the distance over that distance.
fn coulomb(square: f32) -> vec2<f32> {
    let lengths = length_and_inverse(square);
    var value = lengths.y;
    var steepness = value;
    if IS_LONG || DAMPING != 0.0 {
        let damping = select(DAMPING, system.long_range.damping, IS_LONG);
        let gaussian = exponential(-damping * damping * square);
        value *= gaussian * scaled_erfc(damping * lengths.x);
        steepness = value + 1.1283791670955126 * damping * gaussian;
    }
    return vec2(value + ENERGY_OFFSET + ENERGY_TILT * lengths.x, (FORCE_SHIFT - steepness * lengths.y) * lengths.y);
}

fn pair_terms(site: Site, centre: u32, end: End) -> PairTerms {
    let cutoffs = pair_of(centre, end.element).coefficients;
    let strength = COULOMB * (forces[site.atom].w * forces[end.atom].w);
    let of_charges = select(0.0, strength, end.square < cutoffs.coulomb_cutoff_squared) * coulomb(end.square);
    let whole = of_charges + select(vec2(0.0), pair_energy(centre, end.element, end.square), end.square < cutoffs.own_cutoff_squared);
    return PairTerms(whole.y * end.delta, whole.x, of_charges.x);
}

fn carry_own_sums() {}

fn finish_centre(site: Site) {
    if ENERGY != OFF && SELF_ENERGY != 0.0 && leads(site) && term_has(positions[site.atom]) {
        let energy = SELF_ENERGY * forces[site.atom].w * forces[site.atom].w;
        if ENERGY == PER_ATOM {
            deposit_energy(site.atom, energy);
        }
        count_totals(site, energy, Tensor());
        count_part(site, 0u, energy);
    }
}
