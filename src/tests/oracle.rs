//! Every `f64` potential against LAMMPS, finite differences and symmetry.

use std::sync::Arc;

use glam::{DMat3, DQuat, DVec3};
use proptest::prelude::*;

use crate::io::data::{self, Settings};
use crate::potential::Potential;
use crate::potential::terms::Share;
use crate::system::{COMPONENTS, Face, System, Units};
use crate::testing::{
    crystal, data_files, evaluate, every_potential, every_style, heated, layered, potential_of, prefers_z,
    seeded, sheared, silicon,
};
use crate::text::Reader;

fn energy(potential: &Arc<dyn Potential>, system: &System) -> f64 {
    evaluate(potential, system).iter().map(|share| share.energy).sum()
}

/// `sw/mod` leaves the slope of its switch out of the forces, so here the switch is a step.
fn conservative_potentials() -> Vec<(&'static str, Arc<dyn Potential>)> {
    let files = data_files();
    let read = |commands: &str| {
        potential_of(&commands.replace("maxdelcs 0.2 0.5", "maxdelcs 0.3 0.3"), &files).unwrap()
    };
    every_style().into_iter().map(|(name, commands)| (name, read(commands))).collect()
}

/// A central difference.
fn slope(system: &System, value: impl Fn(&System) -> f64, change: impl Fn(&mut System, f64)) -> f64 {
    const H: f64 = 1e-6;
    let [up, down] = [H, -H].map(|step| {
        let mut changed = system.clone();
        change(&mut changed, step);
        value(&changed)
    });
    (up - down) / (2.0 * H)
}

#[test]
fn agrees_with_lammps_on_an_alloy() {
    let mut reader = Reader::new("alloy.data", &include_bytes!("../../tests/data/alloy.data")[..]);
    let (system, _) =
        data::read(&mut reader, Settings { units: Units::Metal, ..Settings::default() }, &mut []).unwrap();
    let lines: Vec<_> = include_str!("../../tests/data/potentials.dump").lines().collect();
    let (system, has_snapshot) =
        (layered(system), |(name, _): &(&str, _)| !name.contains("rebo") && !["nep", "pace"].contains(name));
    assert_eq!(lines.len(), (9 + 32) * every_style().into_iter().filter(has_snapshot).count());
    for ((name, potential), snapshot) in every_potential().into_iter().zip(lines.chunks(9 + 32)) {
        for (row, share) in snapshot[9..].iter().zip(evaluate(&potential, &system)) {
            let ours = share.force.to_array().into_iter().chain([share.energy]).chain(share.virial);
            // Between layers, LAMMPS shares the virial out in ways that depend on the origin.
            let columns = if prefers_z(name) { 4 } else { 10 };
            for (column, (ours, theirs)) in ours.zip(row.split(' ').skip(1)).take(columns).enumerate() {
                let theirs = theirs.parse::<f64>().unwrap()
                    / if column < 4 { 1.0 } else { -Units::Metal.to_pressure() };
                let tolerance = match name {
                    // LAMMPS's form of Tersoff's g loses seven digits, and it interpolates EDIP's functions.
                    "tersoff" | "tersoff/zbl" => 1e-9,
                    "edip" => 1e-6,
                    _ => 1e-11,
                };
                assert!(
                    (ours - theirs).abs() < tolerance * theirs.abs().max(10.0),
                    "{name}: {ours} for {theirs}"
                );
            }
        }
    }
}

/// The paper's diamond lattice has two bonds of −ε for each atom, and no three-body energy.
#[test]
fn diamond_has_the_papers_energy() {
    let system = crystal([1; 3], Default::default(), 0.0, 1);
    assert!((energy(&silicon(), &system) / 8.0 + 2.0 * 2.1683).abs() < 1e-7);
}

fn assert_same(name: &str, one: &Share, other: &Share) {
    assert!(
        (one.energy - other.energy).abs() < 1e-11 && one.force.abs_diff_eq(other.force, 1e-10),
        "{name}: {} and {} differ from {} and {}",
        one.energy,
        one.force,
        other.energy,
        other.force
    );
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn forces_and_virial_are_derivatives_of_the_energy(seed in 1..1_000_000u32, cells in 1..3i32, tilt in prop::array::uniform3(-1.0..1.0f64)) {
        let system = layered(sheared(crystal([2, cells, 1], Default::default(), 0.25, seed), tilt.into()));
        for (name, potential) in conservative_potentials() {
            let (shares, energy) = (evaluate(&potential, &system), |system: &System| energy(&potential, system));
            let atom = seed as usize % system.atoms.len();
            for axis in 0..3 {
                let slope = slope(&system, energy, |system, step| system.atoms[atom].position[axis] += step);
                prop_assert!((shares[atom].force[axis] + slope).abs() < 1e-6, "{name}");
            }
            for (component, &[row, column]) in COMPONENTS[..6].iter().enumerate() {
                let slope = slope(&system, energy, |system, step| {
                    let mut strain = DMat3::IDENTITY;
                    strain.col_mut(column)[row] += step;
                    let edges = strain * system.cell.edges();
                    system.cell.hi = DVec3::new(edges.x_axis.x, edges.y_axis.y, edges.z_axis.z);
                    system.cell.tilt = DVec3::new(edges.y_axis.x, edges.z_axis.x, edges.z_axis.y);
                    system.atoms.iter_mut().for_each(|atom| atom.position = strain * atom.position);
                });
                let virial: f64 = shares.iter().map(|share| share.virial[component]).sum();
                let about_centroids: f64 = shares.iter().map(|share| share.centroid[component]).sum();
                // Where a potential prefers a direction, its virial is not symmetric.
                let transposed: f64 = shares.iter().map(|share| share.centroid[component + 3 * usize::from(row != column)]).sum();
                let conjugate = if prefers_z(name) { transposed } else { virial };
                prop_assert!((conjugate + slope).abs() < 1e-5, "{name}, component {component}: {conjugate} against {slope}");
                prop_assert!((virial - about_centroids).abs() < 1e-10, "{name}");
            }
        }
    }

    /// Σ (e v + W v) = d/dt Σ r e, with the atoms moving as Newton has them.
    #[test]
    fn the_heat_current_of_a_cluster_is_the_rate_of_its_energy_moment(seed in 1..1_000_000u32) {
        let system = layered(heated(crystal([2, 2, 1], [[Face::Shrink; 2]; 3], 0.3, seed), 1500.0));
        let inertia = |atom: &crate::system::Atom| system.mass(atom) * system.units.mvv_to_energy();
        for (name, potential) in conservative_potentials() {
            let energies = |system: &System| -> Vec<f64> {
                let each = system.atoms.iter().zip(evaluate(&potential, system));
                each.map(|(atom, share)| share.energy + 0.5 * inertia(atom) * atom.velocity.length_squared()).collect()
            };
            let (shares, mut current) = (evaluate(&potential, &system), DVec3::ZERO);
            for ((atom, share), energy) in system.atoms.iter().zip(&shares).zip(energies(&system)) {
                current += energy * atom.velocity;
                COMPONENTS.iter().zip(share.centroid).for_each(|(&[a, b], virial)| current[a] += virial * atom.velocity[b]);
            }
            for axis in 0..3 {
                let moment = |system: &System| system.atoms.iter().zip(energies(system)).map(|(atom, e)| atom.position[axis] * e).sum();
                let rate = 10.0 * slope(&system, moment, |system, step| {
                    for (atom, share) in system.atoms.iter_mut().zip(&shares) {
                        atom.position += 0.1 * step * atom.velocity;
                        atom.velocity += 0.1 * step * share.force / inertia(atom);
                    }
                });
                prop_assert!((current[axis] - rate).abs() < 1e-4 && current.length() > 1.0, "{name}: {current} against {rate}");
            }
        }
    }

    #[test]
    fn moving_turning_and_renumbering_a_cluster_changes_nothing(seed in 1..1_000_000u32, turn in prop::array::uniform3(-3.0..3.0f64), shift in prop::array::uniform3(-50.0..50.0f64)) {
        let system = crystal([2, 2, 1], [[Face::Shrink; 2]; 3], 0.3, seed);
        let rotation = DQuat::from_scaled_axis(turn.into());
        let mut moved = system.clone();
        moved.atoms.iter_mut().for_each(|atom| atom.position = rotation * atom.position + DVec3::from(shift));
        moved.atoms.reverse();
        for (name, potential) in every_potential().into_iter().filter(|(name, _)| !prefers_z(name)) {
            for (before, after) in evaluate(&potential, &system).iter().zip(evaluate(&potential, &moved).iter().rev()) {
                assert_same(name, &Share { force: rotation * before.force, ..*before }, after);
            }
        }
    }

    #[test]
    fn a_thin_cell_is_like_its_replica(seed in 1..1_000_000u32, tilt in prop::array::uniform3(-2.5..2.5f64)) {
        for (name, potential) in every_potential() {
            // Much shear would give an atom more bonds in its layer than it may have.
            let tilt = DVec3::from(tilt) * if prefers_z(name) { 0.2 } else { 1.0 };
            let system = sheared(crystal([1; 3], Default::default(), 0.3, seed), tilt);
            let mut replica = system.clone();
            replica.replicate([3, 2, 3].into()).unwrap();
            let (system, replica) = (layered(system), layered(replica));
            for (small, large) in evaluate(&potential, &system).iter().cycle().zip(&evaluate(&potential, &replica)) {
                assert_same(name, small, large);
            }
        }
    }
}
