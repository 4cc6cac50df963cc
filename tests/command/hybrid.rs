//! Hybrid pair styles, and `compute pair`.

use crate::{CRYSTAL, Folder, assert_columns, assert_has, assert_near, column, printed};

const ALLOY: &str =
    "units metal \n lattice diamond 5.431 \n region cell block 0 2 0 2 0 2 \n create_box 2 cell
    create_atoms 1 box basis 5 2 basis 6 2 \n mass * 28 \n velocity all create 2000 1\n";
const OVERLAY: &str =
    "pair_style hybrid/overlay lj/cut 4.5 tersoff morse 4 \n pair_modify pair morse shift yes\n";
const COEFFICIENTS: &str = "pair_coeff * * tersoff alloy.tersoff X NULL \n pair_coeff * 2 morse 0.4 1.4 2.4 \n pair_coeff * * lj/cut 0.01 2\n";

#[test]
fn energies_stresses_and_trajectories_follow_lammps() {
    let out = Folder::new().run(include_str!("../data/hybrid.in"));
    assert_columns(
        &out,
        include_str!("../data/hybrid.log"),
        &[
            ("Step", 0.0),
            ("Temp", 0.02),
            ("PotEng c_one c_other c_part[1] Fnorm", 5e-4),
            ("v_part Press Pxy", 5.0),
            ("Lx", 2e-5),
        ],
    );
}

#[test]
fn a_checkpoint_has_the_sub_styles_and_keeps_the_bits() {
    let run = "fix 1 all nvt temp 2000 2000 0.1 \n run 40\n";
    let out = Folder::new().run(&format!(
        "{ALLOY}{OVERLAY}{COEFFICIENTS}{run} write_restart saved \n run 40 \n print 'whole $(pe:%.17g)'
        clear \n read_restart saved \n {COEFFICIENTS} thermo 3 \n {run} print 'resumed $(pe:%.17g)'"
    ));
    assert_eq!(printed(&out, "whole"), printed(&out, "resumed"));
}

#[test]
fn the_terms_add_up_to_the_energy_of_a_minimum() {
    let out = Folder::new().run(&format!(
        "{ALLOY}{OVERLAY}{COEFFICIENTS} compute a all pair lj/cut \n compute b all pair tersoff \n compute c all pair morse
        run 0 \n print 'before $(pe-c_a-c_b-c_c) $(pe)' \n minimize 0 1e-6 300 3000 \n print 'after $(pe-c_a-c_b-c_c) $(pe) $(fnorm)'"
    ));
    let (before, after) = (printed(&out, "before"), printed(&out, "after"));
    assert_near(&[before[0], after[0]], &[0.0; 2], 1e-11, 0.0);
    assert!(after[1] < before[1] && after[2] < 1e-6, "{after:?}");
}

#[test]
fn mistakes_are_named() {
    for (commands, parts) in [
        ("pair_style hybrid", &["sub-styles"][..]),
        ("pair_style hybrid 2.5", &["`2.5` is not a supported pair style"]),
        ("pair_style hybrid sw lj/cut/coul/msm 8", &["`lj/cut/coul/msm` is not supported"]),
        ("pair_style hybrid sw hybrid", &["cannot be a sub-style"]),
        ("pair_style hybrid sw \n pair_coeff * * tersoff alloy.tersoff X Y", &["no sub-style `tersoff`"]),
        ("pair_style hybrid sw sw \n pair_coeff * * sw alloy.sw X Y", &["which `sw` is meant"]),
        ("pair_style hybrid sw \n pair_coeff * * sw alloy.sw NULL NULL", &["at least one atom type"]),
        ("pair_style sw \n pair_coeff * * alloy.sw X NULL", &["NULL is for the sub-styles"]),
        (
            "pair_style hybrid sw \n pair_coeff * * sw alloy.sw X NULL \n run 0",
            &["types 2 and 2 has no sub-style"],
        ),
        (
            "pair_style hybrid sw morse 4 \n pair_coeff * * sw alloy.sw X NULL \n pair_coeff 2 2 morse 1 1 2 \n run 0",
            &["types 1 and 2 has no sub-style", "pair_coeff 1 2"],
        ),
        (
            "pair_style hybrid sw morse 4 \n pair_coeff * * sw alloy.sw X Y \n run 0",
            &["`morse` holds no pair"],
        ),
        (
            "pair_style morse 4 \n pair_coeff 1 1 1 1 2 \n pair_coeff 2 2 1 1 2 \n run 0",
            &["`morse` mixes none"],
        ),
        ("pair_style morse 4 \n pair_modify pair morse shift yes", &["is for hybrid"]),
        ("pair_style morse 4 \n compute e all pair sw", &["no sub-style `sw`"]),
    ] {
        assert_has(&Folder::new().refuse(&format!("{ALLOY}{commands}")), parts);
    }
}

#[test]
fn a_file_gives_masses_only_to_the_types_that_it_is_for() {
    for (style, file) in [("eam/alloy", "alloy.eam.alloy"), ("eam/fs", "alloy.eam.fs")] {
        let out = Folder::new().run(&format!(
            "{ALLOY} group first type 1 \n group second type 2 \n pair_style hybrid {style} \n pair_coeff * * {style} {file} NULL X
            print 'masses $(mass(first)/count(first)) $(mass(second)/count(second))'"
        ));
        let masses = printed(&out, "masses");
        assert!(masses[0] == 28.0 && masses[1] != 28.0, "{masses:?}");
    }
}

#[test]
fn factors_tails_and_tables_follow_lammps() {
    let folder = Folder::new();
    let out = folder.run(include_str!("../data/scaled.in"));
    let tolerances = [
        ("Step", 0.0),
        ("Temp", 0.02),
        ("PotEng E_tail c_part c_between c_between[1] c_sum", 5e-4),
        ("Press", 5.0),
        ("Lx", 2e-5),
    ];
    assert_columns(&out, include_str!("../data/scaled.log"), &tolerances);
    let rows = |table: &str| -> Vec<f64> { table.lines().filter_map(crate::numbers).flatten().collect() };
    let written = folder.read("written.table");
    assert_near(&rows(&written), &rows(include_str!("../data/scaled.table")), 1e-12, 1e-12);
    assert_has(&written, &[" UNITS: metal ", "\n\nFIRST\nN 5 RSQ 2 5.5\n\n", "\n\nSECOND\nN 3 R 1.5 4\n\n"]);
}

/// Lists tell 32 types apart at a glance, and must look further ones up.
#[test]
fn types_that_are_32_apart_are_not_confused() {
    let script = |kind: usize| {
        format!(
            "{} set type 2 type {kind} \n pair_style hybrid sw zero 3 \n pair_coeff * * zero \n pair_coeff * * sw Si.sw Si {}
            fix 1 all nve \n run 10 \n print 'moved $(pe) $(ke)' \n clear \n",
            ALLOY.replace("create_box 2", "create_box 33"),
            "NULL ".repeat(32)
        )
    };
    let [near, far] = [2, 33].map(|kind| printed(&Folder::new().run(&script(kind)), "moved"));
    assert_eq!(near, far);
}

#[test]
fn what_a_term_cannot_do_is_refused_by_name() {
    let groups =
        "group one type 1 \n group two type 2 \n compute g one group/group two \n run 0 \n print $(c_g)";
    let layers = "pair_style hybrid/overlay ilp/graphene/hbn 5 \n pair_coeff * * ilp/graphene/hbn alloy.ILP X Y \n run 0";
    let scaled = "pair_style hybrid/scaled v_s sw \n pair_coeff * * sw alloy.sw X Y \n";
    for (script, expected) in [
        (
            format!("{ALLOY}{scaled} variable s equal 1 \n pair_write 1 1 9 r 1 2 a.table A"),
            "not supported for `sw`",
        ),
        (format!("{ALLOY}{scaled} variable s equal temp \n run 1"), "a factor of `hybrid/scaled`"),
        (
            format!(
                "{ALLOY} pair_style hybrid/overlay sw zero 3 \n pair_coeff * * sw alloy.sw X Y \n pair_coeff * * zero \n {groups}"
            ),
            "sums over pairs",
        ),
        (format!("{ALLOY}{layers}"), "which `atom_style atomic` lacks"),
        (format!("{ALLOY} set type 1 mol 1"), "has no molecule ids"),
        (format!("atom_style full \n {ALLOY}{layers}"), "atom 1 has 4 bonds within its layer"),
    ] {
        assert_has(&Folder::new().refuse(&script), &[expected]);
    }
}

/// The GPU's copy of the molecule ids follows a change between runs.
#[test]
fn layers_follow_their_molecule_ids() {
    let out = Folder::new().run(&format!(
        "atom_style full \n {ALLOY} pair_style ilp/graphene/hbn 8 \n pair_coeff * * alloy.ILP X Y \n compute parts all pair ilp/graphene/hbn
        variable own atom id \n set group all mol v_own \n fix 1 all nve \n run 1 \n print 'apart $(pe) $(c_parts[1]+c_parts[2])'
        set type 2 mol 0 \n run 1 \n print 'moving $(pe)' \n run 0 \n print 'exact $(pe)'"
    ));
    let (apart, moving) = (printed(&out, "apart"), printed(&out, "moving"));
    assert_near(&[apart[1], moving[0]], &[apart[0], printed(&out, "exact")[0]], 1e-4, 0.0);
    assert!((apart[0] - moving[0]).abs() > 0.01);
}

/// A shrinking cell uses up the longest list's skin first, whichever sub-style has that.
#[test]
fn the_order_of_sub_styles_changes_nothing_in_a_shrinking_cell() {
    let energies = |styles: &str| {
        let script = format!(
            "{CRYSTAL}replicate 3 3 3\ndisplace_atoms all random 0.3 0.3 0.3 1 units box\npair_style hybrid/overlay {styles}
            pair_coeff * * soft 0.1\npair_coeff * * morse 0.1 0.2 2.4\nfix squeeze all deform 1 x erate -15\nthermo 1\nrun 15"
        );
        column(&Folder::new().run(&script), "E_pair")
    };
    assert_eq!(energies("soft 1 morse 9"), energies("morse 9 soft 1"));
}
