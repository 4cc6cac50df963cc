//! `fix spring/self`, and fixes whose formulas follow the state.

use crate::{CRYSTAL, Folder, assert_columns, assert_has, assert_near, column, printed};

#[test]
fn springs_and_a_servo_follow_lammps() {
    let out = Folder::new().run(include_str!("../data/tethers.in"));
    assert!(!out.contains("waits for the host"));
    assert_columns(
        &out,
        include_str!("../data/tethers.log"),
        &[("Step", 0.0), ("Temp", 0.05), ("PotEng f_firm f_soft", 1e-3), ("Press", 10.0), ("Lx", 5e-5)],
    );
}

/// The whole crystal gives way by f / K, and its 64 springs then hold f² / 2K each.
#[test]
fn a_minimum_balances_the_springs() {
    let out = Folder::new().run(&format!(
        "{CRYSTAL}variable start equal $(xcm(all,x)) \n fix tie all spring/self 2 \n fix push all addforce 0.5 0 0
        minimize 0 1e-9 200 2000 \n print \"found $(xcm(all,x)-v_start) $(f_tie)\""
    ));
    assert_near(&printed(&out, "found"), &[0.25, 4.0], 1e-8, 0.0);
}

/// Each atom is moved by 0.001 × its first id, so the energy tells whose places the springs have.
#[test]
fn the_places_follow_their_atoms_through_edits() {
    let out = Folder::new().run(&format!(
        "{CRYSTAL}fix tie all spring/self 2 \n variable way atom 0.001*id \n displace_atoms all move v_way 0 0 units box
        run 0 \n group early id 1:10 \n delete_atoms group early \n create_atoms 1 single 0.5 0.5 0.5
        fix move all nve \n timestep 1e-9 \n run 1 \n print \"held $(f_tie)\""
    ));
    let squares: f64 = (11..=64).map(|id| (0.001 * f64::from(id)).powi(2)).sum();
    assert_near(&printed(&out, "held"), &[squares], 0.0, 1e-5);
}

#[test]
fn a_formula_that_the_gpu_cannot_sum_is_announced() {
    let out = Folder::new().run(&format!(
        "{CRYSTAL}variable push equal 0.01*bound(all,xmax) \n fix push all addforce v_push 0 0 \n run 1"
    ));
    assert_has(&out, &["a variable of fix push depends on the state, so each step waits for the host"]);
}

/// Only the last run's formulas, `omega` and `bound`, need the host.
#[test]
fn fixes_and_output_see_the_state_as_lammps_does() {
    let (out, expected) =
        (Folder::new().run(include_str!("../data/state.in")), include_str!("../data/state.log"));
    assert_eq!(out.matches("waits for the host").count(), 1);
    assert_eq!(out[out.find("waits for the host").unwrap()..].matches("Loop time").count(), 1);
    for title in expected.lines().next().unwrap().split_whitespace() {
        for (row, (ours, theirs)) in column(&out, title).into_iter().zip(column(expected, title)).enumerate()
        {
            // Pressures, in bars, are small differences of large terms. Three of the runs have them as formulas.
            let is_pressure = title == "Press" || (title.starts_with("f_") && [1, 2, 6].contains(&(row / 2)));
            // Forces are good to 5e-6 eV/Å, and this run's torque sums 32 of them, on arms of 4 Å.
            let absolute = if row / 2 == 9 && !title.starts_with("c_") { 4e-4 } else { 2e-5 };
            assert_near(
                &[ours],
                &[theirs],
                if is_pressure { 0.5 } else { absolute },
                if is_pressure { 0.0 } else { 2e-5 },
            );
        }
        assert_eq!(column(&out, title).len(), 24);
    }
}

#[test]
fn a_formula_of_the_state_with_no_finite_value_is_named() {
    for fix in ["temp/rescale 1 v_bad 1 1 1", "langevin v_bad 1 1 1", "addforce v_bad 0 0", "heat 1 v_bad"] {
        for formula in ["sqrt(-temp)", "1/(temp<0)"] {
            let error = Folder::new().refuse(&format!(
                "{CRYSTAL}velocity all create 300 1 \n variable bad equal {formula} \n fix 1 all nve \n fix 2 all {fix} \n run 5"
            ));
            assert_has(&error, &["variable bad has no finite value"]);
        }
    }
}

/// The forces of step 10 are those of the box that step 9 has left.
#[test]
fn a_tiny_strain_keeps_its_digits() {
    let out = Folder::new().run(&format!(
        "{CRYSTAL}variable strain equal 1e8*(lx/$(lx)-1) \n group one id 1 \n fix pull all deform 1 x erate 1e-5
        fix set one setforce v_strain 0 0 \n fix seen one setforce 0 0 0 \n run 10 \n print \"found $(f_seen[1])\""
    ));
    assert_near(&printed(&out, "found"), &[9.0], 0.01, 0.0);
}

/// A body's moments do not depend on where it is.
#[test]
fn moments_keep_their_digits_far_from_the_origin() {
    let [near, far] = [0, 700].map(|periods| {
        let out = Folder::new().run(&format!(
            "{CRYSTAL}group some id 1:13 \n displace_atoms some move $({periods}*lx) 0 0 units box \n velocity all create 300 1
            variable product equal inertia(some,xy) \n variable spin equal angmom(some,z)
            thermo_style custom step v_product v_spin \n fix 1 all nve \n run 2"
        ));
        [column(&out, "v_product"), column(&out, "v_spin")].concat()
    });
    assert_near(&far, &near, 0.0, 2e-6);
}
