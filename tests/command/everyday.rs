//! Driving, constraining and changing the atoms.

use crate::{Folder, assert_has, assert_near, column, printed, project};

/// A folder with the files that the scripts of `tests/data` include.
pub fn with_slab() -> Folder {
    let folder = Folder::new();
    for name in ["slab.in", "shaken.in", "stopping.txt"] {
        folder.write(name, std::fs::read(project("tests/data").join(name)).unwrap());
    }
    folder
}

/// Each line of the log is what LAMMPS has printed for a part of the script: two energies, where the atoms are, and outputs.
pub fn follows_lammps(name: &str) {
    let [script, log] = ["in", "log"]
        .map(|ending| std::fs::read_to_string(project(&format!("tests/data/{name}.{ending}"))).unwrap());
    let out = with_slab().run(&script);
    assert!(!out.contains("waits for the host"), "{out}");
    assert_eq!(log.lines().count(), out.lines().filter(|line| line.starts_with("= ")).count());
    for line in log.lines() {
        let label = line.split(' ').take(2).collect::<Vec<_>>().join(" ");
        let (ours, theirs) = (printed(&out, &label), printed(line, &label));
        println!("{label}");
        assert_near(&ours[..3], &theirs[..3], 1e-3, 1e-6);
        assert_near(&ours[3..], &theirs[3..], 1e-3, 1e-4);
    }
}

#[test]
fn moving_atoms() {
    follows_lammps("moving");
}

#[test]
fn forces_and_walls() {
    follows_lammps("forces");
}

#[test]
fn regions_flows_and_recoils() {
    follows_lammps("flow");
}

#[test]
fn atoms_that_come_and_go() {
    follows_lammps("population");
}

#[test]
fn all_of_a_springs_outputs_are_extensive() {
    let script = "include slab.in \n fix 1 top spring tether 2 NULL NULL 0 0 \n thermo_style custom step f_1[3] f_1[4] \n thermo_modify norm yes \n run 0";
    let (out, force) = (with_slab().run(script), 2.0 * 2.75 * 3.615 / 108.0);
    assert_near(&[-column(&out, "f_1[3]")[0], column(&out, "f_1[4]")[0]], &[force; 2], 1e-6, 0.0);
}

#[test]
fn a_label_stands_for_its_type_in_a_compute() {
    let out = with_slab().run(
        "include slab.in \n labelmap atom 1 Ni 2 Al \n compute a all rdf 2 Ni Al \n compute b all rdf 2 1 2
        thermo_style custom step c_a[2][2] c_b[2][2] \n run 0",
    );
    assert_eq!(column(&out, "c_a[2][2]"), column(&out, "c_b[2][2]"));
}

#[test]
fn a_mistake_is_refused_at_its_line() {
    for (commands, expected) in [
        ("fix 1 all wall/lj93 xlo EDGE 1 1 2", "along x needs a boundary that is not periodic"),
        ("fix 1 all wall/reflect zlo EDGE zlo 1", "`zlo` is given twice"),
        ("fix 1 all wall/lj126 zlo 1 1 1 2 \n run 1", "is on or beyond a wall"),
        ("fix 1 all wall/region nowhere lj93 1 1 2 \n run 1", "nowhere"),
        ("fix 1 all indent 1 sphere 0 0 0 -1", "the radius must be zero or more"),
        ("fix 1 all indent 1 cone 1 1 1 1", "`cone`"),
        ("fix 1 all move rotate 0 0 0 0 0 0 1", "direction"),
        ("fix 1 all move linear 1 0 0 \n run 1 \n timestep 0.001 \n run 1", "the timestep may not change"),
        ("fix 1 all rigid group 2 top all \n run 1", "is in two of its bodies"),
        ("fix 1 all deposit 1 3 1 1 region top", "atom type"),
        ("fix 1 all deposit 1 1 1 1 region top \n run 1", "reaches outside the box"),
        ("fix 1 all atom/swap 1 1 1 300 types 1", "needs two `types`"),
        ("fix 1 all dt/reset 1 0.1 0.01 1", "must be under the longest"),
        ("fix 1 all electron/stopping 1 slab.in", "slab.in:2"),
        (
            "velocity top set 0 2e3 0 \n fix 1 all electron/stopping 1 stopping.txt \n run 1",
            "where the table",
        ),
        ("fix 1 all enforce2d", "needs `dimension 2`"),
        ("group g dynamic all region top \n fix 1 g rigid single \n run 1", "cannot act on a dynamic group"),
        ("velocity top set 0 0 200 units box \n fix 1 all nve \n run 99", "upper z face"),
    ] {
        let place = format!("in.lmp:{}:", 1 + commands.lines().count());
        assert_has(&with_slab().refuse(&format!("include slab.in\n{commands}")), &[expected, &place]);
    }
}

#[test]
fn lost_atoms_are_reported_as_the_script_asks() {
    for (policy, warnings) in [("warn", 1), ("ignore", 0)] {
        let out = with_slab().run(&format!(
            "include slab.in \n velocity top set 0 0 200 units box \n fix 1 top nve/noforce \n thermo_style custom step atoms
            thermo_modify lost {policy} \n thermo 20 \n run 60"
        ));
        assert_eq!(column(&out, "Atoms"), [108.0, 108.0, 90.0, 90.0]);
        assert_eq!(out.matches("WARNING: Lost atoms").count(), warnings, "{out}");
    }
}

/// A recoil of 50 keV meets forces of 1e5 eV/Å. Between equal masses, head on, it gives all its energy away.
#[test]
fn a_head_on_collision_is_no_blow_up() {
    let out = Folder::new().run(
        "units metal \n region cell block 0 30 0 20 0 20 \n create_box 1 cell \n mass 1 56
        create_atoms 1 single 5 9 9 \n create_atoms 1 single 9 9 9 \n group recoil id 1 \n group target id 2
        pair_style morse 3.5 \n pair_coeff * * 4 8 0.9 \n velocity recoil set $(sqrt(1e5/56/1.0364269e-4)) 0 0
        fix 1 all nve \n fix 2 all dt/reset 1 NULL 0.001 0.002 units box \n thermo_style custom step fmax \n thermo 10
        run 3800 \n print \"energies $(ke(recoil)) $(ke(target))\"",
    );
    assert!(column(&out, "Fmax").into_iter().fold(0.0, f64::max) > 3e5);
    assert_near(&printed(&out, "energies"), &[0.0, 5e4], 2.0, 0.0);
}

/// Both types are copper, so the share of the second is that of a two-level system.
#[test]
fn semi_grand_ensembles_give_boltzmann_s_shares() {
    let excited = 1.0 / (1.0 + (0.05f64 / (8.617_343e-5 * 900.0)).exp());
    for fix in ["sgcmc 2 1 900 0.05", "atom/swap 2 108 1 900 types 1 2 semi-grand yes mu 0.05 0"] {
        let out = with_slab().run(&format!(
            "include slab.in \n variable second atom type==2 \n compute share all reduce ave v_second \n fix 1 all {fix}
            fix mean all ave/time 2 200 420 c_share \n run 420 \n print \"share $(f_mean)\""
        ));
        assert_near(&printed(&out, "share"), &[excited], 0.015, 0.0);
    }
}

#[test]
fn a_halt_ends_the_run_at_its_check() {
    let script = |ending| {
        format!(
            "include slab.in \n variable t equal time \n fix 1 all nve \n fix 2 all halt 10 v_t > 0.05 error {ending}
            run 100 \n unfix 2 \n run 5 \n print \"reached $(step)\""
        )
    };
    assert_eq!(
        ["soft", "continue"].map(|ending| printed(&with_slab().run(&script(ending)), "reached")[0]),
        [30.0, 35.0]
    );
    assert_has(&with_slab().refuse(&script("hard")), &["at step 30", "condition is met"]);
}

/// With these indices LAMMPS's integers overflow. The values are what it gives for the same directions in lowest terms.
#[test]
fn large_lattice_directions_give_the_true_lattice() {
    let out = Folder::new().run(
        "units metal \n lattice bcc 3.2 orient x 7 1 3 orient y -1200 9000 -200 orient z -27200 -2200 64200
        region cell block 0 1 0 1 0 1 \n create_box 1 cell \n print \"spacing $(xlat) $(ylat) $(zlat)\"",
    );
    assert_has(&out, &["overflow LAMMPS's integers"]);
    assert_near(&printed(&out, "spacing"), &[4.582_649_667, 3.664_451_613, 4.293_638_684], 1e-8, 0.0);
}
