//! Runs that cannot go on stop with the step, the atom and the cause.

use glam::DVec3;

use crate::gpu::Gpu;
use crate::measure::Needs;
use crate::system::{Face, System};
use crate::testing::{alloy, crystal, every_potential, nve, silicon, watch};

fn assert_fails(system: &System, steps: i64, expected: &str) {
    for potential in [silicon(), alloy()] {
        let outcome = watch(&Gpu::for_tests(), &mut nve(system.clone(), potential), steps, 10, Needs::TOTALS);
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn coincident_atoms_under_every_potential() {
    let mut system = bulk();
    system.atoms[40].position = system.atoms[6].position;
    // The first two allow it, and the others have objections of their own.
    let exempt = ["soft", "zero", "table", "ilp/graphene/hbn"];
    for (name, potential) in every_potential().into_iter().filter(|(name, _)| !exempt.contains(name)) {
        let on_host = crate::potential::host::evaluate(&potential.clone().into(), &system).map(drop);
        let on_gpu =
            watch(&Gpu::for_tests(), &mut nve(system.clone(), potential), 0, 10, Needs::NOTHING).map(drop);
        for message in [on_host, on_gpu].map(|outcome| outcome.unwrap_err().to_string()) {
            assert!(message.contains("atoms 7 and 41 are in the same place"), "{name}: {message}");
        }
    }
}

fn bulk() -> System {
    crystal([2; 3], Default::default(), 0.0, 1)
}

#[test]
fn coincident_atoms_across_a_periodic_face() {
    let mut system = bulk();
    system.atoms[40].position = system.atoms[6].position + DVec3::X * system.cell.lengths();
    assert_fails(&system, 0, "at step 0, atoms 7 and 41 are in the same place");
}

#[test]
fn a_force_too_large_to_sum() {
    let mut system = bulk();
    system.atoms[40].position = system.atoms[6].position + DVec3::X * 0.01;
    assert_fails(&system, 0, "is 0.0100 away");
}

#[test]
fn an_atom_that_outruns_the_cutoff() {
    let mut system = bulk();
    system.atoms[11].velocity.y = 1e5;
    assert_fails(&system, 5, "at step 1, the simulation has blown up: atom 12");
}

#[test]
fn an_atom_that_leaves_through_a_fixed_face() {
    let mut system = crystal([2; 3], [[Face::Periodic; 2], [Face::Fixed; 2], [Face::Periodic; 2]], 0.0, 1);
    system.atoms[0].velocity.y = -500.0;
    assert_fails(
        &system,
        50,
        "at step 4, atom 1 is lost: it has left the box through the fixed lower y face",
    );
}

#[test]
fn far_too_dense_a_system() {
    let mut system = crystal([6; 3], Default::default(), 0.0, 1);
    system.cell.hi *= 0.12;
    system.atoms.iter_mut().for_each(|atom| atom.position *= 0.12);
    assert_fails(&system, 0, "neighbours within the cutoff");
}

#[test]
fn a_box_too_long_for_accurate_positions() {
    let mut system = bulk();
    system.cell.hi.z = 1e7;
    assert_fails(&system, 0, "along z");
}
