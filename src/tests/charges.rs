//! The long-range solver, on the GPU and on the host, against Ewald's sum taken wave by wave.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, IVec3};
use proptest::prelude::*;

use crate::driver::Driver;
use crate::gpu::Gpu;
use crate::potential::terms::Share;
use crate::potential::{ForceField, host, host_forces};
use crate::system::{AtomStyle, Cell, Face, ParkMiller, Solver, System, Units};
use crate::testing::{EVERYTHING, data_files, potential_of, seeded, watch};

const COULOMB: f64 = 14.399645;

/// Charges of two sizes at random places, no closer than 1.5 Å, in a share of a cell's height. They add up to `net`.
fn ions(cell: Cell, count: usize, share: f64, net: f64, seed: u32) -> System {
    let (mut system, mut random) =
        (System::new(Units::Metal, AtomStyle::Charge, cell, 2).unwrap(), ParkMiller::new(seed));
    while system.atoms.len() < 3 * count {
        let place = system.cell.point((random.centred_cube() + 0.5) * DVec3::new(1.0, 1.0, share));
        if system.atoms.iter().all(|atom| system.cell.separation(atom.position, place).length() > 1.5) {
            system.add(0, place).unwrap();
        }
    }
    system.atoms.iter_mut().for_each(|atom| atom.charge = if atom.id % 3 == 0 { 2.4 } else { -1.2 });
    (system.atoms[0].charge, system.masses) = (net - 1.2, vec![20.0; 2]);
    system
}

fn field(cutoff: f64, accuracy: f64, slab: Option<f64>) -> ForceField {
    let potential =
        potential_of(&format!("pair_style coul/long {cutoff} \n pair_coeff * *"), &data_files()).unwrap();
    let solver = Solver { accuracy: accuracy * COULOMB, constant: COULOMB, cutoff, damping: None, slab };
    ForceField::from(potential).with_solver(Some(solver)).unwrap()
}

/// The energy and the forces of a periodic system, with a background for any net charge.
fn ewald_sum(system: &System) -> (f64, Vec<DVec3>) {
    const REACH: f64 = 5.2;
    let (edges, volume, atoms) = (system.cell.edges(), system.cell.volume(), &system.atoms);
    let (g, reciprocal) = (3.0 / volume.cbrt(), TAU * edges.inverse().transpose());
    let block = |half: DVec3| {
        let IVec3 { x, y, z } = half.ceil().as_ivec3();
        (-x..=x).flat_map(move |i| {
            (-y..=y).flat_map(move |j| (-z..=z).map(move |k| IVec3::new(i, j, k).as_dvec3()))
        })
    };
    let [net, squares] = system.sum(|_| true, |atom| [atom.charge, atom.charge.powi(2)]);
    let (mut energy, mut forces) =
        (-g * squares / PI.sqrt() - PI * net * net / (2.0 * g * g * volume), vec![DVec3::ZERO; atoms.len()]);
    for shift in block(REACH / g / system.cell.widths() + 1.0).map(|shift| edges * shift) {
        for (atom, force) in atoms.iter().zip(&mut forces) {
            for other in atoms {
                let (away, product) = (atom.position - other.position + shift, atom.charge * other.charge);
                if let r @ 1e-9.. = away.length()
                    && g * r < REACH
                {
                    energy += 0.5 * product * libm::erfc(g * r) / r;
                    *force += product
                        * (libm::erfc(g * r) / r + 2.0 * g / PI.sqrt() * (-g * g * r * r).exp())
                        * away
                        / (r * r);
                }
            }
        }
    }
    let lengths = DVec3::from([0, 1, 2].map(|edge| edges.col(edge).length()));
    for wave in block(2.0 * g * REACH * lengths / TAU)
        .map(|wave| reciprocal * wave)
        .filter(|wave| (1e-9..2.0 * g * REACH).contains(&wave.length()))
    {
        let weight =
            4.0 * PI / volume * (-wave.length_squared() / (4.0 * g * g)).exp() / wave.length_squared();
        let terms: Vec<_> =
            atoms.iter().map(|atom| atom.charge * DVec2::from_angle(wave.dot(atom.position))).collect();
        let amplitude: DVec2 = terms.iter().sum();
        energy += 0.5 * weight * amplitude.length_squared();
        forces
            .iter_mut()
            .zip(terms)
            .for_each(|(force, term)| *force += weight * amplitude.perp_dot(term) * wave);
    }
    (COULOMB * energy, forces.into_iter().map(|force| COULOMB * force).collect())
}

fn rms_error(forces: impl Iterator<Item = DVec3>, right: &[DVec3]) -> f64 {
    (forces.zip(right).map(|(force, right)| force.distance_squared(*right)).sum::<f64>() / right.len() as f64)
        .sqrt()
}

fn on_gpu(field: &ForceField, system: &System, needs: crate::measure::Needs) -> crate::measure::Sample {
    let mut driver = Driver::new(system.clone());
    driver.set_force_field(Ok(field.clone()));
    driver.set_most_atoms_in_double(0);
    watch(&Gpu::for_tests(), &mut driver, 0, 1, needs).unwrap().1.remove(0)
}

fn tilted_cell(lengths: [f64; 3], tilt: [f64; 3]) -> Cell {
    let (lo, lengths) = (DVec3::new(-3.0, 50.0, 0.0), DVec3::from(lengths));
    Cell::new(
        lo,
        lo + lengths,
        Some(DVec3::from(tilt) * DVec3::new(lengths.x, lengths.x, lengths.y)),
        Default::default(),
    )
    .unwrap()
}

proptest! {
    #![proptest_config(seeded(24))]

    /// Some of the cells are mostly vacuum.
    #[test]
    fn the_forces_have_the_accuracy_that_is_asked_for(
        lengths in prop::array::uniform3(11.0..24.0f64), tilt in prop::array::uniform3(-0.5..0.5f64), share in 0.25..1.0f64,
        cutoff in 5.0..9.0f64, digits in 3.0..6.0f64, seed in 1..9999u32
    ) {
        let (cell, accuracy) = (tilted_cell(lengths, tilt), 0.1f64.powf(digits));
        let system = ions(cell.clone(), ((0.02 * share * cell.volume()) as usize).min(50), share, 0.0, seed);
        let sample = on_gpu(&field(cutoff, accuracy, None), &system, crate::measure::Needs::ATOMS);
        let error = rms_error(sample.system.unwrap().atoms.iter().map(|atom| atom.force), &ewald_sum(&system).1) / (COULOMB * accuracy);
        println!("{accuracy:.1e}: the error is {error:.2} of that");
        prop_assert!(error < 2.0, "{error} times the accuracy");
    }
}

#[test]
fn the_host_has_the_converged_sum_of_a_charged_cell_and_its_virial() {
    let (mut system, field) =
        (ions(tilted_cell([9.0, 14.0, 11.0], [0.3, -0.2, 0.4]), 20, 1.0, 1.5, 3), field(8.0, 1e-11, None));
    field.split(&mut system).unwrap();
    let ((energy, forces), (shares, _)) = (ewald_sum(&system), host::evaluate(&field, &system).unwrap());
    let (totals, sum) =
        (host_forces::evaluate(&field, &system, &mut None).unwrap(), host::pairwise_sum(&shares));
    for ours in [
        field.energies(&totals.energies)[0],
        field.energies(&host::energies(&field, &system).unwrap())[0],
        sum.energy,
    ] {
        assert!((ours - energy).abs() < 1e-8, "{ours} for {energy}");
    }
    assert!(
        rms_error(totals.forces.into_iter(), &forces)
            .max(rms_error(shares.iter().map(|share| share.force), &forces))
            < 1e-9
    );
    for (entry, [row, column]) in crate::system::COMPONENTS.into_iter().take(6).enumerate() {
        let strained = |strain: f64| {
            let (mut strained, mut matrix) = (system.clone(), glam::DMat3::IDENTITY);
            matrix.col_mut(column)[row] += strain;
            strained.cell =
                Cell::of_edges(matrix * system.cell.lo, matrix * system.cell.edges(), Default::default())
                    .unwrap();
            strained.atoms.iter_mut().for_each(|atom| atom.position = matrix * atom.position);
            ewald_sum(&strained).0
        };
        let virial = (strained(-1e-4) - strained(1e-4)) / 2e-4;
        assert!(
            [totals.virial[entry], sum.virial[entry]].iter().all(|ours| (ours - virial).abs() < 2e-5),
            "{:?} for {virial}",
            totals.virial
        );
    }
}

/// A slab's forces cannot depend on the height of the box that they are summed in, even with a net charge.
#[test]
fn the_gpu_has_each_atoms_values_in_bulk_and_in_slabs() {
    let mut forces_of_slabs = Vec::new();
    for slab in [None, Some(3.0), Some(4.7)] {
        let (mut system, field) =
            (ions(tilted_cell([9.0, 10.0, 14.0], [0.2, 0.0, 0.0]), 15, 0.8, 0.7, 5), field(7.0, 1e-7, slab));
        system.cell.boundary[2] = [if slab.is_some() { Face::Fixed } else { Face::Periodic }; 2];
        field.split(&mut system).unwrap();
        let (sample, (shares, energies)) =
            (on_gpu(&field, &system, EVERYTHING), host::evaluate(&field, &system).unwrap());
        let near = |ours: &[f64], right: &[f64], tolerance: f64| {
            assert!(
                ours.iter().zip(right).all(|(ours, right)| (ours - right).abs() < tolerance),
                "{slab:?}: {ours:?} for {right:?}"
            );
        };
        near(
            &[sample.totals.energy, sample.totals.coulomb, sample.totals.long_range],
            &field.energies(&energies),
            5e-4,
        );
        near(&sample.totals.virial, &host::pairwise_sum(&shares).virial, 5e-4);
        for (index, (atom, Share { force, energy, virial, centroid })) in
            sample.system.unwrap().atoms.iter().zip(&shares).enumerate()
        {
            near(
                &[&atom.force.to_array()[..], &[sample.energies[index]]].concat(),
                &[force.x, force.y, force.z, *energy],
                5e-5,
            );
            near(
                &[&sample.virials[index][..], &sample.centroids[index]].concat(),
                &[&virial[..], centroid].concat(),
                1e-4,
            );
        }
        forces_of_slabs.extend(slab.map(|_| shares.iter().map(|share| share.force).collect::<Vec<_>>()));
    }
    assert!(rms_error(forces_of_slabs[0].iter().copied(), &forces_of_slabs[1]) < 1e-5);
}

/// The splitting is chosen while the ions are a thin gas. With a long cutoff, the whole droplet then lies between a few points of the mesh.
#[test]
fn a_gas_may_condense() {
    for (cutoff, like_charges) in [(8.0, false), (28.0, true)] {
        let (mut system, field) =
            (ions(tilted_cell([60.0; 3], [0.0; 3]), 40, 1.0, 0.0, 7), field(cutoff, 1e-5, None));
        system.atoms.iter_mut().filter(|_| like_charges).for_each(|atom| atom.charge = 0.5);
        field.split(&mut system).unwrap();
        let droplet = ions(tilted_cell([11.0; 3], [0.0; 3]), 40, 1.0, 0.0, 8);
        system.atoms.iter_mut().zip(&droplet.atoms).for_each(|(atom, other)| atom.position = other.position);
        let found = on_gpu(&field, &system, crate::measure::Needs::ATOMS).system.unwrap();
        let error =
            rms_error(found.atoms.iter().map(|atom| atom.force), &ewald_sum(&system).1) / (COULOMB * 1e-5);
        assert!(found.splitting == system.splitting && error < 2.0, "{error} times the accuracy");
    }
}
