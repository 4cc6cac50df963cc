//! Scripts that blow up stop with the step, the atom and the likely cause.

use crate::gpu::Gpu;
use crate::testing::{data_files, every_style};
use crate::{Error, Simulation};

const SILICON: &str = "pair_style sw \n pair_coeff * * Si.sw Si Si";

fn failure(potential: &str, commands: &str) -> Error {
    let mut simulation = Simulation::new(&Gpu::for_tests());
    simulation.set_files(data_files());
    let script = format!(
        "units metal \n lattice diamond 5.431 \n region cell block 0 2 0 2 0 2 \n create_box 2 cell
        create_atoms 1 box basis 5 2 \n mass * 28 \n velocity all create 600 1 \n group one id 5
        {potential} \n {commands} \n run 200"
    );
    pollster::block_on(simulation.command(&script)).expect_err(&script)
}

/// The number that follows some words.
fn after(error: &Error, words: &str) -> Option<u32> {
    let mut rests = error.message().split(words).skip(1);
    rests.find_map(|rest| rest.trim_start_matches(['s', ' ']).split([' ', ',', ';']).next()?.parse().ok())
}

#[track_caller]
fn assert_explained(error: &Error, cause: &str) {
    let is_located =
        after(error, "at step").is_some() && after(error, "atom").is_some_and(|id| (1..=64).contains(&id));
    assert!(
        is_located && !error.message().contains("NaN") && error.advice().unwrap().contains(cause),
        "{error}"
    );
}

#[test]
fn a_long_timestep_under_every_family_of_potentials() {
    let families = [
        "eam",
        "eam/alloy",
        "eam/fs",
        "lj/cut",
        "meam",
        "morse",
        "rebo",
        "sw",
        "sw/mod",
        "tersoff",
        "tersoff/zbl",
        "vashishta",
    ];
    for (_, commands) in every_style().into_iter().filter(|(name, _)| families.contains(name)) {
        let potential = &commands[..commands.find("run ").unwrap()];
        for timestep in [0.2, 1e300] {
            assert_explained(
                &failure(potential, &format!("fix move all nve \n timestep {timestep}")),
                "timestep",
            );
        }
    }
}

#[test]
fn a_long_timestep_or_an_overlap_under_every_thermostat_and_barostat() {
    for fixes in [
        "nvt temp 600 600 0.1",
        "npt temp 600 600 0.1 iso 0 0 1",
        "nph aniso 0 0 1",
        "nve \n fix bath all langevin 600 600 0.1 1",
        "nve \n fix bath all temp/berendsen 600 600 0.1",
        "nve \n fix bath all temp/csvr 600 600 0.1 1",
        "nve \n fix bath all temp/rescale 10 600 600 1 1",
        "nve \n fix bath all press/berendsen iso 0 0 1 modulus 1e6",
    ] {
        assert_explained(&failure(SILICON, &format!("fix move all {fixes} \n timestep 0.1")), "timestep");
        for distance in [0.3, 0.01] {
            let error = failure(SILICON, &format!("fix move all {fixes} \n set atom 5 x {distance} y 0 z 0"));
            assert_explained(&error, "overlapping atoms");
            assert!(matches!(after(&error, "atom"), Some(1 | 5)), "{error}");
        }
    }
}

#[test]
fn a_thermostat_that_is_too_abrupt() {
    for fixes in [
        "fix bath all nvt temp 600 600 1e-6",
        "fix move all nve \n fix bath all langevin 600 600 1e-5 1",
        "fix move all nve \n fix bath all langevin 1e300 1e300 0.1 1",
        "fix move all nve \n fix bath all temp/berendsen 600 600 1e-6",
    ] {
        let error = failure(SILICON, fixes);
        assert_explained(&error, "in fix bath");
        assert_explained(&error, "damping time");
    }
}

#[test]
fn a_barostat_that_is_too_abrupt() {
    for fix in ["nph iso 0 0 0.0001", "npt temp 600 600 0.1 iso 1e9 1e9 0.1"] {
        let error = failure(SILICON, &format!("fix bath all {fix}"));
        assert!(
            after(&error, "at step") == Some(1) && error.advice().unwrap().contains("damping time"),
            "{error}"
        );
    }
}

#[test]
fn a_force_that_has_no_finite_value() {
    let pushed = |variable: &str, fix: &str| {
        failure(SILICON, &format!("variable f {variable} \n fix move all nve \n fix push {fix} v_f 0 0"))
    };
    for (variable, fix) in [
        ("atom sqrt(-x-1)", "one addforce"),
        ("atom 1/(id-5)", "all setforce"),
        ("equal 1e300*step", "one addforce"),
    ] {
        let error = pushed(variable, fix);
        assert_explained(&error, "in fix push");
        assert_eq!(after(&error, "atom"), Some(5), "{error}");
    }
    let error = pushed("equal 1/(step-7)", "all addforce");
    assert!(error.message().starts_with("at step 7, in variable f: `/` has no finite value"), "{error}");
}
