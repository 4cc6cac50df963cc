//! AIREBO's walks. One finds the bonds, and one works out their energies. E_LJ takes three more: one treats every pair as if no bonds
//! were near it, and the others put that right for the few pairs for which it is wrong.

use super::{Airebo, Pair};
use crate::gpu::{Overrides, wgsl};
use crate::potential::walk::tables;
use crate::potential::{Walk, Way};

/// E_LJ is some meV for each of hundreds of pairs, and the GPU sums those this much finer than a bond's.
const GAIN: f64 = 256.0;

/// The rows are described in `wgsl/potential/airebo/parameters.wgsl`.
pub(super) fn of(potential: &Airebo) -> Vec<Walk> {
    let (parameters, settings, longest_bond) =
        (&potential.parameters, potential.settings, potential.longest_bond());
    let near_end =
        |pair: &Pair| (3.0 * longest_bond).max(pair.near.start).min(potential.dispersion_end(pair));
    let two = |one: [f64; 2], other: [f64; 2]| [one[0], one[1], other[0], other[1]];
    let mut rows = Vec::new();
    for pair in &parameters.pairs {
        // Exponents are taken from a typical length, so that they are small and their rounding too.
        let (typical, [b1, b2, b3]) = (0.8 * pair.bond.start, pair.attraction);
        let terms = [b1, b2, b3, pair.repulsion];
        let [depth, first, second] = pair.morse.unwrap_or([pair.epsilon, pair.sigma * pair.sigma, 0.0]);
        let [end, per_width] = settings.switch.on_gpu();
        rows.extend([
            two(pair.bond.on_gpu(), pair.dihedral_bond.on_gpu()),
            terms.map(|[weight, rate]| weight * (-rate * typical).exp()),
            terms.map(|[_, rate]| rate),
            [typical, pair.q, pair.rho, pair.bond.start],
            two(pair.near.on_gpu(), pair.bonding.on_gpu()),
            [depth, first, second, pair.near.start.powi(2)],
            [
                end * pair.sigma,
                per_width / pair.sigma,
                potential.dispersion_end(pair).powi(2),
                near_end(pair).powi(2),
            ],
            [pair.torsion, 0.0, 0.0, 0.0],
        ]);
    }
    rows.push(two(parameters.conjugation.on_gpu(), parameters.crowding.on_gpu()));
    for values in parameters.corrections.each_ref().map(|correction| correction.0) {
        let corners =
            |[x, y]: [usize; 2]| [values[x][y], values[x][y + 1], values[x + 1][y], values[x + 1][y + 1]];
        rows.extend(crate::potential::ordered_pairs(4).map(corners));
    }
    let cubics = parameters.radicals.iter().chain([&parameters.rotation]);
    rows.extend(cubics.flat_map(|cubic| cubic.0.as_flattened().as_chunks::<4>().0));
    for piece in parameters.angular.iter().flat_map(|angular| &angular.0) {
        let [a, b, rest @ ..] = piece.coefficients;
        rows.extend([[piece.end, piece.middle, a, b], rest]);
    }
    let overrides = Overrides::new()
        .set("HAS_HYDROGEN", potential.mapping.elements.contains(&(super::HYDROGEN as u32)))
        .set("HAS_TORSION", settings.has_torsion)
        .set("MORSE", parameters.pairs[0].morse.is_some())
        .set("CARBON_PIECES", parameters.angular[0].0.len() as u32)
        .set("HYDROGEN_PIECES", parameters.angular[2].0.len() as u32);
    let tables = tables(rows);
    let walk = |name, cutoff, way, own: &[&'static str]| Walk {
        skin: if settings.has_dispersion { 0.06 } else { 0.25 },
        common: [wgsl!("potential/radial"), wgsl!("potential/airebo/parameters")]
            .iter()
            .chain(own)
            .map(|&source| source.into())
            .collect(),
        overrides: overrides.clone(),
        tables: tables.clone(),
        rate: 2.5e8,
        ..Walk::new(name, cutoff, way)
    };
    let dispersion = wgsl!("potential/airebo/dispersion");
    let of_order = [
        wgsl!("neighbor/bonds"),
        wgsl!("potential/airebo/cluster"),
        wgsl!("potential/airebo/splines"),
        wgsl!("potential/airebo/order"),
        wgsl!("potential/airebo/dihedrals"),
    ];
    let mut walks = vec![
        walk("rebo", longest_bond, Way::Bonds(wgsl!("potential/airebo/find_bonds")), &of_order[..1]),
        walk("rebo", 0.0, Way::Own(wgsl!("potential/airebo/bonded"), "bonded"), &of_order),
    ];
    if settings.has_dispersion {
        let of_paths = [dispersion, wgsl!("potential/airebo/paths")];
        let way = Way::Own(wgsl!("potential/airebo/joined"), "joined");
        let joined =
            walk("airebo joined", potential.largest(near_end), way, &[&of_order[..2], &of_paths].concat());
        let end = potential.largest(|pair| pair.near.end.min(potential.dispersion_end(pair)));
        let way = Way::Own(wgsl!("potential/airebo/reactive"), "reactive");
        let reactive = walk("airebo reactive", end, way, &[&of_order[..], &of_paths].concat());
        let end = potential.largest(|pair| potential.dispersion_end(pair));
        let mut far = walk("airebo far", end, Way::Gathered(wgsl!("potential/airebo/far")), &[dispersion]);
        far.overrides = far.overrides.set("GAIN", GAIN);
        walks.extend([joined, reactive, far]);
    }
    walks
}
