//! Minimising and summing as large systems do, on the GPU, held to the host's `f64`, which is held to LAMMPS elsewhere.

use std::sync::{Arc, Mutex};

use pollster::block_on;

use crate::gpu::Gpu;
use crate::testing::data_files;
use crate::{Observer, Simulation, Thermo};

#[derive(Clone, Default)]
struct Record(Arc<Mutex<(String, Vec<Thermo>)>>);

impl Observer for Record {
    fn line(&mut self, text: &str) -> std::io::Result<()> {
        self.0.lock().unwrap().0.extend([text, "\n"]);
        Ok(())
    }

    fn thermo(&mut self, row: &Thermo) {
        self.0.lock().unwrap().1.push(row.clone());
    }
}

struct Outcome {
    simulation: Simulation,
    log: String,
    rows: Vec<Thermo>,
    /// On the GPU, and in `f64`.
    evaluations: Vec<u64>,
}

/// Rattled silicon with two masses in a tilted cell, and then some commands.
fn outcome(boundary: &str, commands: &str, on_gpu: bool) -> Outcome {
    let (mut simulation, record) = (Simulation::new(&Gpu::for_tests()), Record::default());
    simulation.set_files(data_files());
    simulation.set_observer(record.clone());
    let set_up = format!(
        "units metal \n atom_style charge \n boundary {boundary} \n lattice diamond 5.45 origin 0.1 0.1 0.1 \n region cell prism 0 2 0 2 0 2 0.02 0 0
        create_box 2 cell \n create_atoms 1 box basis 1 2 \n mass 1 28 \n mass 2 70 \n pair_style sw \n pair_coeff * * Si.sw Si Si
        displace_atoms all random 0.1 0.1 0.1 1 units box \n velocity all create 300 1 \n group some id 1:8"
    );
    block_on(simulation.script("set-up", &set_up)).unwrap();
    if on_gpu {
        simulation.work_as_if_large();
    }
    block_on(simulation.script("commands", commands)).unwrap_or_else(|error| panic!("{error}"));
    let (log, rows) = record.0.lock().unwrap().clone();
    let counts = log.split("in double precision = ").nth(1).unwrap_or_default().split_whitespace().take(2);
    let evaluations = counts.map(|count| count.parse().unwrap()).collect();
    Outcome { simulation, log, rows, evaluations }
}

fn assert_same_minimum(boundary: &str, commands: &str, formulas: &[&str]) -> Outcome {
    let [mut host, mut gpu] = [false, true].map(|on_gpu| outcome(boundary, commands, on_gpu));
    assert!(gpu.log.contains("= force tolerance") && host.log.contains("= force tolerance"), "{}", gpu.log);
    for formula in ["pe", "fnorm", "ke"].iter().chain(formulas) {
        let [right, found] =
            [&mut host, &mut gpu].map(|own| block_on(own.simulation.evaluate(formula)).unwrap());
        assert!(
            (right - found).abs() < 1e-8 * (1.0 + right.abs()),
            "{formula} is {found}, not {right}, after\n{commands}"
        );
    }
    gpu
}

/// The perfect crystal has −2ε for each atom. Each round gains two digits, so few evaluations are the host's.
#[test]
fn each_style_reaches_the_last_digits_on_the_gpu() {
    for style in ["cg", "sd", "fire", "quickmin"] {
        let commands = format!(
            "change_box all x scale $(5.43094977/5.45) y scale $(5.43094977/5.45) z scale $(5.43094977/5.45) xy final 0 remap
            min_style {style} \n timestep 0.002 \n minimize 0 1e-10 9000 90000"
        );
        let Outcome { rows, evaluations, .. } = assert_same_minimum("p p p", &commands, &[]);
        assert!((rows.last().unwrap().potential_energy / 64.0 + 2.0 * 2.1683).abs() < 1e-9);
        assert!(evaluations[0] > 50 && evaluations[1] < 10, "{style}: {evaluations:?}");
    }
}

#[test]
fn cells_relax_to_the_hosts() {
    for (boundary, relax) in [
        ("p p p", "iso 5000"),
        ("p p p", "tri 0"),
        ("p p p", "x 20000 y -10000 z 0 xy 3000 fixedpoint 1 2 3"),
        ("p p s", "x 1000 y 1000 couple xy"),
    ] {
        let commands = format!("fix relax all box/relax {relax} vmax 0.002 \n minimize 0 1e-9 9000 90000");
        let gpu = assert_same_minimum(boundary, &commands, &["lx", "ly", "xy", "xlo", "f_relax"]);
        assert!(gpu.evaluations[0] > 5 * gpu.evaluations[1], "{relax}: {:?}", gpu.evaluations);
    }
}

/// With its reference renewed, a cell ends at the target's own stress.
#[test]
fn a_renewed_reference_gives_the_target_stress() {
    let commands =
        "velocity all set 0 0 0 \n fix relax all box/relax x 20000 y -10000 z 0 xy 0 nreset 5 vmax 0.002
        minimize 0 1e-7 9000 90000";
    let mut gpu = outcome("p p p", commands, true);
    let stresses =
        ["pxx-20000", "pyy+10000", "pzz"].map(|formula| block_on(gpu.simulation.evaluate(formula)).unwrap());
    assert!(stresses.iter().all(|error| error.abs() < 0.1), "{stresses:?}");
}

#[test]
fn fixes_act_and_frozen_atoms_keep_every_digit() {
    let fixes = "fix bath all langevin 300 300 0.1 1 \n fix move all nve \n fix tie all spring/self 0.5
        variable pull equal 0.05-0.01*(xcm(all,x)-5) \n fix pull all addforce v_pull 0 0.1 \n fix hold some setforce 0 NULL 0";
    let commands = format!("{fixes} \n min_style fire \n minimize 0 1e-10 9000 90000");
    let mut gpu = assert_same_minimum("p p p", &commands, &["f_tie", "f_hold[3]", "xcm(all,x)"]);
    let [before, after] = [&mut outcome("p p p", "", false), &mut gpu]
        .map(|own| block_on(own.simulation.per_atom("z")).unwrap());
    assert!(before[..8] == after[..8] && before[8] != after[8] && gpu.evaluations[1] < 10);
}

#[test]
fn output_changes_no_bit_and_has_each_due_row_once() {
    let [mut quiet, mut loud] = ["", "thermo 3 \n restart 20 a.restart b.restart"].map(|output| {
        outcome(
            "p p s",
            &format!("{output} \n fix relax all box/relax x 0 y 0 \n minimize 0 1e-10 900 9000"),
            true,
        )
    });
    assert_eq!(
        block_on(quiet.simulation.positions()).unwrap(),
        block_on(loud.simulation.positions()).unwrap()
    );
    let last = quiet.rows[1].step;
    assert!(loud.rows.iter().map(|row| row.step).eq((0..last).step_by(3).chain([last])), "{}", loud.log);
    assert!(loud.rows.is_sorted_by(|one, next| next.potential_energy < one.potential_energy + 1e-4));
    block_on(loud.simulation.script("again", "clear \n read_restart a.restart")).unwrap();
}

#[test]
fn limits_and_the_energy_tolerance_stop_it() {
    for (goal, reason) in [
        ("0 0 7 900", "max iterations"),
        ("0 0 900 12", "max force evaluations"),
        ("1e-7 0 900 9000", "energy tolerance"),
    ] {
        let [host, gpu] = [false, true].map(|on_gpu| outcome("p p p", &format!("minimize {goal}"), on_gpu));
        assert!(gpu.log.contains(reason) && gpu.rows[1].step.abs_diff(host.rows[1].step) <= 1, "{}", gpu.log);
    }
    let log = outcome("p p p", "minimize 1e-25 1e-25 9000 90000", true).log;
    assert!(log.contains("energy tolerance"), "{log}");
}

/// Atoms that all but coincide have forces past the GPU's range, so the host takes the first iterations.
#[test]
fn overlapping_atoms_are_parted() {
    let commands =
        "group one id 20 \n create_atoms 1 single $(xcm(one,x)+0.002) $(xcm(one,y)) $(xcm(one,z)) units box
        minimize 0 1e-6 9000 90000";
    let gpu = outcome("p p p", commands, true);
    assert!(gpu.log.contains("= force tolerance") && gpu.evaluations[0] > gpu.evaluations[1], "{}", gpu.log);
}

#[test]
fn a_fix_that_needs_the_host_is_announced() {
    let commands =
        "variable pull equal 1e-3*bound(all,xmin) \n fix pull some addforce v_pull 0 0 \n minimize 0 0 3 90";
    let gpu = outcome("p p p", commands, true);
    assert!(
        gpu.log.contains("fix pull depends on the state, so the minimisation is on the host")
            && gpu.rows[1].step == 3
    );
}

#[test]
fn sums_between_runs_are_the_hosts_to_rounding() {
    let commands = "compute most all reduce max vx \n fix move all nve \n run 10";
    let [mut host, mut gpu] = [false, true].map(|on_gpu| outcome("p p p", commands, on_gpu).simulation);
    for formula in ["xcm(some,y)", "gyration(all)", "c_most", "temp", "angmom(some,z)"] {
        let [right, found] = [&mut host, &mut gpu].map(|own| block_on(own.evaluate(formula)).unwrap());
        assert!((found / right - 1.0).abs() < 1e-6, "{formula} is {found}, not {right}");
    }
    let places = [&mut host, &mut gpu].map(|own| block_on(own.evaluate("xcm(some,y)")).unwrap());
    assert_ne!(places[0], places[1]);
}

#[test]
fn walls_indenters_and_springs_give_the_hosts_minimum() {
    let commands = "change_box all z delta -9 9 units box \n fix ball all indent 2 sphere 5 5 14 5 units box
        fix floor all wall/lj93 zlo -1.5 0.2 2.5 6 units box \n fix tie all spring tether 5 5.5 5.4 NULL 0
        fix flat some planeforce 1 0 0 \n fix kept all store/force
        fix_modify ball energy yes \n fix_modify floor energy yes \n fix_modify tie energy yes \n minimize 0 1e-9 9000 90000";
    let gpu = assert_same_minimum("p p f", commands, &["f_ball[3]", "f_floor[1]", "f_tie"]);
    assert!(gpu.evaluations[0] > 5 * gpu.evaluations[1], "{:?}", gpu.evaluations);
}

/// The GPU's forces are far coarser than the goal.
#[test]
fn ions_and_their_cell_with_a_coarse_mesh() {
    let commands = "variable q atom 1-2*((id-1)%8>3) \n set group all charge v_q \n pair_style buck/coul/long 4.9 \n pair_coeff * * 4000 0.27 0
        pair_modify shift yes \n kspace_style pppm 1e-3 \n fix cell all box/relax iso 0 vmax 0.01 \n minimize 0 1e-7 1000 10000";
    let found = outcome("p p p", commands, true);
    assert!(found.log.contains("= force tolerance") && found.evaluations[1] < 20, "{}", found.log);
}
