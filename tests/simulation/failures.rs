//! What a program finds when it goes on after a run has failed.

use moissan::Simulation;
use pollster::block_on;

use crate::{command, crystal, rows_of, value};

const BATH: &str = "fix move all npt temp 900 900 0.1 iso 0 0 1 \n fix bath all langevin 900 900 1 5 \n";

fn state(simulation: &mut Simulation) -> [f64; 5] {
    ["step", "pe", "ke", "lx", "ecouple"].map(|formula| value(simulation, formula))
}

fn failure(simulation: &mut Simulation, commands: &str) -> String {
    block_on(simulation.command(commands)).unwrap_err().message().to_owned()
}

#[test]
fn output_that_fails_ends_the_run_at_a_whole_step_and_the_next_goes_on_bit_for_bit() {
    let (mut failed, _) = crystal(&format!("{BATH} fix note all print 1 '$(1/(step-7))' screen no"));
    assert!(failure(&mut failed, "run 100000").contains("at step 7, "));
    let step = value(&mut failed, "step");
    assert!((7.0..1000.0).contains(&step));
    let (mut plain, _) = crystal(&format!("{BATH} run {step}"));
    assert_eq!(state(&mut failed), state(&mut plain));
    command(&mut failed, "unfix note \n run 10");
    command(&mut plain, "run 10");
    assert_eq!(state(&mut failed), state(&mut plain));
}

#[test]
fn a_mistake_that_is_found_before_the_first_step_changes_nothing() {
    let [(mut failed, _), (mut plain, _)] = [(); 2].map(|()| crystal(&format!("{BATH} run 10")));
    assert!(failure(&mut failed, "fix push all addforce v_none 0 0 \n run 10").contains("none"));
    command(&mut failed, "unfix push \n run 10");
    command(&mut plain, "run 10");
    assert_eq!(state(&mut failed), state(&mut plain));
}

#[test]
fn a_fix_that_fails_leaves_the_positions_of_its_step_after_all_earlier_output() {
    let fixes = "fix move all nve \n fix cool all temp/berendsen v_aim 0 1 \n thermo 1 \n";
    let (mut failed, _) = crystal(&format!("variable aim equal 600+0/(step-30) \n {fixes}"));
    let rows = rows_of(&mut failed);
    assert!(failure(&mut failed, "run 100").contains("at step 30, "));
    assert!(rows.try_iter().map(|row| row.step).eq(0..30));
    command(&mut failed, "unfix cool");
    let (mut plain, _) = crystal(&format!("variable aim equal 600 \n {fixes} run 30"));
    assert_eq!(state(&mut failed)[..2], state(&mut plain)[..2]);
}

#[test]
fn a_system_that_has_blown_up_can_be_mended() {
    let (mut simulation, _) = crystal("fix move all nve \n run 10 \n timestep 10");
    assert!(failure(&mut simulation, "run 100").contains("blown up"));
    command(&mut simulation, "timestep 0.001 \n delete_atoms group all \n create_atoms 1 box \n run 5");
    assert!((value(&mut simulation, "pe/atoms") + 4.3366).abs() < 1e-5);
}
