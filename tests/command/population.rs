//! Atoms that leave in the middle of a run.

use crate::{CRYSTAL, Folder, assert_has, assert_near, column, printed};

/// Of the crystal's eight planes of eight atoms, the region has the top two.
const PUMP: &str =
    "region top block INF INF INF INF 1.4 1.9 \n velocity all create 100 1 \n fix move all nve\n";

#[test]
fn atoms_go_at_their_steps_until_the_region_is_empty() {
    let folder = Folder::new();
    let out = folder.run(&format!(
        "{CRYSTAL}{PUMP} fix pump all evaporate 4 7 top 1 \n thermo_style custom step atoms f_pump \n thermo 2
        dump 1 all custom 14 ids.dump id \n run 14 \n print \"left $(count(all,top)) $(pe)\" \n run 0 \n print \"again $(pe)\""
    ));
    assert_eq!(column(&out, "Atoms")[..8], [64.0, 64.0, 57.0, 57.0, 50.0, 50.0, 48.0, 48.0]);
    assert_eq!(column(&out, "f_pump")[..8], [0.0, 0.0, 7.0, 7.0, 14.0, 14.0, 16.0, 16.0]);
    assert_has(&out, &["14 steps with 48 atoms"]);
    assert_near(&printed(&out, "left"), &[0.0, printed(&out, "again")[0]], 1e-4, 0.0);
    assert_has(&folder.read("ids.dump"), &["ATOMS\n64\n", "ATOMS\n48\n"]);
}

/// As in LAMMPS, a temperature has the degrees of freedom that its group had at the start of the run.
#[test]
fn degrees_of_freedom_are_counted_when_a_run_starts() {
    let freedom = "$(2*ke/temp/8.617343e-5)";
    let out = Folder::new().run(&format!(
        "{CRYSTAL}{PUMP} fix pump all evaporate 2 99 top 1 \n run 2 \n print \"during {freedom}\" \n run 2 \n print \"next {freedom}\""
    ));
    assert_near(&[printed(&out, "during")[0], printed(&out, "next")[0]], &[189.0, 141.0], 1e-3, 0.0);
}

#[test]
fn every_atom_may_go_and_a_wait_at_every_step_is_announced() {
    let out = Folder::new().run(&format!(
        "{CRYSTAL}{PUMP} fix pump all evaporate 1 30 cell 1 \n displace_atoms all move 0.1 0.1 0.1 \n run 5 \n print \"left $(atoms) $(pe)\""
    ));
    assert_has(&out, &["fix pump edits the atoms at every step"]);
    assert_eq!(printed(&out, "left"), [0.0, 0.0]);
}

/// The values are LAMMPS's. A piston that lost mass with the atoms would move further.
#[test]
fn a_piston_keeps_its_mass() {
    let out = Folder::new().run(&format!(
        "{CRYSTAL}region top block INF INF INF INF 1.1 1.9 \n velocity all create 100 1 \n fix pump all evaporate 2 99 top 1
        fix bath all npt temp 100 100 0.1 iso 5e4 5e4 0.3 \n thermo_style custom step temp ecouple \n run 40 \n print \"end $(lx) $(temp) $(ecouple)\""
    ));
    assert_near(&printed(&out, "end"), &[10.5197707, 215.303937, -2.33758552], 0.0, 1e-4);
}
