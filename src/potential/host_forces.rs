//! Forces, energies and the virial in `f64` on all cores, from a kept list: what a minimiser evaluates again and again.
//! For each atom's energy and virial, see [`host`](super::host).

use glam::DVec3;
use rayon::prelude::*;

use super::host::{self, pairwise_sum};
use super::long_range::host::Spectrum;
use super::terms::{TermEnergy, Terms, View};
use super::{ForceField, Term};
use crate::error::Result;
use crate::neighbor::{Block, HostList};
use crate::system::{System, Tensor, outer};

pub(crate) struct HostForces {
    pub forces: Vec<DVec3>,
    /// Each term's, and then any long-range solver's.
    pub energies: Vec<TermEnergy>,
    pub virial: Tensor,
}

/// What the terms centred on one block's atoms give. The forces are on the block's `atoms`.
fn of_block(field: &ForceField, system: &System, list: &HostList, block: &Block) -> HostForces {
    let (members, edges) = (list.members(block, system), system.cell.edges());
    let (mut forces, mut virial) = (vec![DVec3::ZERO; members.len()], [0.0; 6]);
    let (mut places, mut neighbors, mut gradients) = (Vec::new(), Vec::new(), Vec::new());
    let mut of_term = |term: &Term| {
        let (cutoff, mut energies) = (term.potential.cutoff(), Vec::new());
        for (rank, place) in block.centres().enumerate() {
            let (centre, kind) = (&members[place], usize::from(members[place].kind));
            let Some(view) = View::new(term, system, block.atoms[place] as usize, kind) else { continue };
            places.clear();
            neighbors.clear();
            block.around(rank, centre, &members, &edges, cutoff, |other, delta| {
                if let Some(neighbor) =
                    view.neighbor(block.atoms[other] as usize, members[other].kind.into(), delta)
                {
                    places.push(other);
                    neighbors.push(neighbor);
                }
            });
            energies.push(Terms::for_gradients(&neighbors, &mut gradients).of(view).energy());
            let (mut pull, mut own_virial) = (DVec3::ZERO, [0.0; 6]);
            for ((&other, neighbor), &gradient) in places.iter().zip(&neighbors).zip(&gradients) {
                let gradient = term.factor * gradient;
                let part = outer(neighbor.delta, gradient);
                own_virial = std::array::from_fn(|i| own_virial[i] - part[i]);
                forces[other] -= gradient;
                pull += gradient;
            }
            forces[place] += pull;
            virial = std::array::from_fn(|i| virial[i] + own_virial[i]);
        }
        pairwise_sum(&energies)
    };
    let energies = field.terms.iter().map(&mut of_term).collect();
    HostForces { forces, energies, virial }
}

/// The system's atoms must be wrapped into its cell. `kept` is the list of an earlier call, and is rebuilt if need be.
pub(crate) fn evaluate(
    field: &ForceField,
    system: &System,
    kept: &mut Option<HostList>,
) -> Result<HostForces> {
    /// The atoms whose forces one thread gathers from the blocks.
    const PIECE: usize = 4096;
    let Ok(list) = HostList::for_system(kept, system, field.cutoff()) else {
        // There are too many neighbours to keep.
        let (shares, energies) = host::evaluate(field, system)?;
        let forces = shares.iter().map(|share| share.force).collect();
        return Ok(HostForces { forces, energies, virial: pairwise_sum(&shares).virial });
    };
    let parts: Vec<_> = list.blocks.par_iter().map(|block| of_block(field, system, list, block)).collect();
    let mut forces = vec![DVec3::ZERO; system.atoms.len()];
    forces.par_chunks_mut(PIECE).enumerate().for_each(|(piece, forces)| {
        let first = piece * PIECE;
        for (block, part) in list.blocks.iter().zip(&parts) {
            let [start, end] = [first, first + PIECE]
                .map(|bound| block.atoms.partition_point(|&atom| (atom as usize) < bound));
            for (&atom, &force) in block.atoms[start..end].iter().zip(&part.forces[start..end]) {
                forces[atom as usize - first] += force;
            }
        }
    });
    if !forces.iter().all(|force| force.is_finite()) {
        // This finds the atoms to blame.
        host::evaluate(field, system)?;
    }
    let energy =
        |term: usize| pairwise_sum(&parts.iter().map(|part| part.energies[term]).collect::<Vec<_>>());
    let virial =
        |entry: usize| pairwise_sum(&parts.iter().map(|part| part.virial[entry]).collect::<Vec<_>>());
    let mut sum = HostForces {
        energies: (0..field.terms.len()).map(energy).collect(),
        virial: std::array::from_fn(virial),
        forces,
    };
    if field.solver.is_some() {
        let spectrum = Spectrum::new(system)?;
        let (energy, virial) = spectrum.totals();
        sum.energies.push(energy);
        sum.virial = std::array::from_fn(|entry| sum.virial[entry] + virial[entry]);
        sum.forces.iter_mut().zip(spectrum.energies_and_forces()).for_each(|(force, (_, own))| *force += own);
    }
    Ok(sum)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::system::{Face, ParkMiller};
    use crate::testing::{crystal, every_potential, seeded, sheared};

    proptest! {
        #![proptest_config(seeded(12))]
        /// The atoms wander and the cell shrinks, by steps that are small and large beside the skin.
        #[test]
        fn a_kept_list_gives_the_bits_of_a_new_one_and_the_oracles_numbers(
            style in any::<prop::sample::Index>(), is_free: bool, stride in 0.01..0.3f64, seed in 1..9999u32
        ) {
            let field = ForceField::from(style.get(&every_potential()).1.clone());
            let boundary = [[Face::Periodic; 2], [Face::Periodic; 2], [if is_free { Face::Shrink } else { Face::Periodic }; 2]];
            let mut system = sheared(crystal([3, 1, 2], boundary, 0.2, seed), DVec3::new(1.5, 0.0, 0.0));
            let (mut random, mut kept) = (ParkMiller::new(seed), None);
            for _ in 0..8 {
                let old = system.cell.clone();
                system.cell.resize(0, old.lengths().x * (1.0 - 0.05 * stride));
                for atom in &mut system.atoms {
                    atom.position = system.cell.point(old.fractional(atom.position)) + stride * (random.centred_cube() + 0.3 * DVec3::Y);
                }
                system.settle();
                let [ours, fresh] = [&mut kept, &mut None].map(|list| evaluate(&field, &system, list).unwrap());
                prop_assert!((&ours.forces, &ours.energies, ours.virial) == (&fresh.forces, &fresh.energies, fresh.virial));

                let (shares, energies) = host::evaluate(&field, &system).unwrap();
                let is_near = |ours: f64, right: f64| (ours - right).abs() < 1e-10 * (1.0 + right.abs());
                prop_assert!(is_near(ours.energies[0].whole, energies[0].whole));
                prop_assert!(ours.virial.iter().zip(pairwise_sum(&shares).virial).all(|(&ours, right)| is_near(ours, right)));
                prop_assert!(ours.forces.iter().zip(&shares).all(|(ours, share)| ours.distance(share.force) < 1e-10 * (1.0 + share.force.length())));
            }
        }
    }
}
