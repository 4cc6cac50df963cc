//! The `f64` potential against LAMMPS, finite differences and symmetry.

use glam::{DMat3, DQuat, DVec3};
use proptest::prelude::*;

use crate::io::data::{self, Settings};
use crate::potential::Potential;
use crate::potential::host::Share;
use crate::system::{Face, System, Units};
use crate::testing::{alloy, crystal, evaluate, seeded, sheared, silicon};
use crate::text::Reader;

fn energy(potential: &dyn Potential, system: &System) -> f64 {
    evaluate(potential, system).iter().map(|share| share.energy).sum()
}

#[test]
fn agrees_with_lammps_on_an_alloy() {
    let mut reader = Reader::new("alloy.data", &include_bytes!("../../tests/data/alloy.data")[..]);
    let system = data::read(&mut reader, Settings { units: Units::Metal, ..Settings::default() }).unwrap();
    let rows: Vec<_> = include_str!("../../tests/data/alloy.dump").lines().skip(9).collect();
    assert_eq!(rows.len(), 32);
    for (row, share) in rows.into_iter().zip(evaluate(&*alloy(), &system)) {
        let stress = share.virial.map(|virial| -virial * Units::Metal.to_pressure());
        let ours = share.force.to_array().into_iter().chain([share.energy]).chain(stress);
        for (ours, theirs) in ours.zip(row.split(' ').skip(5).map(|word| word.parse::<f64>().unwrap())) {
            assert!((ours - theirs).abs() < 1e-11 * theirs.abs().max(10.0), "{ours} in {row}");
        }
    }
}

/// The paper's diamond lattice has two bonds of −ε for each atom, and no three-body energy.
#[test]
fn diamond_has_the_papers_energy() {
    let system = crystal([1; 3], Default::default(), 0.0, 1);
    assert!((energy(&*silicon(), &system) / 8.0 + 2.0 * 2.1683).abs() < 1e-7);
}

fn assert_same(one: &Share, other: &Share) {
    assert!(
        (one.energy - other.energy).abs() < 1e-11 && one.force.abs_diff_eq(other.force, 1e-10),
        "{one:?} {other:?}"
    );
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn forces_and_virial_are_derivatives_of_the_energy(seed in 1..1_000_000u32, cells in 1..3i32, tilt in prop::array::uniform3(-1.0..1.0f64)) {
        const H: f64 = 1e-6;
        let (potential, system) = (alloy(), sheared(crystal([2, cells, 1], Default::default(), 0.25, seed), tilt.into()));
        let shares = evaluate(&*potential, &system);
        let slope = |change: &dyn Fn(&mut System, f64)| {
            let [up, down] = [H, -H].map(|step| {
                let mut changed = system.clone();
                change(&mut changed, step);
                energy(&*potential, &changed)
            });
            (up - down) / (2.0 * H)
        };
        let atom = seed as usize % system.atoms.len();
        for axis in 0..3 {
            let slope = slope(&|system, step| system.atoms[atom].position[axis] += step);
            prop_assert!((shares[atom].force[axis] + slope).abs() < 1e-6);
        }
        for (component, (row, column)) in [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)].into_iter().enumerate() {
            let slope = slope(&|system, step| {
                let mut strain = DMat3::IDENTITY;
                strain.col_mut(column)[row] += step;
                let edges = strain * system.cell.edges();
                system.cell.hi = DVec3::new(edges.x_axis.x, edges.y_axis.y, edges.z_axis.z);
                system.cell.tilt = DVec3::new(edges.y_axis.x, edges.z_axis.x, edges.z_axis.y);
                system.atoms.iter_mut().for_each(|atom| atom.position = strain * atom.position);
            });
            let virial: f64 = shares.iter().map(|share| share.virial[component]).sum();
            prop_assert!((virial + slope).abs() < 1e-5, "component {component}: {virial} against {slope}");
        }
    }

    #[test]
    fn moving_turning_and_renumbering_a_cluster_changes_nothing(seed in 1..1_000_000u32, turn in prop::array::uniform3(-3.0..3.0f64), shift in prop::array::uniform3(-50.0..50.0f64)) {
        let (potential, system) = (alloy(), crystal([2, 2, 1], [[Face::Shrink; 2]; 3], 0.3, seed));
        let rotation = DQuat::from_scaled_axis(turn.into());
        let mut moved = system.clone();
        moved.atoms.iter_mut().for_each(|atom| atom.position = rotation * atom.position + DVec3::from(shift));
        moved.atoms.reverse();
        for (before, after) in evaluate(&*potential, &system).iter().zip(evaluate(&*potential, &moved).iter().rev()) {
            assert_same(&Share { force: rotation * before.force, ..*before }, after);
        }
    }

    #[test]
    fn a_thin_cell_is_like_its_replica(seed in 1..1_000_000u32, tilt in prop::array::uniform3(-2.5..2.5f64)) {
        let (potential, system) = (alloy(), sheared(crystal([1; 3], Default::default(), 0.3, seed), tilt.into()));
        let mut replica = system.clone();
        replica.replicate([3, 2, 3].into()).unwrap();
        for (small, large) in evaluate(&*potential, &system).iter().cycle().zip(&evaluate(&*potential, &replica)) {
            assert_same(small, large);
        }
    }
}
